"""The gap between one person's lids when the eye is open and relaxed."""

_AVERAGE_MM = 9.0
_OPEN_SHARE = 0.75  # narrower than this is a closure, and teaches nothing
# The estimate moves at this speed at first, and ever more slowly as more has been seen.
_START_MM_PER_S, _SETTLING_S, _LEAST_MM_PER_S = 2.0, 0.5, 0.02
# Once settled it may sink this far and no further, so that growing drowsiness stays visible.
_SETTLED_S, _MOST_SINKING = 5.0, 0.07


class RelaxedGap:
    """A running median over the frames on which the eye is open."""

    def __init__(self) -> None:
        self.mm = _AVERAGE_MM
        self._observed_s = 0.0
        self._least_mm = 0.0

    def suggest(self, gap_mm: float) -> None:
        """Take the network's word for an open eye, if little has been seen or it is wider."""
        if self._observed_s == 0 or (self._observed_s < _SETTLING_S and gap_mm > self.mm):
            self.mm = gap_mm

    def observe(self, gap_mm: float, elapsed_s: float) -> None:
        """Learn from the gap on one frame."""
        if gap_mm < _OPEN_SHARE * self.mm:
            return
        elapsed_s = min(elapsed_s, _SETTLING_S)
        self._observed_s += elapsed_s
        speed = _START_MM_PER_S * _SETTLING_S / (_SETTLING_S + self._observed_s)
        step = elapsed_s * max(speed, _LEAST_MM_PER_S)
        self.mm = max(min(max(gap_mm, self.mm - step), self.mm + step), self._least_mm)
        if not self._least_mm and self._observed_s > _SETTLED_S:
            self._least_mm = (1 - _MOST_SINKING) * self.mm
