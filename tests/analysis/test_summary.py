from dataclasses import asdict

import numpy as np
import pytest
from footage import face, frames_of

import mien
from mien.analysis.rows import Rows
from mien.output.summary import plain
from mien.synthesis import blink


def analyse(script, duration_s, fps=30):
    analysis = mien.Analysis()
    for frame in frames_of(script, duration_s, fps):
        analysis.add(frame)
    analysis.finish()
    return analysis


@pytest.mark.parametrize("fps", [15, 240])
def test_figures_are_per_observed_time_and_per_eye(fps):
    def script(time_s):
        if 7 <= time_s < 17:
            return []
        lid = sum(blink(time_s, *b) for b in [(1,), (3,), (5, 0.5), (18,), (20, 1, 0.1, 1)])
        return [face(0.6 * lid, lid + blink(time_s, 23))]

    (track,) = analyse(script, 25, fps).summaries()
    assert track.observed_s == pytest.approx(15, abs=0.15)
    assert track.counts == {"blink": 3, "partial": 1, "long": 1, "wink_left": 0, "wink_right": 1}
    assert track.blinks_per_minute == pytest.approx(16, rel=0.01)
    assert track.partial_share == 0.25
    assert (track.left.closures, track.right.closures) == (5, 6)
    assert (track.left.incomplete_share, track.right.incomplete_share) == (1, 1 / 4)
    assert track.left.median_interval_s == pytest.approx(2, abs=0.03)
    assert track.left.median_open_aperture_mm == 10
    assert track.perclos == 0  # the left eye never closes


def test_a_list_of_faces_may_be_used_again_for_the_next_frame():
    analysis, faces = mien.Analysis(), []
    for frame in frames_of(lambda t: [face(blink(t, 1), blink(t, 1))], 3):
        faces[:] = frame.faces
        analysis.add(frame._replace(faces=faces))
    assert [event.kind for event in analysis.finish()] == ["blink"]


def test_perclos_follows_the_visible_eye():
    (track,) = analyse(lambda t: [face(None, float(2 <= t < 4))], 10).summaries()
    assert track.perclos == pytest.approx(0.2, abs=0.005)
    assert track.left.closures_per_minute is None


def test_hidden_eyes_give_no_figures():
    (track,) = analyse(lambda t: [face(None, None)], 2).summaries()
    assert (track.observed_s, track.blinks_per_minute, track.perclos) == (0, None, None)


def test_a_cut_from_a_closing_eye_to_an_opening_one_is_no_blink():
    def script(time_s):
        return [face(*[blink(time_s, 1)] * 2, track=int(time_s > 1.12))]

    assert not analyse(script, 2).findings().events


@pytest.mark.parametrize("slowing", [4, 8])
def test_slow_motion_between_parts_at_normal_speed_is_noticed(slowing):
    def script(time_s):
        filmed_s = np.interp(time_s, [0, 2, 2 + 2 * slowing, 4 + 2 * slowing], [0, 2, 4, 6])
        return [face(*[blink(filmed_s % 1, 0.4)] * 2)]

    analysis = analyse(script, 4 + 2 * slowing)
    assert analysis.slowed_s == pytest.approx((2 + 0.4 * slowing, 2 + 1.75 * slowing), abs=0.3)
    findings, (figures,) = analysis.findings(), analysis.subjects()
    assert findings.doubtful == findings.events[2:4] and len(findings.events) == 6
    assert figures.blinks_per_minute is figures.left.closures_per_minute is None
    assert figures.left.median_duration_s == pytest.approx(0.33, abs=0.05)
    assert figures.perclos > 0


def test_drowsy_closures_among_quick_blinks_count_in_full():
    def script(time_s):
        slow = blink(time_s % 20, 10, 1, 0.5, 1, 0.8)
        return [face(*[max(slow, blink(time_s % 5, 3))] * 2)]

    analysis = analyse(script, 60)
    (figures,) = analysis.subjects()
    assert figures.counts["long"] == 3 and not analysis.findings().doubtful
    assert figures.blinks_per_minute == pytest.approx(12, rel=0.01)


