import struct
import threading
from email import message_from_bytes
from itertools import islice, takewhile
from socketserver import StreamRequestHandler, TCPServer

from footage import card, cards, looks_like, write_clip

from mien.media.clip import Clip

MPEG_TS = 33  # RTP's payload type
PAYLOAD_BYTES = 7 * 188
SDP = f"v=0\r\ns=camera\r\nm=video 0 RTP/AVP {MPEG_TS}\r\na=control:video\r\n"


class BehindAFirewall(StreamRequestHandler):
    """An RTSP camera that agrees to any transport, but whose UDP packets never arrive."""

    def handle(self):
        transport = ""
        while request := self.rfile.readline().split():
            lines = takewhile(bytes.strip, iter(self.rfile.readline, b""))
            headers = message_from_bytes(b"".join(lines))
            transport = headers.get("Transport", transport)
            body = SDP if request[0] == b"DESCRIBE" else ""
            reply = {"CSeq": headers["CSeq"], "Session": 1, "Content-Length": len(body)}
            if request[0] == b"SETUP":
                reply["Transport"] = transport
            head = "".join(f"{name}: {value}\r\n" for name, value in reply.items())
            self.wfile.write(f"RTSP/1.0 200 OK\r\n{head}\r\n{body}".encode())
            if request[0] == b"PLAY":
                return self.play() if "TCP" in transport else None
        return None

    def play(self):
        data = self.server.clip
        for number, start in enumerate(range(0, len(data), PAYLOAD_BYTES)):
            packet = struct.pack(">BBHII", 0x80, MPEG_TS, number, 3000 * number, 1)
            packet += data[start : start + PAYLOAD_BYTES]
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


def test_rtsp_works_where_udp_is_blocked(tmp_path):
    with TCPServer(("127.0.0.1", 0), BehindAFirewall) as server:
        server.clip = write_clip(tmp_path / "a.ts", cards(60)).read_bytes()
        threading.Thread(target=server.handle_request, daemon=True).start()
        with Clip(f"rtsp://127.0.0.1:{server.server_address[1]}/eye") as clip:
            pictures = list(islice(clip, 10))
    assert [looks_like(picture.grey, card(picture.index)) for picture in pictures] == [True] * 10
