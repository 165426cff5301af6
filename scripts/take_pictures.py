"""Runs the demo and takes the README's pictures of it, into `docs/images/`. Needs Chromium.

uv run scripts/take_pictures.py
"""

import shutil
import tempfile
from pathlib import Path

import cv2
from playwright.sync_api import sync_playwright

from mien.jobs.demo import demonstrate
from mien.media.clip import Clip, Reading

IMAGES = Path(__file__).parents[1] / "docs/images"
OVERLAY_TIMES_S = (2.1, 9.2)  # a turn and a wink
WEAK_BLINK = 3


def overlay_at(folder: Path, time_s: float) -> cv2.typing.MatLike:
    with Clip(folder / "demo.overlay.mp4", Reading(start_s=time_s)) as clip:
        return cv2.cvtColor(next(iter(clip)).rgb(), cv2.COLOR_RGB2BGR)


def photograph_report(folder: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1160, "height": 1750})
        page.goto((folder / "demo.html").as_uri())
        page.wait_for_selector("body[data-ready] video")
        page.evaluate(f"showMoment(view.face.events[{WEAK_BLINK}].peak_s)")
        page.evaluate("video.seeking && new Promise(done => video.onseeked = done)")
        page.screenshot(path=IMAGES / "report.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        demonstrate(folder)
        pair = cv2.hconcat([overlay_at(folder, time_s) for time_s in OVERLAY_TIMES_S])
        cv2.imwrite(str(IMAGES / "overlay.jpg"), pair, [cv2.IMWRITE_JPEG_QUALITY, 85])
        photograph_report(folder)


if __name__ == "__main__":
    main()
