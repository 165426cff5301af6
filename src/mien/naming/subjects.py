"""Joins the tracks of one person into a subject, with no gallery.

Each subject is an entry of the weight equations (Chugan et al., Eq. 3), learnt as it is seen.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mien.arrays import Floats
from mien.recognition.models.background import same_face_bar, unit
from mien.recognition.models.weights import open_inverse
from mien.recognition.threads import one_thread
from mien.tracking.tracks.track import State, Track

_FIRST_WAIT_S = 0.25  # a track is weighed at once, then after this, then whenever its age doubles
_MOST_ENTRIES = 8  # only the likeliest subjects are weighed: the rest would get about 0


class Subjects:
    """Numbers people from 0. When two prove to be one, the lower number is kept."""

    def __init__(self) -> None:
        self.of_track: dict[int, int] = {}
        self._tracks_of: dict[int, set[int]] = {}
        self._together: dict[int, set[int]] = defaultdict(set)
        """For each track, those that were in view with it."""
        self._names: dict[int, str] = {}
        """By track."""
        self._sums: dict[int, Floats] = {}
        """For each subject, the mean descriptors of its ended tracks, added up."""
        self._due_s: dict[Track, float] = {}
        """For each track that is not yet in `_sums`, when to weigh it next."""
        self._in_view: Sequence[Track] = []
        self._next_number = 0

    def update(self, tracks: Sequence[Track], time_s: float) -> None:
        """Take the tracks that are followed on a frame."""
        unused = self._next_number
        if tracks != self._in_view:
            self._in_view = tracks
            self._meet(tracks)
        for track in tracks:
            is_newly_named = track.person and track.person != self._names.get(track.number)
            if time_s >= self._due_s[track] or is_newly_named:
                if track.person:
                    self._names[track.number] = track.person
                self._due_s[track] = time_s + max(time_s - track.first_s, _FIRST_WAIT_S)
                self._join(self.of_track[track.number])
        while self._next_number > unused and self._next_number - 1 not in self._tracks_of:
            self._next_number -= 1  # merged before anyone saw it

    def _meet(self, tracks: Sequence[Track]) -> None:
        """Give new tracks subjects of their own, and part those that are seen together."""
        taken = set()
        for track in tracks:
            number = track.number
            self._together[number] |= {other.number for other in tracks if other is not track}
            if (subject := self.of_track.get(number)) is None or subject in taken:
                if subject is not None:
                    self._tracks_of[subject].remove(number)
                self.of_track[number] = subject = self._next_number
                self._tracks_of[subject], self._due_s[track] = {number}, -math.inf
                self._next_number += 1
            taken.add(subject)
        if len(self._tracks_of) > 1:  # a lone track need never be described
            for track in [track for track in self._due_s if track.state is State.ENDED]:
                self._add(self.of_track[track.number], track.history.centre())
                del self._due_s[track]

    def _join(self, subject: int) -> None:
        """Merge a subject with another, if the name or the weights say that they are one."""
        own, names = self._tracks_of[subject], self._names_of(subject)
        barred = {subject} | {self.of_track[t] for track in own for t in self._together[track]}
        others = [other for other in self._tracks_of if other not in barred]
        if names:
            if namesakes := [other for other in others if self._names_of(other) == names]:
                self._merge(subject, namesakes[0])
                return
            others = [other for other in others if not self._names_of(other)]
        if not others:
            return
        with one_thread():
            own_centre, centres = self._centre(subject), np.array(list(map(self._centre, others)))
            s, entries = unit(own_centre), unit(centres)
            likeliest = np.argsort(-(entries @ s))[:_MOST_ENTRIES]
            weights = open_inverse(entries[likeliest], np.ones(len(likeliest), np.int32)) @ s
        best = int(likeliest[weights.argmax()])  # Eq. 4
        steadiness = np.square([own_centre, centres[best]]).sum(1).tolist()
        if weights.max() > same_face_bar(*steadiness):
            self._merge(subject, others[best])

    def _merge(self, one: int, other: int) -> None:
        kept, gone = sorted((one, other))
        self.of_track |= dict.fromkeys(self._tracks_of[gone], kept)
        self._tracks_of[kept] |= self._tracks_of.pop(gone)
        if gone in self._sums:
            self._add(kept, self._sums.pop(gone))

    def _add(self, subject: int, descriptor: Floats) -> None:
        self._sums[subject] = self._sums.get(subject, 0) + descriptor

    def _centre(self, subject: int) -> Floats:
        parts = [t.history.centre() for t in self._due_s if self.of_track[t.number] == subject]
        total = np.sum(parts, axis=0) + self._sums.get(subject, 0)
        return np.asarray(total / len(self._tracks_of[subject]), np.float32)

    def _names_of(self, subject: int) -> set[str]:
        return {self._names[track] for track in self._tracks_of[subject] if track in self._names}
