"""Times `mien live` from a frame entering a loopback H.264 stream to its VMC datagram arriving.

uv run benchmarks/live.py
"""

import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import av
import numpy as np
from pythonosc.osc_packet import OscPacket

from mien.jobs.demo import script
from mien.synthesis import Studio

CASES = ((640, 480, 30), (1280, 720, 60), (640, 480, 240))
DURATION_S = 6
SETTLING_S = 1  # while the decoder probes the stream


def film(path: Path, width: int, height: int, fps: int) -> None:
    """As a camera would encode it: with no frame that waits for a later one."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "libx264", fps, {"preset": "ultrafast", "tune": "zerolatency"}
        )
        stream.cctx.width, stream.cctx.height = width, height
        for shot in Studio(width, height).film(script, DURATION_S, fps):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(shot.image, "rgb24")))
        container.mux(stream.encode(None))


def broadcast(path: Path, server: socket.socket, fps: int, sent_s: list[float]) -> None:
    connection, _ = server.accept()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with (
        connection,
        connection.makefile("wb", buffering=0) as wire,
        av.open(str(path)) as source,
        av.open(wire, "w", "flv", {"flush_packets": "1"}) as sink,
    ):
        stream = sink.add_stream_from_template(source.streams.video[0])
        start_s = time.perf_counter()
        for index, packet in enumerate(packet for packet in source.demux() if packet.size):
            time.sleep(max(0, start_s + index / fps - time.perf_counter()))
            packet.stream = stream
            sent_s.append(time.perf_counter())
            sink.mux(packet)


def delays_ms(path: Path, fps: int) -> dict[int, float]:
    """By frame, for those in which a face was sent."""
    sent_s: list[float] = []
    arrivals = []
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(type=socket.SOCK_DGRAM) as receiver,
    ):
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(90)
        url, address = f"tcp://127.0.0.1:{server.getsockname()[1]}", f":{receiver.getsockname()[1]}"
        command = [Path(sys.executable).with_name("mien"), "live", url, "--vmc-to", address]
        camera = threading.Thread(target=broadcast, args=(path, server, fps, sent_s), daemon=True)
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as live:
            camera.start()
            try:
                while camera.is_alive():
                    arrivals.append((receiver.recv(4096), time.perf_counter()))
            finally:
                live.send_signal(signal.SIGINT)
    delays = {}
    for datagram, arrived_s in arrivals:
        status, clock, *_ = (timed.message.params for timed in OscPacket(datagram).messages)
        if status[-1] and clock[0] >= SETTLING_S:
            index = round(clock[0] * fps)
            delays[index] = 1000 * (arrived_s - sent_s[index])
    return delays


def main() -> None:
    print("| stream | frames sent on | median delay | slowest 1% | median in the last second |")
    print("| --- | --- | --- | --- | --- |")
    for width, height, fps in CASES:
        with tempfile.TemporaryDirectory() as folder:
            film(Path(folder, "camera.mp4"), width, height, fps)
            delays = list(delays_ms(Path(folder, "camera.mp4"), fps).values())
        share = len(delays) / ((DURATION_S - SETTLING_S) * fps)
        figures = (*np.percentile(delays, [50, 99]), np.median(delays[-fps:]))
        cells = " | ".join(f"{figure:.1f} ms" for figure in figures)
        print(f"| {width}x{height}, {fps} fps | {share:.0%} | {cells} |")


if __name__ == "__main__":
    main()
