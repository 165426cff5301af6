"""ELAN's annotation format (EAF 3.0): for each person, a tier per eye and per kind of episode."""

import mimetypes
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, parse, tostring

from mien.analysis.episodes import EPISODE_KINDS
from mien.analysis.events import EYES
from mien.analysis.findings import Findings, subject_of
from mien.analysis.summary import SubjectSummary
from mien.output.summary import Summary

_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_EYE_TIERS = [f"{eye} eye" for eye in EYES]
_TIER_TYPES = dict.fromkeys(_EYE_TIERS, "eyelid") | dict.fromkeys(EPISODE_KINDS, "episode")
_NOT_IN_XML = re.compile(r"[\x00-\x1f]")

Annotation = tuple[int, int, str]


def encode_elan(findings: Findings, summary: Summary, media: str | None, made: datetime) -> str:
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
    if summary.corrections:
        SubElement(header, "PROPERTY", NAME="corrections").text = str(summary.corrections)
    slots = SubElement(root, "TIME_ORDER")
    for (who, what), annotations in _tiers(findings, summary.subjects).items():
        names = {"TIER_ID": f"{who} {what}", "PARTICIPANT": who}
        tier = SubElement(root, "TIER", names, LINGUISTIC_TYPE_REF=_TIER_TYPES[what])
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
    for name in dict.fromkeys(_TIER_TYPES.values()):
        SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=name, TIME_ALIGNABLE="true")
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode") + "\n"


def media_of(path: Path) -> str | None:
    """The link to the clip in a file that `encode_elan` wrote."""
    link = parse(path).find("HEADER/MEDIA_DESCRIPTOR")
    return None if link is None else link.attrib["RELATIVE_MEDIA_URL"].removeprefix("./")


def _tiers(
    findings: Findings, subjects: Iterable[SubjectSummary]
) -> dict[tuple[str, str], list[Annotation]]:
    names = {s.subject: _NOT_IN_XML.sub(" ", s.person or f"subject {s.subject}") for s in subjects}
    tiers: dict[tuple[str, str], list[Annotation]] = {
        (who, what): [] for who in names.values() for what in _TIER_TYPES
    }
    for event in findings.events:
        parts = zip(_EYE_TIERS, (event.left, event.right), strict=True)
        spans_s = {
            what: (part.onset_s, part.duration_s)
            for what, part in parts
            if part and part.onset_s is not None and part.duration_s is not None
        }
        # An event that the user added need not show in either curve.
        spans_s = spans_s or dict.fromkeys(_EYE_TIERS, (event.onset_s, event.duration_s))
        for what, span_s in spans_s.items():
            tiers[names[subject_of(event)], what].append(_annotation(*span_s, event.kind))
    for episode in findings.episodes:
        annotation = _annotation(episode.onset_s, episode.duration_s, episode.kind)
        tiers[names[subject_of(episode)], episode.kind].append(annotation)
    return tiers


def _annotation(onset_s: float, duration_s: float, kind: str) -> Annotation:
    return round(1000 * onset_s), round(1000 * (onset_s + duration_s)), kind