@pytest.mark.parametrize("closing_s", [0.1, 0.2])
def test_eyes_shut_once_on_purpose_are_no_slow_motion(closing_s):
    def script(time_s):
        return [face(*[blink(time_s, 1, 1, closing_s, 1, 0.3)] * 2)]

    analysis = analyse(script, 4)
    assert analysis.summaries()[0].counts["long"] == 1 and analysis.slowed_s is None


@pytest.mark.parametrize(("dropped", "rate"), [("when still", None), ("once", 30)])
def test_rates_are_right_or_absent_where_frames_are_missing(dropped, rate):
    analysis = mien.Analysis()
    for frame in frames_of(lambda t: [face(*[blink(t % 2, 1)] * 2)], 20):
        time_s = frame.time_s
        if not 4 < time_s < 16 if dropped == "once" else 0.8 < time_s % 2 < 1.5:
            analysis.add(frame)
    analysis.finish()
    (figures,) = analysis.subjects()
    assert figures.counts["blink"] > 3
    rates = [figures.blinks_per_minute, figures.left.closures_per_minute]
    assert rates == [rate and pytest.approx(rate, rel=0.02)] * 2
    assert analysis.has_missing_frames == (figures.perclos is None) == (rate is None)


@pytest.mark.parametrize("time_s", [0.5, float("nan")])
def test_time_that_does_not_run_forward_is_refused(time_s):
    analysis = mien.Analysis()
    analysis.add(mien.Frame(0, 1.0, ()))
    with pytest.raises(mien.InputError, match="forward"):
        analysis.add(mien.Frame(1, time_s, ()))


@pytest.mark.parametrize(("change_s", "person"), [(9.9, "Ada"), (7, None), (1.1, "Bo")])
def test_a_track_with_two_names_belongs_to_one_only_if_the_other_is_rare(change_s, person):
    def script(time_s):
        return [face(person=None if time_s < 1 else "Ada" if time_s < change_s else "Bo")]

    assert analyse(script, 10).summaries()[0].person == person


def weak_left(peaks, right=1.0):
    """A blink every 2 s, in which the left eye closes as far as the next of `peaks`."""

    def script(time_s):
        lid = blink(time_s % 2, 1)
        return [face(peaks[int(time_s / 2)] * lid, right * lid)]

    return analyse(script, 2 * len(peaks)).subjects()[0]


@pytest.mark.parametrize("peak", [0, 0.2])
def test_a_palsied_eye_is_judged_on_every_blink(peak):
    figures = weak_left([1, peak, peak, peak, 1, peak, peak, peak])
    assert figures.blinks_per_minute == pytest.approx(30, rel=0.01)
    assert (figures.left.blinks, figures.left.incomplete, figures.right.incomplete) == (8, 6, 0)
    assert figures.left.median_amplitude == pytest.approx(peak, abs=0.05)
    assert vars(figures.weakness) == {
        "weaker_eye": "left",
        "blinks_compared": 8,
        "blinks_left_weaker": 6,
        "blinks_right_weaker": 0,
    }


@pytest.mark.parametrize(
    ("peaks", "winks", "weaker"),
    [([1, 1, 0, 0, 1, 0.9, 1], 2, "neither"), ([0], 1, None), ([1, 0.5, 0.5], 0, None)],
)
def test_winks_stay_winks_and_few_blinks_say_nothing(peaks, winks, weaker):
    figures = weak_left(peaks)
    assert (figures.counts["wink_right"], figures.weakness.weaker_eye) == (winks, weaker)


@pytest.mark.parametrize(("lid", "duration_s"), [(1.0, 0.4), (None, 9)])
def test_too_little_data_gives_no_figure(lid, duration_s):
    (figures,) = analyse(lambda _: [face(lid, lid)], duration_s).subjects()
    assert figures.perclos is figures.blinks_per_minute is figures.counts["long"] is None
    assert figures.left.closures is figures.left.closures_per_minute is None


@pytest.mark.parametrize("origin_s", [0, 5, -3.25])
def test_a_blink_under_way_on_the_first_frame_counts_at_any_time_origin(origin_s):
    lids = [blink(index / 30, -0.12) for index in range(60)]
    times_s = [origin_s + index / 30 for index in range(60)]
    analysis = mien.Analysis()
    for index, (time_s, lid) in enumerate(zip(times_s, lids, strict=True)):
        analysis.add(mien.Frame(index, time_s, (face(lid, lid),)))
    for events in (mien.find_events(times_s, lids), analysis.finish()):
        assert [(event.kind, event.onset_s) for event in events] == [("blink", origin_s)]


