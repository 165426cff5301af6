"""Joins the two lids' closures, over a stretch of time, into events."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mien.analysis.events import EyeEvent, Kind, Thresholds
from mien.analysis.lids.closures import (
    MAX_REACH_S,
    MAX_REST,
    MIN_REACH_S,
    Closure,
    bridge,
    closed_s,
    find_closures,
    smooth,
)
from mien.analysis.samples import LOOK_DOWN_DEG
from mien.arrays import Doubles

SWING_SHARE = 0.8  # of the least amplitude: candidates are found a little below it
MIN_HALF_S = 0.025  # no lid is this fast: anything briefer is a glitch
MIN_LONE_HALF_S = 0.05  # so one odd frame of one eye at 30 fps is no event
MIN_REST_S = 0.12  # at half height: closures this near each other are one movement
PARTNER_SHARE = 0.25  # a much briefer closure of the other eye is an event of its own
ONE_BLINK_S = 0.5  # unless both lie within this, at half height: then they are one blink
WEAK_PARTNER_FACTOR = 1.5  # a palsied lid stays down about as long; a lowered gaze, far longer
HELD_S = 0.3  # a wink that is held shut this long narrows the other eye too,
SQUINT = 0.55  # but by less than this
MOST_EXCUSED = 0.15  # a lid that stops further short of touching is incomplete, whatever its error
LONE_PARTIAL_FACTOR = 1.5  # noise rarely moves both lids at once, so one alone must move further


class Lead(NamedTuple):
    """An event before it is judged: the eye that closes most, and its closure."""

    eye: int
    closure: Closure
    partner: Closure | None

    @property
    def span_s(self) -> tuple[float, float]:
        """Base to base. Where this eye went out of sight, the other's closure carries it on."""
        start_s, end_s = self.closure.span_s("base_s")
        other_start_s, other_end_s = (self.partner or self.closure).span_s("base_s")
        return (
            start_s if self.closure.closing else min(start_s, other_start_s),
            end_s if self.closure.reopening else max(end_s, other_end_s),
        )


