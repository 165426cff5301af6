import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import mien
from mien.analysis.detector import MAX_STEP_S, EventDetector
from mien.analysis.samples import SAMPLED, samples_of_curves
from mien.synthesis import blink


def curve(time_s, *closures):
    """Each closure is the arguments of `blink` after the time."""
    return np.array([sum(blink(t, *closure) for closure in closures) for t in time_s], float)


def kinds(events):
    return [event.kind for event in events]


BLINK, PARTIAL, LONG, GLANCE = (1,), (2, 0.55), (3, 1, 0.2, 0.8, 0.25), (5, 0.4, 0.15, 0.7, 0.2)
TIME_S = np.arange(0, 4, 1 / 30)


@pytest.mark.parametrize("fps", [15, 30, 60, 240])
@pytest.mark.parametrize("noise", [0, 0.04])
def test_each_kind_at_each_rate(fps, noise):
    time_s = np.arange(0, 11, 1 / fps)
    both = (BLINK, PARTIAL, LONG, GLANCE)
    left = curve(time_s, *both, (7, 1, 0.1, 0.25), (9.5, 0.35))
    right = curve(time_s, *both, (8, 1, 0.1, 0.25), (9.5,))
    wander = 0.05 + 0.05 * np.sin(time_s)
    jitter = np.random.default_rng(fps).normal(0, noise, (2, len(time_s)))
    events = mien.find_events(time_s, *(wander + (1 - wander) * [left, right] + jitter))
    assert kinds(events) == ["blink", "partial", "long", "wink_left", "wink_right", "blink"]
    assert [e.onset_s for e in events] == pytest.approx([1, 2, 3, 7, 8, 9.5], abs=0.06)
    durations_s = [0.35, 0.35, 1.25, 0.55, 0.55, 0.35]
    assert [e.duration_s for e in events] == pytest.approx(durations_s, abs=0.11)
    assert events[-1].right.complete and not events[-1].left.complete


def test_the_shape_of_a_blink():
    time_s = np.arange(0, 4, 1 / 240)
    first, second = mien.find_events(time_s, curve(time_s, BLINK, (2.5,)))
    eye = first.left
    assert eye.closing_s + eye.closed_s + eye.reopening_s == pytest.approx(first.duration_s)
    assert (eye.closing_s, eye.reopening_s) == pytest.approx((0.1, 0.2), rel=0.3)
    assert eye.half_duration_s == pytest.approx(0.2, abs=0.003)
    speeds = (eye.closing_speed_per_s, eye.reopening_speed_per_s)
    assert speeds == pytest.approx((math.pi / 0.2, math.pi / 0.4), rel=0.06)
    assert (eye.interval_s, second.left.interval_s) == (None, pytest.approx(1.5))


def test_a_blink_during_a_glance_has_its_own_bases():
    gaze = curve(TIME_S, (0.3, 0.45, 0.15, 3))
    (event,) = mien.find_events(TIME_S, gaze + 0.55 * curve(TIME_S, (2,)))
    assert (event.onset_s, event.duration_s) == pytest.approx((2, 0.35), abs=0.06)


def test_a_double_blink_is_two():
    lid = np.maximum(curve(TIME_S, BLINK), curve(TIME_S, (1.27,)))
    assert kinds(mien.find_events(TIME_S, lid)) == ["blink", "blink"]


@pytest.mark.parametrize("hidden", [slice(33, 50), slice(20, 36), slice(32, 38)])
def test_an_eye_hidden_midway_makes_no_blink(hidden):
    lid = list(curve(TIME_S, BLINK))
    lid[hidden] = [None] * len(lid[hidden])
    assert mien.find_events(TIME_S, lid) == []


def test_a_frame_unseen_between_two_shut_ones_loses_no_blink():
    lid = list(curve(TIME_S, BLINK))
    lid[34] = None
    assert kinds(mien.find_events(TIME_S, lid)) == ["blink"]


def test_one_odd_frame_of_one_eye_is_no_event():
    assert mien.find_events(TIME_S, np.arange(len(TIME_S)) == 50, 0 * TIME_S) == []