@pytest.mark.parametrize(("iris_x_px", "closures"), [(100.0, 0), (None, 1)])
def test_low_lids_over_irises_that_look_down_are_no_closure(iris_x_px, closures):
    def script(time_s):
        lid = blink(time_s, 2, 0.85, 0.2, 2)
        irises = {"iris_left_x_px": iris_x_px, "iris_right_x_px": iris_x_px}
        return [face(lid, lid, eye_pitch_deg=iris_x_px and 40 * lid, **irises)]

    (track,) = analyse(script, 6).summaries()
    assert sum(track.counts.values()) == closures
    assert track.perclos == pytest.approx(closures / 3, abs=0.03)


@pytest.mark.parametrize(("pitch_deg", "doubtful"), [(0.0, False), (25.0, True)])
def test_shut_eyes_that_were_looking_down_count_but_are_doubted(pitch_deg, doubtful):
    def script(time_s):
        lid = blink(time_s, 2, 1, 0.2, 2)
        return [face(lid, lid, eye_pitch_deg=pitch_deg if lid < 0.75 else None)]

    (event,) = analyse(script, 6).findings().events
    assert (event.kind, event.quality < 0.5) == ("long", doubtful)


def test_each_side_has_its_excursion_and_a_glitch_is_none():
    def script(time_s):
        smile, lid = 10.0 * (3 < time_s < 4), blink(time_s % 2, 1)
        moved = {"smile_left_mm": 0.3 * smile, "smile_right_mm": smile, "brow_left_mm": 0.0}
        return [face(0.4 * lid, lid, **moved, brow_right_mm=6.0 * (time_s == 5))]

    smile, brow, lid = map(vars, analyse(script, 8).subjects()[0].excursions.values())
    assert smile == pytest.approx({"left_mm": 3, "right_mm": 10, "ratio": 0.3}, rel=0.01)
    assert lid == pytest.approx({"left_mm": 4, "right_mm": 10, "ratio": 0.4}, rel=0.01)
    assert brow["ratio"] is None


@pytest.mark.parametrize(("error", "incomplete_share"), [(0.03, 1), (0.16, 0)])
def test_a_gap_within_the_lids_own_error_is_not_called_incomplete(error, incomplete_share):
    def script(time_s):
        lid = blink(time_s, 1)
        return [face(0.78 * lid, lid, lid_error_left=error)]

    (track,) = analyse(script, 3).summaries()
    assert track.left.incomplete_share == incomplete_share


@pytest.mark.parametrize("block_frames", [1, 7, 10_000])
def test_the_findings_do_not_depend_on_how_many_frames_come_at_once(block_frames):
    def script(time_s):
        lid, smile = blink(time_s % 2, 1), float(3 < time_s < 5)
        moved = {"smile": smile, "smile_left_mm": 4 * smile, "smile_right_mm": 9 * smile}
        guest = [face(lid, 0.0, track=1)] * (time_s % 6 < 4)
        return [] if 12 < time_s < 13 else [face(lid, lid, **moved), *guest]

    frames, in_blocks = frames_of(script, 20), mien.Analysis()
    for first in range(0, len(frames), block_frames):
        in_blocks.add_rows(Rows.of(frames[first : first + block_frames]))
    in_blocks.finish()
    one_by_one = analyse(script, 20)
    assert set(in_blocks.findings().events) == set(one_by_one.findings().events)
    assert in_blocks.findings().episodes == one_by_one.findings().episodes != []
    assert [plain(asdict(s)) for s in in_blocks.subjects()] == [
        plain(asdict(s)) for s in one_by_one.subjects()
    ]


def test_events_come_within_eleven_seconds_and_at_once_when_the_face_leaves():
    analysis, delays_s = mien.Analysis(), []
    for frame in frames_of(lambda t: [face(*[blink(t % 2, 1)] * 2)] * (t < 40), 41):
        delays_s += [frame.time_s - e.onset_s - e.duration_s for e in analysis.add(frame)]
    assert len(delays_s) == 20 and max(delays_s) <= 11 and delays_s[-1] < 0.7
