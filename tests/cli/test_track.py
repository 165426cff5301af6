import json
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import cards, rows, write_clip

from mien import Reading, to_dataframe, track
from mien.media.clip import Clip
from mien.synthesis import Pose, blink

RESULTS = Path("mien-results")


def summary(stem="talk"):
    return json.loads((RESULTS / f"{stem}.summary.json").read_text())


def events(stem="talk", folder=RESULTS):
    return [(row["kind"], float(row["onset_s"])) for row in rows(folder / f"{stem}.blinks.csv")]


def test_a_clip_becomes_a_table_events_a_summary_and_an_overlay(mien, blinking_clip):
    assert mien("track", blinking_clip, "--video", "--format", "bids")[0] == 0
    table = rows(RESULTS / "talk.csv")
    assert [(row["frame"], row["status"]) for row in table] == [
        (str(index), "tracked") for index in range(90)
    ]
    assert events() == [("blink", pytest.approx(onset_s, abs=0.08)) for onset_s in (1, 2)]
    figures = summary()
    assert [figures[name] for name in ("complete", "frames", "duration_s", "fps")] == [1, 90, 3, 30]
    assert figures["tracks"][0]["blinks_per_minute"] == pytest.approx(40, abs=1)
    assert (RESULTS / "talk_events.tsv").exists()
    with Clip(RESULTS / "talk.overlay.mp4") as overlay:
        assert len(list(overlay)) == 90
    library = to_dataframe(track(blinking_clip))
    assert library.yaw_deg.tolist() == pytest.approx([float(r["yaw_deg"]) for r in table], abs=1e-3)


@pytest.mark.parametrize("kind", ["rotated", "anamorphic", "ten bits", "rgb", "mirrored"])
def test_another_encoding_gives_the_same_measurements(
    tmp_path, blinking_shots, blinking_clip, kind
):
    images, how = [shot.image for shot in blinking_shots[:45]], {}
    if kind == "rotated":
        images = [np.rot90(image) for image in images]
        how["prepare"] = lambda stream: stream.set_display_rotation(-90)
    elif kind == "anamorphic":
        images = [cv2.resize(image, (480, 240)) for image in images]
        how["prepare"] = lambda s: setattr(s.cctx, "sample_aspect_ratio", Fraction(2, 3))
    elif kind == "mirrored":
        images = [image[:, ::-1] for image in images]
    else:
        how = (
            {"codec": "libx264rgb", "pixels": "rgb24"}
            if kind == "rgb"
            else {"pixels": "yuv420p10le"}
        )
    path = write_clip(tmp_path / "a.mp4", images, **how)
    got = to_dataframe(track(path, reading=Reading(mirrored=kind == "mirrored")))
    clean = to_dataframe(track(blinking_clip, reading=Reading(end_s=1.5)))
    for name, most in {
        "yaw_deg": 2,
        "pitch_deg": 2,
        "y_px": 1,
        "z_mm": 15,
        "lid_left": 0.06,
    }.items():
        assert (got[name] - clean[name]).abs().mean(skipna=False) < most, name


def test_start_end_and_a_photo(mien, blinking_clip, blinking_shots):
    assert mien("track", blinking_clip, "--start", 1.5, "--end", 2.8)[0] == 0
    assert rows(RESULTS / "talk.csv")[0]["frame"] == "45"
    assert events() == [("blink", pytest.approx(2, abs=0.08))]
    cv2.imwrite("me.jpg", blinking_shots[0].image[..., ::-1])
    assert mien("track", "me.jpg")[0] == 0
    assert [row["status"] for row in rows(RESULTS / "me.csv")] == ["tracked"]
    assert summary("me")["fps"] is summary("me")["tracks"][0]["perclos"] is None


def test_a_named_stretch_is_the_rest(mien, studio):
    shots = studio.film(lambda time_s: Pose(jaw_open=0.5 * (time_s > 1)), 1.6, fps=15)
    write_clip(Path("talk.mp4"), [shot.image for shot in shots], fps=15)
    jaws = []
    for stretch in ("0-0.8", "1.3-1.6"):
        assert mien("track", "talk.mp4", "--rest", stretch, "--format", "shapes")[0] == 0
        jaws.append(float(rows(RESULTS / "talk.shapes.csv")[-1]["jawOpen"]))
    assert jaws[0] > 0.2 and jaws[1] < 0.05
    assert "before the rest" in mien("track", "talk.mp4", "--rest", "9-10")[1]
    assert mien("blinks", RESULTS, "--format", "shapes")[0] == 2


def test_slow_motion_is_named_and_fps_puts_it_right(mien, studio, tmp_path):
    shots = studio.film(lambda time_s: Pose().with_lids(blink(time_s, 0.3)), 0.9, fps=120)
    write_clip(tmp_path / "talk.mp4", [shot.image for shot in shots])
    said = mien("track", "talk.mp4")[1]
    assert "slow motion" in said and "--fps 240 --start" in said
    assert "slow motion" not in mien("track", "talk.mp4", "--fps", 120)[1]
    (event,) = rows(RESULTS / "talk.blinks.csv")
    assert float(event["duration_s"]) == pytest.approx(0.33, abs=0.08)