def test_one_hidden_eye_makes_no_wink_and_breaks_its_interval():
    left = curve(TIME_S, (0.5,), (2,), (3,))
    right = np.where(abs(TIME_S - 2) < 0.5, np.nan, left)
    events = mien.find_events(TIME_S, left, right)
    assert kinds(events) == ["blink"] * 3
    assert events[1].right is None
    assert (events[2].left.interval_s, events[2].right.interval_s) == (pytest.approx(1), None)


def test_dropped_frames_over_a_blink_make_none():
    kept = abs(TIME_S - 1.3) > 0.15
    assert mien.find_events(TIME_S[kept], curve(TIME_S, BLINK)[kept]) == []


def test_falling_asleep_is_reported_though_the_eyes_never_reopen():
    (event,) = mien.find_events(TIME_S, curve(TIME_S, (1, 1, 1.0, 60)))
    assert (event.kind, event.left.reopening_s) == ("long", None)
    assert event.onset_s + event.duration_s == pytest.approx(TIME_S[-1])


def test_an_eye_that_stays_shut_does_not_hide_the_others_blinks():
    events = mien.find_events(TIME_S, np.ones(len(TIME_S)), curve(TIME_S, BLINK, (3,)))
    assert kinds(events).count("blink") == 2


@pytest.mark.parametrize("fps", [30, 240])
def test_noise_alone_is_no_event(fps):
    time_s = np.arange(0, 120, 1 / fps)
    noise = np.random.default_rng(1).normal(0, 0.05, (2, len(time_s)))
    assert mien.find_events(time_s, *(noise + 0.15 + 0.15 * np.sin(time_s))) == []


def test_a_long_recording_gives_each_event_once_in_flat_memory():
    onsets_s = [*np.arange(1, 60, 1.37), 300]
    detector, events, most = EventDetector(0, mien.Thresholds(), 0), [], 0
    time_s = np.arange(0, 304, 1 / 30)
    lid = curve(time_s, *zip(onsets_s), (70, 1, 0.3, 200))
    for sample in np.hsplit(samples_of_curves(time_s, lid, lid), len(time_s)):
        events += detector.add(sample)
        most = max(most, detector._samples.shape[1])
    events += detector.flush()
    assert [e.onset_s for e in events] == pytest.approx(sorted([*onsets_s, 70]), abs=0.06)
    assert events[-2].duration_s == pytest.approx(200.5, abs=0.1)
    assert most < 40 * 30


lids = st.one_of(st.none(), *[st.floats(-0.3, 1.2)] * 4, st.sampled_from([0.0, 1.0]))
holds = st.tuples(st.sampled_from([0.001, 1 / 240, 1 / 30, 0.2, 1]), st.integers(1, 12), lids, lids)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(holds, max_size=60))
def test_any_curve_gives_sound_events(pieces):
    samples = [(step, *eyes) for step, count, *eyes in pieces for _ in range(count)]
    steps_s, left, right = np.array(samples, float).reshape(-1, 3).T
    time_s = np.cumsum(steps_s)
    assume((steps_s[1:] < MAX_STEP_S).any())
    events = mien.find_events(time_s, left, right)
    for before, after in pairwise(events):
        assert before.onset_s + before.duration_s <= after.onset_s + 1e-9
    for event in events:
        end_s = event.onset_s + event.duration_s
        assert time_s[0] <= event.onset_s < end_s <= time_s[-1] + 1e-9
        assert event.first_frame <= event.peak_frame <= event.last_frame
        assert 0 <= event.quality <= 1
        inside = (event.onset_s <= time_s) & (time_s <= end_s)
        seen_s = time_s[inside & (np.isfinite(left) | np.isfinite(right))]
        assert (np.diff(seen_s) <= MAX_STEP_S).all()
        for eye in filter(None, (event.left, event.right)):
            assert all(0 <= value < math.inf for value in eye[3:] if value is not None)


@pytest.mark.parametrize(
    ("time_s", "lid", "cause"),
    [
        ([0, 1], [0], "equally many"),
        ([0, 1], ["open", "shut"], "numbers"),
        ([[0, 1]], [[0, 1]], "1-dimensional"),
        ([1, 0], [0, 0], "increase"),
        ([0, math.nan], [0, 0], "finite"),
        ([0, 0.1], [0, 80], "lid value"),
        ([0, 33, 67], [0, 1, 0], "in seconds"),
    ],
)
def test_bad_curves_are_refused(time_s, lid, cause):
    with pytest.raises(mien.InputError, match=cause):
        mien.find_events(time_s, lid)


