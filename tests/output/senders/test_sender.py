import math
import struct

import pytest
from footage import face, shapes
from pythonosc.osc_packet import OscPacket

from mien.errors import InputError
from mien.output.senders.centre import Centre
from mien.output.senders.sender import Receivers, Sender
from mien.synthesis import Pose


@pytest.fixture
def exchange(studio, receiver):
    """Sends a resting face and then each of `faces`, and gives the last datagram."""

    def send(protocol, *faces, arkit=False):
        centre, address = Centre(), f":{receiver.getsockname()[1]}"
        with Sender(Receivers(**{protocol: address}, arkit=arkit), print) as sender:
            for seen in (studio.truth(Pose()), *faces):
                sender.send(1.5, seen, seen and centre.relative(seen))
                datagram = receiver.recv(4096)
        return datagram

    return send


def vmc_messages(datagram):
    return [(m.message.address, *m.message.params) for m in OscPacket(datagram).messages]


def blends(datagram):
    return {m[1]: m[2] for m in vmc_messages(datagram) if m[0] == "/VMC/Ext/Blend/Val"}


@pytest.mark.parametrize(
    ("pose", "expected"),
    [
        (Pose(x_mm=50), (5, 0, 0, 0, 0, 0)),  # to the subject's left
        (Pose(y_mm=-50), (0, 5, 0, 0, 0, 0)),  # up
        (Pose(z_mm=550), (0, 0, 5, 0, 0, 0)),  # back
        (Pose(yaw_deg=20), (0, 0, 0, 20, 0, 0)),  # turned to their right
        (Pose(pitch_deg=-20), (0, 0, 0, 0, 20, 0)),  # looking up
        (Pose(roll_deg=20), (0, 0, 0, 0, 0, 20)),  # toward their left shoulder
    ],
)
def test_opentrack_axes(studio, exchange, pose, expected):
    datagram = exchange("opentrack", studio.truth(pose))
    assert struct.unpack("<6d", datagram) == pytest.approx(expected, abs=1e-4)


def test_opentrack_turns_before_it_nods(studio, exchange):
    *_, yaw, pitch, _ = struct.unpack("<6d", exchange("opentrack", studio.truth(Pose(30, 60))))
    assert pitch == pytest.approx(-math.degrees(math.asin(0.25)), abs=1e-3)
    assert yaw == pytest.approx(math.degrees(math.atan(2)), abs=1e-3)


# In Unity, a positive turn about x looks down, about y to the right, and about z leans left.
@pytest.mark.parametrize("axis", range(3))
def test_vmc_head_bone(studio, exchange, axis):
    pose = Pose(*[40 * (n == axis) for n in range(3)])
    ok, time, bone, *_, last = vmc_messages(exchange("vmc", studio.truth(pose)))
    assert (ok, time, last) == (
        ("/VMC/Ext/OK", 1, 3, 0, 1),
        ("/VMC/Ext/T", 1.5),
        ("/VMC/Ext/Blend/Apply",),
    )
    assert bone[:2] == ("/VMC/Ext/Bone/Pos", "Head")
    assert all(isinstance(value, float) for value in bone[2:])
    half = math.radians(20)
    expected = [*[math.sin(half) * (n == axis) for n in range(3)], math.cos(half)]
    assert bone[5:] == pytest.approx(expected, abs=1e-5)


def moved(datagram):
    return {name: pytest.approx(value) for name, value in blends(datagram).items() if value}


def test_vmc_blend_shapes(exchange):
    acted = shapes(eyeBlinkLeft=1, jawOpen=0.5, mouthSmileRight=0.25, eyeLookOutLeft=0.5)
    seen = face(1.1, None, jaw_open=0.5, smile=-0.25, shapes=acted)
    assert moved(exchange("vmc", seen)) == {"Blink_L": 1, "A": 0.5, "LookLeft": 0.5}
    arkit = exchange("vmc", seen, arkit=True)
    assert len(blends(arkit)) == 52
    assert moved(arkit) == {
        "EyeBlinkLeft": 1,
        "JawOpen": 0.5,
        "MouthSmileRight": 0.25,
        "EyeLookOutLeft": 0.5,
    }


@pytest.mark.parametrize(
    ("vowel", "jaw_open", "lip_stretch", "pucker"),
    [("A", 1, 0, 0), ("I", 0, 1, 0), ("U", 0, 0, 1), ("E", 1, 1, 0), ("O", 1, 0, 1)],
)
def test_vrm_vowels(exchange, vowel, jaw_open, lip_stretch, pucker):
    said = face(jaw_open=jaw_open, lip_stretch=lip_stretch, shapes=shapes(mouthPucker=pucker))
    assert moved(exchange("vmc", said)) == {vowel: 1}


def test_vmc_eye_bones_turn_as_the_head_does(exchange):
    looking = face(
        pitch_deg=12.0, yaw_deg=-20.0, roll_deg=0.0, eye_pitch_deg=12.0, eye_yaw_deg=-20.0
    )
    bones = {m[1]: m[5:] for m in vmc_messages(exchange("vmc", looking)) if "Bone" in m[0]}
    assert bones["LeftEye"] == bones["RightEye"] == pytest.approx(bones["Head"])


def test_an_expression_is_a_trigger_and_a_lost_face_lets_go(studio, exchange):
    angry = studio.truth(Pose(lid_left=1))._replace(expression="怒り")
    assert blends(exchange("vmc", angry))["怒り"] == 1
    lost = exchange("vmc", angry, None)
    assert vmc_messages(lost)[0] == ("/VMC/Ext/OK", 1, 3, 0, 0)
    assert blends(lost)["怒り"] == blends(lost)["Blink_L"] == 0


def test_recentring_makes_the_next_pose_the_rest(studio):
    centre = Centre()
    centre.relative(studio.truth(Pose()))
    centre.reset()
    rest = centre.relative(studio.truth(Pose(yaw_deg=90, x_mm=80)))
    assert rest.rotation.trace() == pytest.approx(3)
    forward = centre.relative(studio.truth(Pose(yaw_deg=90, x_mm=50)))
    assert forward.position_mm == pytest.approx([0, 0, -30], abs=1e-4)


def test_addresses():
    said = []
    with Sender(Receivers("", "localhost"), said.append):
        assert [line.split(" to ")[1] for line in said] == [
            "127.0.0.1 port 4242",
            "localhost port 39539",
        ]
    for address in (":99999", "localhost:x", "udp://localhost", "4242"):
        with pytest.raises(InputError, match="HOST:PORT"):
            Sender(Receivers(address), print)
