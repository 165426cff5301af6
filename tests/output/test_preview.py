import http.client
import socket
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from footage import card

from mien.errors import InputError
from mien.jobs.live import LiveOptions, LiveSession
from mien.jobs.options import TrackOptions
from mien.media.writer import VideoWriter
from mien.output.pages import jpeg_of
from mien.output.server import PrivateServer, Reply
from mien.synthesis import Pose

NAME = "<b onmouseover=x>李雷</b>"


class Cast:
    """A tracker that sees whom the test puts in `faces`."""

    def __init__(self, studio):
        turned = studio.truth(Pose(yaw_deg=20, x_mm=-90, lid_left=1))
        self.faces = [
            turned._replace(person=NAME, eye_pitch_deg=9.0, eye_yaw_deg=-7.0),
            studio.truth(Pose(x_mm=90, lid_right=0.5))._replace(track=1),
        ]
        self.rests, self.views = [], list
        self.take_rest = self.rests.append

    def update(self, image, time_s):
        self.primary = next(iter(faces := self.faces), None)
        return faces


@pytest.fixture
def live(tmp_path, studio, monkeypatch):
    """Starts a session on a clip with frames at these times. Gives it, its cast and messages."""
    cast, said = Cast(studio), []
    monkeypatch.setattr("mien.jobs.live.tracker_for", lambda *_: cast)
    monkeypatch.setattr("mien.jobs.live._warm_up", lambda _: None)
    sessions = []

    def run(session):
        try:
            session.run()
        finally:
            session.__exit__(None, None, None)

    def start(times_s=(), source=tmp_path / "a.mp4"):
        image = studio.render(Pose())
        with VideoWriter(tmp_path / "a.mp4", 3) as video:
            for time_s in times_s:
                video.write(image, time_s)
        options = LiveOptions(TrackOptions(2), preview_port=0)
        session = LiveSession(source, options, said.append).__enter__()
        sessions.append((session, threading.Thread(target=run, args=[session])))
        sessions[-1][1].start()
        return session, cast, said, said[0].removeprefix("Preview: ")

    yield start
    for session, thread in sessions:
        session.stop()
        thread.join()


def curves(page):
    return page.evaluate("byId('lids').data.map(trace => trace.y)")


def test_the_page_shows_recentres_and_chooses_a_face(page, live):
    session, cast, _, url = live(index / 3 for index in range(180))
    page.goto(url)
    page.wait_for_selector("#angles:has-text('20° right')")
    assert page.inner_text("h1") == page.inner_text("#faces [aria-pressed=true]") == NAME
    assert page.inner_text("#eyes") == "7° left, 9° down"
    assert page.locator("#shapes [data-key=Blink_L] meter").evaluate("meter => meter.value") == 1
    page.click("#recentre")
    page.wait_for_selector("#angles:text-matches('^0° right')")
    page.wait_for_selector("#recentred:has-text('now the rest')")
    assert {frame.faces for frame in cast.rests[0]} == {(cast.faces[0],)}
    left, right = curves(page)
    assert len(left) > 1 and (set(left), set(right)) == ({1}, {0})  # unbroken at 3 frames/s

    page.click("#faces [aria-pressed=false]")
    page.wait_for_selector("h1:has-text('Face 1')")
    assert list(map(set, curves(page))) == [{0}, {0.5}]

    faces, cast.faces = cast.faces, []
    page.wait_for_selector("h1:has-text('No face')")
    page.click("#recentre")
    page.wait_for_selector("#recentred:has-text('no face')")
    cast.faces = faces
    page.wait_for_selector("#angles:has-text('20° left')")
    assert len(cast.rests) == 1

    session.stop()
    page.wait_for_selector("#state:text-is('stopped')")


def test_a_clip_waits_for_the_page_and_a_stall_or_its_end_clears_it(page, live):
    *_, said, url = live([0, 0.3, 0.6, 3, 3.3])
    page.goto(url)
    page.wait_for_selector("#overlay")
    for ending in ("it is sending nothing", "the clip has ended"):
        page.wait_for_selector(f"#state:text-is('{ending}')")
        assert (page.inner_text("h1"), page.inner_text("#angles")) == ("No picture", "not seen")
        assert not page.is_visible("#overlay") and not page.locator("#faces button").count()
    told = [line.rpartition(": ")[2] for line in said[1:]]
    assert told == [
        "The clip starts when you open the page.",
        "it is sending nothing",
        "its pictures are coming again",
        "the clip has ended",
    ]


def test_a_dropped_stream_clears_the_page(page, live):
    dropping, jpeg = threading.Event(), jpeg_of(np.dstack([card(0, 320, 240)] * 3))

    def send(listener):
        with listener, listener.accept()[0] as connection:
            while not dropping.wait(0.02):
                connection.sendall(jpeg)

    listener = socket.create_server(("127.0.0.1", 0))
    source = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
    threading.Thread(target=send, args=[listener], daemon=True).start()
    page.goto(live(source=source)[-1])
    page.wait_for_selector("#overlay")
    dropping.set()
    page.wait_for_selector("#state:has-text('trying again')")
    assert not page.is_visible("#overlay")


def test_only_this_computer_with_the_whole_address_is_served():
    def ask(method, path, **headers):
        connection = http.client.HTTPConnection(*server.server_address)
        connection.request(method, path, headers=headers)
        return connection.getresponse()

    with PrivateServer(0, lambda request: Reply.of_data(request.path)) as server:
        secret = urlsplit(server.url).path
        assert server.server_address[0] == "127.0.0.1"
        for method, path in (("GET", ""), ("GET", "state"), ("POST", "recentre")):
            served = ask(method, secret + path, Origin="https://example.org")
            assert served.status == 200
            assert served.headers["Access-Control-Allow-Origin"] is None
            assert served.headers["Cross-Origin-Resource-Policy"] == "same-origin"
            assert served.headers["X-Frame-Options"] == "DENY"
            assert ask(method, f"/{path}").status == 404
            assert ask(method, secret + path, Host="example.org").status == 404
        with pytest.raises(InputError, match=f"port {server.server_port}"):
            PrivateServer(server.server_port, print)