def test_no_face_gives_none_rows_no_figures_and_a_message(mien, tmp_path):
    write_clip(tmp_path / "talk.mp4", cards())
    status, said = mien("track", "talk.mp4")
    assert status == 0 and "no face" in said
    assert [row["status"] for row in rows(RESULTS / "talk.csv")] == ["none"] * 12
    assert summary()["tracks"] == events() == []
    assert (RESULTS / "talk.blinks.csv").read_text().startswith("onset_s,")


def test_a_truncated_clip_keeps_its_rows_and_fails(mien, blinking_clip):
    data = blinking_clip.read_bytes()
    Path("talk.mp4").write_bytes(data[: len(data) * 2 // 3])
    status, said = mien("track", "talk.mp4")
    assert status == 1 and "talk.mp4: damaged at" in said
    assert 30 < len(rows(RESULTS / "talk.csv")) == summary()["frames"] < 90
    assert summary()["complete"] is False
    mien("blinks", RESULTS / "talk.csv")
    assert summary("recomputed/talk")["complete"] is False


@pytest.mark.parametrize("content", [None, b"", b"junk" * 99])
def test_a_bad_input_gets_one_line_and_leaves_nothing(mien, content):
    if content is not None:
        Path("[b]a\nb.mp4").write_bytes(content)
    status, said = mien("track", "[b]a\nb.mp4")
    assert (status, said.count("\n")) == (1, 1)
    assert said.startswith(r"mien: [b]a\nb.mp4: ")
    assert not RESULTS.exists()


@pytest.mark.parametrize(
    "words",
    [
        "--faces 0",
        "--faces 999",
        "--fps 0",
        "--fps nan",
        "--fov 200",
        "--start 2 --end 1",
        "--rest 2",
        "--rest 2-1",
        "--rest 0-1 --start 2",
        "-j 0",
    ],
)
def test_wrong_usage(mien, blinking_clip, words):
    assert mien("track", blinking_clip, *words.split())[0] == 2


def test_results_beside_the_inputs_replace_nothing(mien, blinking_clip):
    for name in ("talk.mp4", "talk.overlay.mp4"):
        shutil.copy(blinking_clip, name)
    Path("talk.csv").write_text("my labels")
    status, said = mien("track", "talk.mp4", "-o", ".")
    assert status == 1 and "talk.csv: not replaced" in said
    for _ in range(2):
        status, said = mien("track", ".", "-o", ".", "--video", "--end", 0.1, "-j", 1)
    assert status == 0 and "0 tracked, 2 already finished" in said
    assert Path("talk.overlay.mp4").read_bytes() == blinking_clip.read_bytes()
    assert Path("talk.csv").read_text() == "my labels"


def test_blinks_recomputes_a_saved_table(mien, blinking_clip):
    mien("track", blinking_clip)
    text = (RESULTS / "talk.csv").read_text().replace(",", ";").replace(".", ",")
    Path("talk.csv").write_text(text, encoding="utf-8-sig")
    assert mien("blinks", "talk.csv", "-o", "again")[0] == 0
    assert events(folder=Path("again")) == [(k, pytest.approx(t, abs=0.01)) for k, t in events()]
    mien("blinks", "talk.csv", "-o", "again", "--long-s", 0.05)
    assert [kind for kind, _ in events(folder=Path("again"))] == ["long", "long"]
    assert mien("blinks", "missing.csv")[0] == 1


def test_blinks_takes_every_csv_of_a_study(mien, blinking_clip):
    Path("study").mkdir()
    Path("study/talk.mp4").write_bytes(Path(blinking_clip).read_bytes())
    mien("track", "study", "--format", "openface")
    tables = list(RESULTS.glob("*.csv"))
    assert len(tables) == 5
    assert mien("blinks", *tables, RESULTS / "talk.csv", "-o", "again")[0] == 0
    assert {p.name for p in Path("again").glob("*.csv")} == {"talk.blinks.csv", "talk.episodes.csv"}
    assert mien("blinks", RESULTS / "talk.blinks.csv")[0] == 1


def test_curves_without_a_pose_are_exported_for_openface(mien):
    Path("own.csv").write_text("time_s,lid_left,lid_right\n0,0.2,0.2\n")
    assert mien("blinks", "own.csv", "--format", "openface", "-o", "out")[0] == 0
    (row,) = rows(Path("out/own.openface.csv"))
    assert (row["pose_Rx"], float(row["AU45_r"])) == ("", 1)


def test_help_loads_no_heavy_library():
    code = "import sys, mien.cli; print({'numpy', 'av', 'cv2', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
