"""`mien live`"""

import re
import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from mien.cli import console
from mien.cli import options as shared

_ADDRESS = "HOST:PORT"
_STOPS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # each system has some of them


def live(
    source: Annotated[
        str, Argument(metavar="[SOURCE]", help="A camera's number, a stream's URL, or a clip.")
    ] = "0",
    preview: Annotated[
        bool, Option("--preview", help="Serve a page to watch. The default with no other output.")
    ] = False,
    port: shared.Port = 0,
    opentrack: Annotated[
        bool, Option("--opentrack", help="Send the pose to opentrack on this computer.")
    ] = False,
    opentrack_to: Annotated[
        str | None, Option(metavar=_ADDRESS, help="Send it to another host, port, or both.")
    ] = None,
    vmc: Annotated[
        bool, Option("--vmc", help="Send head and face to a VMC receiver on this computer.")
    ] = False,
    vmc_to: Annotated[
        str | None, Option(metavar=_ADDRESS, help="Send them to another host, port, or both.")
    ] = None,
    arkit: Annotated[
        bool, Option("--arkit", help="Send ARKit's blend shapes by VMC, in place of VRM's.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Record the tables here.")
    ] = None,
    report: shared.Report = False,
    formats: shared.Formats = None,
    faces: shared.Faces = 1,
    gallery: shared.NamingGallery = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="Ask the camera for this size. [default: 1280x720]")
    ] = None,
    fps: Annotated[
        float | None, Option(metavar="RATE", help="Ask the camera for this rate. [default: 60]")
    ] = None,
    mirrored: shared.Mirrored = False,
    fov: shared.Fov = None,
    eye_distance_mm: shared.EyeDistance = None,
    mesh: shared.Mesh = None,
) -> None:
    """Track a camera, a stream or a clip as it plays. Ctrl-C stops it."""
    from mien.jobs.live import LiveOptions, LiveSession
    from mien.jobs.options import TrackOptions
    from mien.media.clip import Reading
    from mien.output.senders.sender import Receivers
    from mien.settings import Method, Optics

    if (size or fps) and not source.isdecimal():
        raise BadParameter("--size and --fps choose a camera's mode, and this is no camera")
    with console.as_usage_error():
        tracking = TrackOptions(
            faces=faces,
            gallery=gallery,
            optics=Optics(fov_deg=fov, eye_distance_mm=eye_distance_mm),
            method=Method(mesh=mesh),
            reading=Reading(fps, mirrored=mirrored, size=_parse_size(size)),
            formats=tuple(formats or ()),
            report=report,
        )
    receivers = Receivers(
        opentrack_to or ("" if opentrack else None), vmc_to or ("" if vmc or arkit else None), arkit
    )
    output = output or (shared.RESULTS if report or formats else None)
    preview = preview or port > 0 or (receivers == Receivers() and not output)
    options = LiveOptions(tracking, receivers, port if preview else None, output)

    if output:
        console.complete_recordings(output)
    console.announce_compiling()
    with LiveSession(
        int(source) if source.isdecimal() else source, options, console.say
    ) as session:
        for name in filter(lambda name: hasattr(signal, name), _STOPS):
            signal.signal(getattr(signal, name), lambda *_: session.stop())
        console.say("Tracking. Press Ctrl-C to stop.")
        outcome = session.run()
    console.report_outcome(outcome)
    if outcome.error:
        raise Exit(1)


def _parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"(\d+)[xX](\d+)", text)):
        raise BadParameter(f"the size must be like 1280x720, not {text!r}")
    return int(sides[1]), int(sides[2])