class LidPair:
    """`lids`, `apertures_mm` and `errors` are (2, samples): left, then right; NaN is not seen."""

    def __init__(
        self,
        time_s: Doubles,
        lids: Doubles,
        apertures_mm: Doubles,
        errors: Doubles,
        eye_pitch_deg: Doubles,
        thresholds: Thresholds,
    ) -> None:
        self._time_s = time_s
        self._lids = [smooth(time_s, bridge(time_s, lid, thresholds.closed)) for lid in lids]
        self._apertures_mm, self._errors = apertures_mm, errors
        self._looks_down = eye_pitch_deg > LOOK_DOWN_DEG
        self._thresholds = thresholds

    def leads(self) -> Iterator[Lead]:
        swing = SWING_SHARE * min(self._thresholds.min_amplitude, self._thresholds.closed / 2)
        waiting = [
            (eye, closure)
            for eye, lid in enumerate(self._lids)
            for closure in find_closures(self._time_s, lid, swing, self._thresholds)
            if closure.amplitude >= self._thresholds.min_amplitude
        ]
        waiting = [found for found in waiting if not self._is_false_start(*found, waiting)]
        waiting.sort(key=lambda found: self._prominence(found[1]))
        while waiting:
            eye, closure = waiting.pop()
            if not self._can_lead(closure):
                return
            beside = [c for e, c in waiting if e != eye and _are_beside(c, closure)]
            partners = [c for c in beside if self._accompanies(c, closure)]
            within = [c for c in beside if _overlap(c.span_s("half_s"), closure.span_s("half_s"))]
            # An eye that stays shut beside one that blinks is a state, and no event.
            if within and not partners and closure.width_s("half_s") > MAX_REACH_S:
                continue
            waiting = [(e, c) for e, c in waiting if e == eye or c not in partners + within]
            yield Lead(eye, closure, partners[-1] if partners else None)

    def judge(self, lead: Lead, origin_s: float) -> tuple[Kind, EyeEvent, EyeEvent | None] | None:
        """The kind, the leading eye's part and the other's; or `None` if this is no event."""
        limits, closure = self._thresholds, lead.closure
        own = self._timed_part(lead.eye, closure)
        other = self._other_part(lead)
        closes = closure.peak >= limits.closed
        kind = self._kind_of_closed(lead, other) if closes else "partial"
        # What hides an eye or ends a shot can look like a lid on its way down, but not for long.
        # Only at the very start of a recording can neither have happened.
        under_way = (
            kind == "blink" and lead.partner and closure.reopening and own.onset_s == origin_s
        )
        if len(closure.flanks) < 2 and kind != "long" and not under_way:
            return None
        alone = other is None or other.amplitude < limits.wink_other
        slight = not closes and own.amplitude < self._least_lone_amplitude(lead)
        if alone and (slight or closure.width_s("half_s") < MIN_LONE_HALF_S):
            return None
        return kind, own, other

    def _least_lone_amplitude(self, lead: Lead) -> float:
        """Rest and peak can each be off by the lid's error, as on an eye beside the nose."""
        errors = self._errors[lead.eye, self._between(*lead.closure.span_s("base_s"))]
        by_error = 2 * float(np.nan_to_num(errors).sum()) / max(len(errors), 1)
        return max(LONE_PARTIAL_FACTOR * self._thresholds.min_amplitude, by_error)

    def _kind_of_closed(self, lead: Lead, other: EyeEvent | None) -> Kind:
        limits, during = self._thresholds, self._between(*lead.closure.span_s("base_s"))
        closed = self._lids[lead.eye][during] >= limits.closed
        beside = self._lids[1 - lead.eye][during]
        # A wink that ends in a blink is two short closures of the eyes, and not one long one.
        parts = [closed & (beside < SQUINT), closed & ~(beside < SQUINT)]
        alone_s, together_s = (closed_s(self._time_s[during], part) for part in parts)
        is_one_sided = alone_s > together_s
        if alone_s + (0 if is_one_sided else together_s) >= limits.long_s:
            return "long"
        is_held = is_one_sided and alone_s >= HELD_S
        is_still = other and other.amplitude < limits.wink_other and other.peak < limits.closed
        return ("wink_left", "wink_right")[lead.eye] if is_held or is_still else "blink"

    def _is_false_start(self, eye: int, closure: Closure, all_: list[tuple[int, Closure]]) -> bool:
        """Whether a lid went part of the way, and then shut without coming to rest between."""
        closed, end_s = self._thresholds.closed, closure.span_s("half_s")[1]
        return closure.peak < closed and any(
            e == eye and c.peak >= closed and 0 <= c.span_s("half_s")[0] - end_s < MIN_REST_S
            for e, c in all_
        )

    def _can_lead(self, closure: Closure) -> bool:
        limits, half_s = self._thresholds, closure.width_s("half_s")
        brief = len(closure.flanks) == 2 and half_s <= limits.glance_s
        # Both eyes turn together, so one iris that looks down speaks for the other too.
        down = self._looks_down[self._between(*closure.span_s("half_s"))]
        closes = closure.peak >= limits.closed and 2 * int(down.sum()) <= len(down)
        return half_s >= MIN_HALF_S and (brief or closes)

    def _accompanies(self, closure: Closure, lead: Closure) -> bool:
        ratio = closure.width_s("half_s") / lead.width_s("half_s")
        most = 1 / PARTNER_SHARE if self._can_lead(closure) else WEAK_PARTNER_FACTOR
        least = PARTNER_SHARE if lead.width_s("half_s") > ONE_BLINK_S else 0
        return least <= ratio <= most

    def _prominence(self, closure: Closure) -> tuple[bool, bool, bool, float]:
        closes = closure.peak >= self._thresholds.closed
        area_s = closure.amplitude * closure.width_s("half_s")
        is_sound = len(closure.flanks) == 2 or area_s >= self._thresholds.long_s
        return self._can_lead(closure), closes, is_sound, area_s

    def _between(self, start_s: float, end_s: float) -> slice:
        return slice(self._time_s.searchsorted(start_s), self._time_s.searchsorted(end_s, "right"))

    def _part(self, eye: int, peak: float, amplitude: float, during: slice) -> EyeEvent:
        least_mm = float(np.fmin.reduce(self._apertures_mm[eye, during], initial=np.inf))
        # A gap that the lid's own error could explain is not called one.
        excused = np.minimum(self._errors[eye, during], MOST_EXCUSED)
        reach = np.fmax.reduce(self._lids[eye][during] + excused, initial=peak)
        complete = bool(reach >= self._thresholds.touching)
        return EyeEvent(peak, complete, least_mm if least_mm < np.inf else None, amplitude)

    def _timed_part(self, eye: int, closure: Closure) -> EyeEvent:
        closing, reopening = closure.closing, closure.reopening
        start_s, end_s = closure.span_s("base_s")
        part = self._part(eye, closure.peak, closure.amplitude, self._between(start_s, end_s))
        return part._replace(
            onset_s=start_s,
            duration_s=end_s - start_s,
            half_duration_s=closure.width_s("half_s"),
            closing_s=closing.top_s - start_s if closing else None,
            closed_s=closure.width_s("top_s"),
            reopening_s=end_s - reopening.top_s if reopening else None,
            closing_speed_per_s=closing.speed_per_s if closing else None,
            reopening_speed_per_s=reopening.speed_per_s if reopening else None,
        )

    def _other_part(self, lead: Lead) -> EyeEvent | None:
        eye = 1 - lead.eye
        if lead.partner:
            return self._timed_part(eye, lead.partner)
        lid = self._lids[eye]
        start_s, end_s = lead.closure.span_s("base_s")
        during = self._between(*lead.closure.shoulders_s)
        if np.isnan(lid[during]).any():
            return None
        # Medians, since the extremes of a noisy lid at rest would pass for movement.
        level = float(np.median(lid[during]))
        before = lid[self._between(start_s - MIN_REACH_S, start_s)]
        around = np.append(before, lid[self._between(end_s, end_s + MIN_REACH_S)])
        around = around[np.isfinite(around)]
        rest = float(np.median(around)) if len(around) else min(level, MAX_REST)
        return self._part(eye, float(lid[during].max()), max(0.0, level - rest), during)


def _are_beside(one: Closure, other: Closure) -> bool:
    """Closures whose bases only touch, as two winks in turn, are not."""
    pairs = (one, other), (other, one)
    return all(_overlap(a.span_s("half_s"), b.span_s("base_s")) for a, b in pairs)


def _overlap(one_s: tuple[float, float], other_s: tuple[float, float]) -> bool:
    return one_s[0] < other_s[1] and other_s[0] < one_s[1]
