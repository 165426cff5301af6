"""Each export, read back with its ecosystem's own reader."""

import json
import math
import sys

import numpy as np
import pandas as pd
import pympi
import pytest
from footage import face, frames_of, shapes

import mien
from mien.jobs.recording import Recording, suffixes_of
from mien.output.exports.formats import Format
from mien.output.files import ResultFiles
from mien.points import FacePoints
from mien.synthesis import blink

NAME = '=Zoë <b> & "co"'
POINTS = np.float32([(number, np.nan if number == 9 else 100 + number) for number in range(68)])


def script(time_s):
    if time_s >= 3:
        return []
    lid = blink(time_s, 1)
    seen = {
        "shapes": shapes(noseSneerLeft=0.8),
        "landmarks": FacePoints(POINTS),
        "box": (1, 2, 3, 4),
    }
    gaze = {
        "gaze_pitch_deg": 0.0,
        "gaze_yaw_deg": 30.0,
        "iris_left_x_px": 9.0,
        "eye_pitch_deg": 5.0,
        "eye_yaw_deg": 40.0,
    }
    return [
        face(lid + blink(time_s, 2), lid, person=NAME, **seen, **gaze),
        face(None, None, track=1),
    ]


FRAMES = frames_of(script, 3.2)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study") / "results"
    with (
        ResultFiles(folder / "a", suffixes_of(Format), None) as files,
        Recording(files, formats=list(Format)) as recording,
    ):
        for frame in FRAMES:
            recording.add(frame)
        recording.finish(folder.parent / "a #1 é.mp4", {}, True, lambda: iter(FRAMES))
        files.commit()
    return folder


def test_parquet_holds_the_table_with_types_and_nulls(results):
    saved, direct = pd.read_parquet(results / "a.parquet"), mien.to_dataframe(FRAMES)
    pd.testing.assert_frame_equal(saved.astype(direct.dtypes), direct, atol=0.005)
    assert saved.person[0] == NAME
    assert saved.lid_left[saved.track == 1].isna().all()


def test_a_dataframe_has_the_csvs_columns(results):
    assert list(mien.to_dataframe(FRAMES)) == list(pd.read_csv(results / "a.csv"))
    events = mien.to_dataframe(mien.find_events([0, 0.1, 0.2, 0.3], [0, 1, 1, 0]))
    assert list(events) == list(pd.read_csv(results / "a.blinks.csv"))
    assert (events.kind[0], events.complete_left[0]) == ("blink", True)


def test_openface(results):
    saved = pd.read_csv(results / "a.openface.csv")
    assert list(saved)[:6] == ["frame", "face_id", "timestamp", "confidence", "success", "pose_Tx"]
    first = saved.iloc[0]
    assert (first.frame, first.pose_Tz, first.AU26_r) == (1, 500, 1)
    assert (first.AU12_r, first.AU15_r) == (0, 2)
    assert first.pose_Ry == pytest.approx(math.radians(-10), abs=1e-4)
    assert saved.timestamp[saved.AU45_c == 1].between(1, 1.35).sum() == saved.AU45_c.sum() > 7
    assert saved.AU45_r.max() == 5
    assert saved[saved.success == 0].pose_Tx.isna().tolist() == [True] * 6


def test_openface_has_every_action_unit_the_gaze_and_the_landmarks(results):
    saved = pd.read_csv(results / "a.openface.csv")
    first = saved.iloc[0]
    assert len(saved.filter(regex=r"^AU\d\d_[rc]$").columns) == 35
    assert (first.AU09_r, first.AU09_c, first.AU05_c, first.x_67, first.y_0) == (2, 1, 0, 67, 100)
    assert first[["AU14_c", "AU23_r", "AU23_c", "y_9", "gaze_0_x"]].isna().all()
    gaze = first[["gaze_1_x", "gaze_1_y", "gaze_1_z", "gaze_angle_x"]].tolist()
    assert gaze == pytest.approx([-0.5, 0, -0.866, math.radians(-30)], abs=1e-3)


def test_shapes_and_landmarks_have_the_tables_rows(results):
    table, amounts, points = (
        pd.read_csv(results / f"a{n}.csv") for n in ("", ".shapes", ".landmarks")
    )
    for saved in (amounts, points):
        pd.testing.assert_frame_equal(saved.iloc[:, :3], table.iloc[:, :3])
        assert saved[saved.track != 0].iloc[:, 3:].isna().all(axis=None)
    assert (
        amounts.shape[1] == 55
        and amounts.iloc[0, 3:].dropna().sum() == amounts.noseSneerLeft[0] == 0.8
    )
    np.testing.assert_equal(points.iloc[0, 3:].to_numpy(float), [*POINTS.T.ravel(), 1, 2, 3, 4])


def test_live_link_face(results):
    saved = pd.read_csv(results / "a.livelink.csv")
    assert list(saved)[:3] == ["Timecode", "BlendShapeCount", "EyeBlinkLeft"]
    assert saved.shape == (len(FRAMES), 63) and saved.notna().all(axis=None)
    row = saved.iloc[31]
    assert (row.Timecode, row.BlendShapeCount, row.NoseSneerLeft) == ("00:00:01:02.000", 61, 0.8)
    turns = row[["HeadYaw", "HeadPitch", "LeftEyeYaw", "RightEyePitch"]].tolist()
    assert np.degrees(turns) == pytest.approx([-10, -5, 40, 5], abs=0.2)


def test_bids(results):
    path = results / "a_events.tsv"
    saved = pd.read_csv(path, sep="\t", na_values="n/a", keep_default_na=False)
    sidecar = json.loads(path.with_suffix(".json").read_text())
    assert list(saved)[:3] == ["onset", "duration", "trial_type"]
    assert saved.trial_type.tolist() == ["look_away", "blink", "wink_left"]
    assert saved.onset.tolist() == pytest.approx([0, 1, 2], abs=0.03)
    assert saved.closing_right_s.isna().tolist() == [True, False, True]
    assert list(sidecar) == list(saved)
    assert set(saved.trial_type) <= set(sidecar["trial_type"]["Levels"])
    assert sidecar["closing_speed_left_per_s"]["Units"] == "1/s"


def test_elan(results):
    saved = pympi.Eaf(str(results / "a.eaf"))
    parts = ("left eye", "right eye", "smile", "yawn", "look_away", "nod")
    tiers = [f"{who} {what}" for who in (NAME, "subject 1") for what in parts]
    assert list(saved.get_tier_names()) == tiers
    left, right = (sorted(saved.get_annotation_data_for_tier(tier)) for tier in tiers[:2])
    assert [kind for *_, kind in left + right] == ["blink", "wink_left", "blink"]
    assert left[0][:2] == pytest.approx((1000, 1350), abs=35)
    assert saved.get_annotation_data_for_tier(f"{NAME} look_away") == [(0, 2967, "look_away")]
    assert saved.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "../a #1 é.mp4"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(mien.MienError, match="`pandas` extra"):
        mien.to_dataframe(FRAMES)
