import math

import pytest
from footage import face, frames_of

import mien
from mien.synthesis import blink


def analyse(measures, fps=30, **rules):
    analysis = mien.Analysis(episodes=mien.EpisodeRules(**rules))
    for frame in frames_of(lambda time_s: [face(**measures(time_s))], 12, fps):
        analysis.add(frame)
    analysis.finish()
    return analysis


def found(*script, **rules):
    episodes = analyse(*script, **rules).findings().episodes
    return [
        (e.kind, pytest.approx(e.onset_s, abs=0.12), pytest.approx(e.duration_s, abs=0.2))
        for e in episodes
    ]


def acted(time_s):
    return {
        "smile": 0.8 * (1 <= time_s < 3),
        "jaw_open": 0.8 * (4 <= time_s < 7),
        "gaze_yaw_deg": None if 8.4 < time_s < 8.6 else 40.0 * (8 <= time_s < 9),  # with a blink
        "yaw_deg": 40.0 * (8 <= time_s < 9),
        "pitch_deg": blink(time_s, 10, 10, 0.3, 0, 0.3),
        "y_mm": blink(time_s, 10, 15, 0.3, 0, 0.3),
    }


@pytest.mark.parametrize("fps", [15, 240])
def test_each_kind_is_found_with_its_rate_and_share(fps):
    assert found(acted, fps) == [
        ("smile", 1, 2),
        ("yawn", 4, 3),
        ("look_away", 8, 1),
        ("nod", 10.05, 0.5),
    ]
    smiles = analyse(acted, fps).subjects()[0].episodes["smile"]
    assert (smiles.count, smiles.per_minute, smiles.share) == pytest.approx((1, 5, 1 / 6), rel=0.05)


def test_the_rules_can_be_changed():
    assert found(acted, smile=0.9, yawn_s=4, away_deg=45, nod_deg=12) == []
    assert [kind for kind, *_ in found(acted, ahead_yaw_deg=40)].count("look_away") == 2


def test_speech_a_lowered_head_and_facing_the_camera_from_aside_are_none():
    def measures(time_s):
        talking = {"jaw_open": abs(math.sin(9 * time_s)), "smile": 0.6 * (time_s % 1 < 0.2)}
        aside = {"x_mm": 300.0, "gaze_yaw_deg": 31.0, "gaze_pitch_deg": 0.0}
        return talking | aside | {"pitch_deg": 15.0 * (3 < time_s < 6)}

    assert found(measures) == []


@pytest.mark.parametrize(("roll_deg", "y_mm"), [(20, 12), (0, 0)])
def test_a_swing_aside_and_a_pitch_without_the_neck_are_no_nods(roll_deg, y_mm):
    def measures(time_s):
        share = blink(time_s, 3, 1, 0.3, 0, 0.3)
        return {"pitch_deg": 8 * share, "roll_deg": roll_deg * share, "y_mm": y_mm * share}

    assert found(measures) == []


def test_a_yawn_parts_the_lips():
    assert found(lambda _: {"jaw_open": 0.6, "lip_gap_mm": 12.0}) == []


def test_a_covered_mouth_has_no_count():
    episodes = analyse(lambda _: {"smile": None, "jaw_open": None}).subjects()[0].episodes
    assert (episodes["yawn"].count, episodes["yawn"].share, episodes["nod"].count) == (
        None,
        None,
        0,
    )
