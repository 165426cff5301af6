import contextlib
import itertools
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np
import pytest

from mien.media import sources
from mien.media.clip import Reading
from mien.media.newest import LiveFeed
from mien.media.writer import VideoWriter


def pictures_of(feed):
    feed.start()
    with contextlib.suppress(EOFError):
        while picture := feed.take(20):
            yield picture


@pytest.fixture
def clip(tmp_path):
    with VideoWriter(tmp_path / "clip.mp4", 50) as video:
        for index in range(20):
            video.write(np.full((32, 32), 10 * index, np.uint8), index / 50)
    return tmp_path / "clip.mp4"


def test_a_clip_is_never_ahead_of_the_clock(clip):
    with LiveFeed(clip, Reading(), print) as feed:
        started_s = time.perf_counter()
        for picture in pictures_of(feed):
            assert picture.time_s <= time.perf_counter() - started_s + 0.02
    assert picture.index == 19


def test_a_slow_consumer_gets_the_newest_picture(clip):
    with LiveFeed(clip, Reading(), print) as feed:
        pictures = pictures_of(feed)
        next(pictures)
        feed._thread.join()
        assert [picture.index for picture in pictures] in ([19], [])


class NetworkCamera(BaseHTTPRequestHandler):
    """Motion JPEG, which has no timestamps. Each connection is brighter, and lasts 40 pictures."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        jpeg = cv2.imencode(".jpg", np.full((32, 32), next(self.server.levels), np.uint8))[1]
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
        with contextlib.suppress(ConnectionError):
            for _ in range(40):
                self.wfile.write(head.encode() + jpeg.tobytes() + b"\r\n")
                time.sleep(0.01)
            if self.server.stalls:
                self.rfile.read()

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("stalls", [False, True])
def test_a_stream_that_drops_or_stalls_is_opened_again(monkeypatch, stalls):
    monkeypatch.setattr(sources, "STALL_S", 0.7)
    said, seen = [], []
    with HTTPServer(("127.0.0.1", 0), NetworkCamera) as server:
        server.levels, server.stalls = itertools.count(50, 50), stalls
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        url = f"http://me:secret@127.0.0.1:{server.server_port}/video?key=secret"
        with LiveFeed(url, Reading(), said.append) as feed:
            for picture in pictures_of(feed):
                seen.append(picture)
                if picture.grey.mean() > 75:
                    break
        server.shutdown()
    assert seen[-1].grey.mean() > 75
    assert (np.diff([(picture.index, picture.time_s) for picture in seen], axis=0) > 0).all()
    assert seen[-1].time_s - seen[-2].time_s >= 0.5
    assert "trying again" in said[0] and "back" in said[1] and "secret" not in str(said)
