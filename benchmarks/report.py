"""Times the report and the review of 20 minutes at 240 fps, in headless Chromium.

    uv run benchmarks/report.py

The measurements are the demo's script over and over, with noise, so no time goes on tracking.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from mien.face import Frame
from mien.jobs.demo import DURATION_S, script
from mien.jobs.options import TrackOptions
from mien.jobs.recording import Recording, suffixes_of
from mien.output.files import ResultFiles
from mien.output.records import Origin
from mien.output.report import Footage
from mien.output.report.strips import Cropper
from mien.output.report.writer import Report
from mien.synthesis import Pose, Studio

MINUTES, FPS = 20, 240
NOISE = Pose(0.1, 0.1, 0.1, 0, 0, 0, *[0.01] * 8)
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
STEPS = {
    "choosing an event": "chooseEvent(view.face.events[100])",
    "zooming to a minute": "zoomTo([300, 360])",
    "zooming out to the whole clip": "zoomTo(clip.range_s)",
}
CORRECTIONS = {
    "rejecting an event": "keys.x()",
    "confirming one": "keys.c()",
    "adding one": "correct('mark', 600.3, {kind: 'partial'})",
    "undoing that": "keys.z()",
    "naming the person": "correct('name', 600, {name: 'Ada'})",
    "marking a stretch unusable": "correct('unusable', 700, {span_s: [700, 720]})",
    "splitting the subject": "correct('split', 900)",
}
SHOWN = "/^Saved. (Writing|Corrections)/.test(byId('saved').textContent)"
WRITTEN = "byId('saved').textContent.startsWith('Saved. Corrections')"


def write(folder: Path, with_report: bool) -> float:
    """Returns the microseconds a frame."""
    studio, random = Studio(), np.random.default_rng(0)
    poses = np.array([script(index / FPS) for index in range(round(DURATION_S * FPS))])
    faces = [studio.truth(Pose(*pose)) for pose in random.normal(poses, NOISE).tolist()]
    grey = studio.render(script(0))[..., 1].copy()
    cropper = Cropper(1.0)
    frames, started_s = MINUTES * 60 * FPS, time.process_time()
    suffixes = [".html"] * with_report + suffixes_of([])
    with ResultFiles(folder / "long", suffixes, Origin("long", "long")) as files:
        page = Report(files.open(".html"), "long", Footage()) if with_report else None
        with Recording(files, report=page) as recording:
            for index in range(frames):
                frame = Frame(index, index / FPS, (faces[index % len(faces)],))
                recording.add(frame, cropper.crop(frame, grey) if with_report else None)
                if with_report and index + 1 in (frames // 10, frames):
                    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                    print(
                        f"| peak memory after {index / FPS / 60:.0f} minutes | {peak_mb:.0f} MB |"
                    )
            recording.finish("long", asdict(TrackOptions()), complete=True)
        files.commit()
    return 1e6 * (time.process_time() - started_s) / frames


def use(browser: Browser, path: Path) -> None:
    with browser.new_page() as page:
        started_s = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        page.evaluate(PAINTED)
        print(f"| opening | {time.perf_counter() - started_s:.1f} s |")
        for name, step in STEPS.items():
            started_s = time.perf_counter()
            page.evaluate(f"{step}.then(() => {PAINTED})")
            print(f"| {name} | {time.perf_counter() - started_s:.2f} s |")
        print(f"| events | {page.evaluate('view.face.events.length')} |")


@contextmanager
def reviewing(table: Path) -> Iterator[str]:
    """Gives the page's address."""
    usual = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    words = [sys.executable, "-m", "mien", "review", table, "--clips", table.parent]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=usual) as server:
        try:
            yield server.stderr.readline().split()[-1]
        finally:
            server.terminate()


def review(browser: Browser, table: Path, title: str) -> None:
    print(f"\n| `mien review`, {title} | shown | files written |\n| --- | --- | --- |")
    page = browser.new_page()
    started_s = time.perf_counter()
    with reviewing(table) as url, page:
        page.goto(url)
        page.wait_for_selector("body[data-reviewing]")
        page.evaluate(PAINTED)
        print(f"| from launch to the open page | {time.perf_counter() - started_s:.1f} s | |")
        for name, step in CORRECTIONS.items():
            started_s = time.perf_counter()
            page.evaluate(f"void {step}")
            page.wait_for_function(f"() => {SHOWN}")
            shown_s = time.perf_counter() - started_s
            page.wait_for_function(f"() => {WRITTEN}")
            print(f"| {name} | {shown_s:.2f} s | {time.perf_counter() - started_s:.2f} s |")


def main(folder: Path) -> None:
    print(f"| {MINUTES} minutes at {FPS} fps | |\n| --- | --- |")
    added_us = write(folder, True) - write(folder / "plain", False)
    print(f"| processor time that `--report` adds | {added_us:.0f} µs a frame |")
    print(f"| size | {(folder / 'long.html').stat().st_size / 1e6:.0f} MB |")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        use(browser, folder / "long.html")
        review(browser, folder / "long.csv", "after `--report`")
        review(browser, folder / "plain/long.csv", "without it")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
