"""ELAN's annotation format (EAF 3.0), with a tier for each person and eye."""

import mimetypes
import re
from collections.abc import Iterable
from datetime import datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mien.analysis.events import EYES, Event
from mien.analysis.summary import SubjectSummary, subject_of

_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_TIER_TYPE = "eyelid"
_NOT_IN_XML = re.compile(r"[\x00-\x1f]")

Annotation = tuple[int, int, str]


def encode_elan(
    events: Iterable[Event], subjects: Iterable[SubjectSummary], media: str | None, made: datetime
) -> str:
    """`media` is the clip's path from the annotation file's folder, if ELAN can play it."""
    date = made.isoformat(timespec="seconds")
    root = Element(
        "ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="mien", DATE=date, FORMAT="3.0", VERSION="3.0"
    )
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if media:
        # ELAN takes these as plain paths, and would not decode `%20`.
        url = _NOT_IN_XML.sub(" ", media if media.startswith("../") else f"./{media}")
        kind = mimetypes.guess_type(media)[0] or "video/*"
        link = {"MEDIA_URL": f"file:{url}", "RELATIVE_MEDIA_URL": url, "MIME_TYPE": kind}
        SubElement(header, "MEDIA_DESCRIPTOR", link)
    slots = SubElement(root, "TIME_ORDER")
    for (who, eye), annotations in _tiers(events, subjects).items():
        names = {"TIER_ID": f"{who} {eye} eye", "PARTICIPANT": who}
        tier = SubElement(root, "TIER", names, LINGUISTIC_TYPE_REF=_TIER_TYPE)
        free_from_ms = 0
        for start_ms, end_ms, kind in sorted(annotations):
            start_ms = max(start_ms, free_from_ms)  # a tier's annotations may not overlap
            free_from_ms = max(end_ms, start_ms + 1)
            links = {"ANNOTATION_ID": f"a{len(slots) // 2 + 1}"}
            for side, time_ms in enumerate((start_ms, free_from_ms), 1):
                slot = links[f"TIME_SLOT_REF{side}"] = f"ts{len(slots) + 1}"
                SubElement(slots, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(time_ms))
            aligned = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", links)
            SubElement(aligned, "ANNOTATION_VALUE").text = kind
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_TIER_TYPE, TIME_ALIGNABLE="true")
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode") + "\n"


def _tiers(
    events: Iterable[Event], subjects: Iterable[SubjectSummary]
) -> dict[tuple[str, str], list[Annotation]]:
    names = {s.subject: _NOT_IN_XML.sub(" ", s.person or f"subject {s.subject}") for s in subjects}
    tiers: dict[tuple[str, str], list[Annotation]] = {
        (who, eye): [] for who in names.values() for eye in EYES
    }
    for event in events:
        for eye, part in zip(EYES, (event.left, event.right), strict=True):
            if part and part.onset_s is not None and part.duration_s is not None:
                start_ms, end_ms = (round(1000 * (part.onset_s + s)) for s in (0, part.duration_s))
                tiers[names[subject_of(event)], eye].append((start_ms, end_ms, event.kind))
    return tiers
