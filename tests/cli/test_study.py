"""A results folder over many runs: nothing is lost, mixed or renamed."""

import shutil
from pathlib import Path
from unittest.mock import Mock

import cv2
from footage import card, cards, rows, write_clip

RES = Path("res")


def film(name, frames):
    return write_clip(Path(name), cards(frames))


def lengths(folder=RES):
    """The frames of each table, by its stem."""
    stems = [str(path).removesuffix(".summary.json") for path in folder.rglob("*.summary.json")]
    return {Path(s).relative_to(folder).as_posix(): len(rows(Path(f"{s}.csv"))) for s in stems}


def listed():
    return [(row["results"], row["frames"]) for row in rows(RES / "summary.csv")]


def test_other_content_at_the_same_path_is_another_clip(mien):
    for frames in (3, 4, 5):
        status, said = mien("track", film("card/C0001.MP4", frames), "-o", RES)
        assert status == 0 and ("another input" in said) == (frames > 3)
    assert lengths() == {"C0001": 3, "C0001-2": 4, "C0001-3": 5}
    for path in RES.glob("C0001-2.*"):
        path.unlink()
    assert "another input" not in mien("track", "card/C0001.MP4", "-o", RES, "--end", 0.05)[1]
    assert lengths() == {"C0001": 3, "C0001-3": 2, "earlier/C0001-3/C0001-3": 5}


def test_a_rerun_leaves_no_file_of_other_settings_beside_its_own(mien):
    mien("track", film("a.mp4", 6), "-o", RES, "--video", "--format", "elan")
    mien("track", "a.mp4", "-o", RES, "--format", "bids")
    before = {path.name: path.read_bytes() for path in RES.glob("a*")}
    assert len(before) == 8
    (RES / "a.eaf").write_text("my annotations")
    del before["a.eaf"]
    assert "earlier" in mien("track", "a.mp4", "-o", RES, "--end", 0.05)[1]
    assert {path.name: path.read_bytes() for path in RES.glob("earlier/a/a*")} == before
    now = {path.name for path in RES.glob("a*")}
    assert now == {"a.csv", "a.blinks.csv", "a.episodes.csv", "a.summary.json", "a.eaf"}
    assert mien("blinks", RES, "-o", "again")[1].count("->") == 1


def test_results_keep_their_names_as_a_study_grows(mien):
    film("study/p1/visit.mp4", 3)
    mien("track", "study", "-o", RES)
    film("study/p2/visit.mp4", 4)
    shutil.copytree("study/p1", "study/p0")
    assert "2 tracked, 1 already finished" in mien("track", "study", "-o", RES, "-j", 1)[1]
    names = {"p0/visit.mp4": 3, "visit": 3, "p2/visit.mp4": 4}
    assert lengths() == names
    assert listed() == [(name, str(frames)) for name, frames in names.items()]
    mien("track", "study/p2/visit.mp4", "-o", RES, "--end", 0.05)
    assert lengths() == names | {"p2/visit.mp4": 2, "p2/earlier/visit.mp4/visit.mp4": 4}
    assert dict(listed())["p2/visit.mp4"] == "2"
    for inputs in ([RES], RES.glob("*.csv")):
        status, said = mien("blinks", *inputs, "-o", "again")
        assert (status, said.count("->")) == (0, 3)
    assert len(list(Path("again").rglob("*.blinks.csv"))) == 3
    assert mien("blinks", "study")[0] == 1


def test_a_second_batch_keeps_the_first_in_the_table(mien):
    film("monday/=a.mp4", 3), film("tuesday/b.mp4", 4)
    Path("monday/broken.mp4").write_text("not yet copied")
    for day in ("monday", "tuesday"):
        mien("track", day, "-o", RES, "-j", 1)
    assert listed() == [("'=a", "3"), ("", ""), ("b", "4")]
    film("monday/broken.mp4", 5)
    mien("track", "monday", "tuesday", "-o", RES, "-j", 1)
    assert listed() == [("'=a", "3"), ("broken", "5"), ("b", "4")]


def test_saved_results_are_reported_compared_and_offered_for_review(
    mien, blinking_clip, monkeypatch
):
    for visit in ("march", "june"):
        mien("track", blinking_clip, "-o", visit, "--end", 1.5)
    assert mien("blinks", "march", "--report", "--clips", blinking_clip.parent, "-o", RES)[0] == 0
    assert '"jpeg"' in (RES / "talk.html").read_text("utf-8")
    assert mien("compare", "march", "june/talk.summary.json", "-o", RES)[0] == 0
    assert "2. june/talk" in (RES / "comparison.html").read_text("utf-8")
    assert mien("compare", "march")[0] == mien("review", "may")[0] == 1
    monkeypatch.setattr("time.sleep", Mock(side_effect=KeyboardInterrupt))
    status, said = mien("review", "march")
    assert status == 0 and "/talk.html" in said


def test_a_search_says_what_it_left_out(mien):
    write_clip(Path("study/MOV001.MOD"), cards(), codec="mpeg2video", container="vob")
    Path("study/run").mkdir()
    Path("study/take.xyz").touch()
    for name in ("left_1", "left_2", "left_3", "right_1", "right_2"):
        cv2.imwrite(f"study/run/{name}.png", card(0))
    for _ in range(2):
        status, said = mien("track", "study", "-o", "study", "--fps", 30, "-j", 1)
        assert said.startswith("study: left out run/right_1.png and 1 more .png file; take.xyz\n")
    assert status == 0 and lengths(Path("study")) == {"MOV001": 12, "run": 3}


def test_a_rerun_with_other_settings_destroys_nothing(mien):
    film("a.mp4", 6)
    for words in ([], [], ["--end", 0.05], ["--end", 0.1]):
        mien("track", "a.mp4", "-o", RES, *words)
    assert lengths() == {"earlier/a/a": 6, "earlier/a-2/a": 2, "a": 3}
