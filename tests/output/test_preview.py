import http.client
import threading
from urllib.parse import urlsplit

import pytest

from mien.errors import InputError
from mien.media.clip import Clip
from mien.media.writer import VideoWriter
from mien.output.preview import Moment, Preview
from mien.output.senders.centre import Centre
from mien.synthesis import Pose

NAME = "<b onmouseover=x>Zoë</b>"


@pytest.fixture
def preview(tmp_path, studio):
    """Showing a turned face with a shut left eye."""
    pose, centre, stopping = Pose(yaw_deg=20, lid_left=1), Centre(), threading.Event()
    face = studio.truth(pose)._replace(person=NAME)
    with VideoWriter(tmp_path / "clip.mp4", 30) as video:
        video.write(studio.render(pose), 0)
    with Clip(tmp_path / "clip.mp4") as clip, Preview(0, clip, centre.reset) as server:
        picture = next(iter(clip))

        def track():
            while not stopping.wait(0.02):
                server.show(Moment(picture, [face], face, centre.relative(face)), list)

        threading.Thread(target=track, daemon=True).start()
        yield server
        stopping.set()


def ask(preview, method, path, **headers):
    connection = http.client.HTTPConnection(*preview.server_address)
    connection.request(method, path, headers=headers)
    return connection.getresponse()


def test_the_page_shows_the_face_and_recentres_it(page, preview):
    page.goto(preview.url)
    page.wait_for_selector("#angles:has-text('20° right')")
    assert page.inner_text("h1") == NAME
    assert page.evaluate("byId('overlay').decode().then(() => byId('overlay').naturalWidth)") == 640
    assert page.evaluate("byId('lids').data.map(trace => trace.y.at(-1))") == [1, 0]
    page.click("#recentre")
    page.wait_for_selector("#angles:text-matches('^0° right')")


def test_only_this_computer_with_the_whole_address_is_served(preview):
    secret = urlsplit(preview.url).path
    assert preview.server_address[0] == "127.0.0.1"
    for method, path in (("GET", ""), ("GET", "state"), ("POST", "recentre")):
        served = ask(preview, method, secret + path, Origin="https://example.org")
        assert served.status == 200
        assert served.headers["Access-Control-Allow-Origin"] is None
        assert served.headers["Cross-Origin-Resource-Policy"] == "same-origin"
        assert served.headers["X-Frame-Options"] == "DENY"
        assert ask(preview, method, f"/{path}").status == 404
        assert ask(preview, method, secret + path, Host="example.org").status == 404


def test_a_port_in_use_is_named(preview):
    with pytest.raises(InputError, match=f"port {preview.server_port}"):
        Preview(preview.server_port, None, print)
