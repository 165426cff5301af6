import gc
import os
import signal
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import pytest
from distributed import LocalCluster
from footage import card, cards, face, rows, write_clip

import mien
from mien.jobs.saved.recompute import recompute
from mien.jobs.saved.results import SavedResults
from mien.jobs.study.batch import Batch
from mien.jobs.study.workers import Workers, dask_executor
from mien.synthesis import blink


@pytest.fixture
def study(tmp_path, blinking_shots):
    images = [shot.image for shot in blinking_shots[:10]]
    for count, name in enumerate(["p1/visit.mp4", "p2/visit.MP4", "p2/=sum.mov"], 4):
        write_clip(tmp_path / "study" / name, images[:count])
    for stray in (".DS_Store", "p1/._visit.mp4", "notes.txt", "broken.mp4"):
        (tmp_path / "study" / stray).write_text("not a clip")
    return tmp_path / "study"


def test_a_folder_gives_one_table_and_a_second_run_skips(study, tmp_path):
    out = tmp_path / "out"
    with ThreadPoolExecutor(2) as executor:
        mien.track_batch([study], out, executor=executor)
    table = rows(out / "summary.csv")
    assert [(r["clip"], r["results"], r["frames"], r["error"]) for r in table] == [
        ("broken.mp4", "", "", "the data cannot be decoded"),
        ("p1/visit.mp4", "p1/visit.mp4", "4", ""),
        ("p2/=sum.mov", "'=sum", "6", ""),
        ("p2/visit.MP4", "p2/visit.MP4", "5", ""),
    ]
    assert len(rows(out / "p2/visit.MP4.csv")) == 5

    def skipped(**how):
        return [outcome.skipped for outcome in mien.track_batch([study], out, **how)[1:]]

    assert skipped() == [True] * 3
    assert rows(out / "summary.csv") == table
    (out / "=sum.blinks.csv").unlink()
    write_clip(study / "p1/visit.mp4", cards())
    assert skipped() == [False, False, True]
    assert skipped(redo=True) == skipped(options=mien.TrackOptions(faces=2)) == [False] * 3


def test_a_bad_setting_stops_a_batch_before_any_clip(study, tmp_path):
    with pytest.raises(mien.InputError, match="notes"):
        mien.track_batch([study], tmp_path / "out", mien.TrackOptions(gallery=study / "notes.txt"))
    assert not (tmp_path / "out").exists()


def test_no_two_results_share_a_name(tmp_path):
    names = ["a.mp4", "A.mov", "a.mp4.avi", "b.mp4", "b.blinks.mp4", "summary.mp4", "c.mp4"]
    clips = [tmp_path / name for name in names]
    batch = Batch.plan([*clips, clips[0]], Path("out"), mien.TrackOptions())
    assert [stem.name for stem in batch.stems] == [*names[:-1], "c"]


def test_what_counts_as_a_clip(tmp_path):
    names = ["run/f1.png", "run/f2.png", "faces/ann.jpg", "faces/bob.jpg", "v/a.mp4", "v/a.jpg"]
    for name in [*names, "out/old.mp4"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(cv2.imencode(".png", card(0))[1])
    (tmp_path / "v/loop").symlink_to(tmp_path)
    clips = Batch.plan([tmp_path], tmp_path / "out", mien.TrackOptions()).clips
    found = [clip.relative_to(tmp_path).as_posix() for clip in clips]
    assert found == ["faces/ann.jpg", "faces/bob.jpg", "run", "v/a.mp4"]


def test_a_crashed_worker_costs_one_task():
    with Workers(1) as workers:
        crashed, after = workers.submit(os._exit, 1), workers.submit(abs, -2)
    assert "crashed" in str(crashed.exception())
    assert after.result() == 2


def test_dask_finishes_though_a_worker_is_killed(study, tmp_path):
    out = tmp_path / "out"
    (study / "broken.mp4").unlink()
    whole = write_clip(study / "long.ts", cards()).read_bytes()
    (study / "long.ts").write_bytes(whole * 50)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        cluster.get_client() as client,
        dask_executor(cluster.scheduler_address, print) as executor,
        ThreadPoolExecutor(1) as thread,
    ):
        process_ids = client.run(os.getpid)
        batch = thread.submit(mien.track_batch, [study], out, executor=executor)
        while not (busy := [worker for worker, keys in client.processing().items() if keys]):
            assert not batch.done()
            time.sleep(0.01)
        os.kill(process_ids[busy[0]], signal.SIGKILL)
        assert [outcome.error for outcome in batch.result()] == [None] * 4
    assert [row["frames"] for row in rows(out / "summary.csv")] == ["600", "4", "6", "5"]


def test_dask_without_workers_says_so_and_its_death_leaves_a_table(study, tmp_path):
    said = []
    with (
        LocalCluster(n_workers=0, dashboard_address=None) as cluster,
        dask_executor(cluster.scheduler_address, said.append) as executor,
        ThreadPoolExecutor(1) as thread,
    ):
        batch = thread.submit(mien.track_batch, [study], tmp_path / "out", executor=executor)
        while not (said and cluster.scheduler.tasks):
            assert not batch.done()
            time.sleep(0.01)
        cluster.close()
        assert all("scheduler" in outcome.error for outcome in batch.result())
        again = mien.track_batch([study], tmp_path / "out", executor=executor)
    assert "no workers" in said[0] and all(outcome.error for outcome in again)
    assert [bool(row["error"]) for row in rows(tmp_path / "out/summary.csv")] == [True] * 4


def test_memory_does_not_grow_with_the_clip(tmp_path, monkeypatch):
    class Blinker:
        faces_left_out = 0

        def update(self, image, time_s):
            return [face(*[blink(time_s % 2, 1)] * 2)]

        def revise(self, frame):
            if frame.index % 700 == 0:
                gc.collect()  # or the peak depends on when Python happens to
            return frame

    monkeypatch.setattr("mien.jobs.track.tracker_for", lambda *_: Blinker())
    whole = write_clip(tmp_path / "a.ts", cards()).read_bytes()
    peaks = []
    for repeats in (70, 70, 700):  # the first run also imports
        (tmp_path / "a.ts").write_bytes(whole * repeats)
        tracemalloc.start()
        (outcome,) = mien.track_batch([tmp_path / "a.ts"], tmp_path / "out")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert outcome.summary.tracks[0].counts["blink"] == 140
    assert peaks[2] < 1.3 * peaks[1], peaks


def test_an_unknown_format_is_refused_at_once():
    with pytest.raises(mien.InputError, match="is none of"):
        mien.TrackOptions(formats=("xlsx",))


def test_workers_take_a_gallery_named_by_a_string(study, tmp_path):
    options = mien.TrackOptions(gallery=str(tmp_path / "missing.mien"))
    with ThreadPoolExecutor(1) as executor:
        (outcome,) = mien.track_batch([study / "p1/visit.mp4"], tmp_path, options, executor)
    assert "missing.mien" in outcome.error


def test_a_face_without_measured_lids_gets_a_note(tmp_path):
    table = tmp_path / "far.csv"
    table.write_text("time_s,lid_left,lid_right\n0,,\n0.04,,\n")
    (note,) = recompute(SavedResults(table), tmp_path / "again", mien.Analysis()).notes
    assert "too small" in note
