"""Synthetic faces with known answers, and a browser, for all tests."""

import math
import shutil
import socket

import cast
import pytest

from mien import Gallery
from mien.synthesis import Pose, Studio, blink


@pytest.fixture(scope="session")
def studio():
    """320x240. At the default distance, the outer eye corners are about 58 pixels apart."""
    return Studio(320, 240)


@pytest.fixture(scope="session")
def blinking_shots(studio):
    """3 s at 30 fps of a swaying head, with blinks of 0.35 s that start at 1 s and 2 s."""

    def script(time_s):
        pose = Pose(yaw_deg=12 * math.sin(2 * time_s), pitch_deg=5 * math.sin(3 * time_s))
        return pose.with_lids(blink(time_s, 1.0) + blink(time_s, 2.0))

    shots = tuple(studio.film(script, duration_s=3))
    for shot in shots:
        shot.image.flags.writeable = False
    return shots


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright's event loop would get in the way of Dask's."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("pages are tested in Chromium, which is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """A tab. An error in its scripts fails the test."""
    with browser.new_context(viewport={"width": 1200, "height": 900}) as context:
        tab, errors = context.new_page(), []
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
    assert not errors


@pytest.fixture
def receiver():
    """A UDP socket on a free loopback port."""
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(90)  # room for a first run, which compiles
        yield listener


@pytest.fixture(scope="session")
def known(tmp_path_factory):
    """A gallery that tests only read: Ada with three expressions, Bo and Cy with none."""
    gallery = Gallery(tmp_path_factory.mktemp("known") / "known.mien")
    for name, expression in cast.EXPRESSIONS.items():
        gallery.add("Ada", cast.photos(cast.ADA, **expression), name)
    gallery.add("Bo", cast.photos(cast.BO))
    gallery.add("Cy", cast.photos(cast.CY, 1))
    gallery.recogniser()
    return gallery