def test_a_blink_under_way_counts_only_at_the_start_of_the_recording():
    lid = curve(TIME_S, (-0.1,), (2,))
    first, _ = mien.find_events(TIME_S, lid)
    assert (first.kind, first.onset_s, first.left.closing_s) == ("blink", 0, None)
    unseen_at_first = np.where(TIME_S > 0, lid, np.nan)
    assert len(mien.find_events(TIME_S, unseen_at_first)) == 1


def test_a_false_start_belongs_to_the_blink_that_follows():
    hesitant = curve(TIME_S, (1, 0.5, 0.05, 0.03, 0.05), (1.13,), (2, 0.5), (2.6,))
    assert kinds(mien.find_events(TIME_S, hesitant)) == ["blink", "partial", "blink"]


def test_one_unseen_frame_does_not_lose_a_blink():
    lid = curve(TIME_S, BLINK)
    lid[38] = math.nan
    assert kinds(mien.find_events(TIME_S, lid)) == ["blink"]


def test_a_blink_is_one_event_though_one_eye_shuts_much_more_briefly():
    left = curve(TIME_S, (1, 1, 0.1, 0.25, 0.15))
    right = curve(TIME_S, (1.1, 1, 0.04, 0.03, 0.04))
    (event,) = mien.find_events(TIME_S, left, right)
    assert event.kind == "blink" and event.right.complete


@pytest.mark.parametrize("other", ["same", "open", "hidden"])
def test_a_closure_over_half_a_second_is_one_long_event(other):
    lid = curve(TIME_S, (1, 1, 0.1, 0.9, 0.2)) - curve(TIME_S, (1.4, 0.45, 0.07, 0.05, 0.07))
    right = {"same": lid, "open": 0 * lid, "hidden": np.nan * lid}[other]
    (event,) = mien.find_events(TIME_S, lid, right)
    assert event.kind == "long"
    assert (event.first_frame, event.last_frame) == pytest.approx((30, 65), abs=2)


def test_a_held_wink_may_narrow_the_other_eye_and_end_in_a_blink():
    left = curve(TIME_S, (1, 1, 0.1, 0.45, 0.15))
    right = np.maximum(0.35 * left, curve(TIME_S, (1.4,)))
    assert kinds(mien.find_events(TIME_S, left, right)) == ["wink_left"]


def test_quality_is_lower_for_a_faint_or_unconfirmed_event():
    left = curve(TIME_S, (0.5,), (1.5, 0.3), (2.5,))
    clear, faint, unconfirmed = mien.find_events(TIME_S, left, np.where(TIME_S < 2, left, np.nan))
    assert clear.quality > 0.9 > 0.7 > max(faint.quality, unconfirmed.quality)
    assert clear.peak_frame == left.argmax()


@pytest.mark.parametrize(("error", "expected"), [(0.05, ["partial"]), (0.3, [])])
def test_a_lone_partial_must_exceed_the_lids_own_error(error, expected):
    time_s = np.arange(0, 3, 1 / 30)
    samples = samples_of_curves(time_s, curve(time_s, (1, 0.5)), 0 * time_s)
    samples[SAMPLED.index("lid_error_left")] = error
    detector = EventDetector(0, mien.Thresholds(), 0)
    assert kinds(detector.add(samples) + detector.flush()) == expected


def test_a_wink_that_begins_as_the_other_eyes_ends_is_an_event_of_its_own():
    left, right = curve(TIME_S, (1, 1, 0.1, 0.3, 0.3)), curve(TIME_S, (1.58, 1, 0.2, 0.3, 0.1))
    assert kinds(mien.find_events(TIME_S, left, right)) == ["wink_left", "wink_right"]


def test_one_closed_frame_does_not_join_a_blink_to_a_closure_a_second_later():
    lid = np.repeat([0, 1, 0.6, 0.84, 0.58, 1, 0], [30, 8, 5, 1, 30, 45, 30])
    assert kinds(mien.find_events(np.arange(len(lid)) / 30, lid)) == ["blink", "long"]
