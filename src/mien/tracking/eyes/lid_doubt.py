"""When the iris network is asked about a lid model, and whether its answer is better."""

import math

from mien.tracking.eyes.sighting import EyeState, Sighting

# Closures, where 0 is the eye as the model first saw it.
MOVED, CLOSED = 0.15, 0.55
_WIDER_THAN_MODEL, _LOWERED = -0.25, 0.22
# Matches of a lid model.
_FITTING_MATCH, _UNCHANGED_MATCH = 0.8, 0.95
# The network is asked when a doubt has lasted this long; then less and less often.
_MISFIT_S, _UNSURE_MODEL_S, _CLOSURE_S, _LASTING_S = 0.08, 0.25, 0.6, 1.3
_BACKING_OFF, _MOST_PATIENCE_S, _CALMING = 3, 2.0, 0.3
_EAGERNESS = 8  # a changing eye that may be shut gets so much less patience
_PROVEN_S = 0.5
# The share of the relaxed gap that the network must see, to overrule a model that cannot be right
# and one that only reads a lowered lid.
_OPEN_GAP, _SURELY_OPEN_GAP = 0.8, 0.9


class LidDoubt:
    """Times how long one eye's model has been doubtful."""

    def __init__(self) -> None:
        self._doubt_s, self._patience_s = math.inf, _MISFIT_S
        self._served_s = 0.0  # how long the present model has read an open eye without doubt

    def note_new_model(self, stay_alert: bool) -> None:
        """`stay_alert` if the eye seems to be on its way to open."""
        self._served_s = 0.0
        if stay_alert:
            self._patience_s = _MISFIT_S

    def about_open_model(self, closure: float, match: float, fits: bool, elapsed_s: float) -> bool:
        """Whether to ask the network now about the model of an open eye."""
        if not fits or self._doubt_s == math.inf:  # a new doubt has never asked
            wait_s = 0.0
        elif closure < _WIDER_THAN_MODEL:
            # A model that has served well is not given up for a glance upward.
            wait_s = _LASTING_S if self._served_s > _PROVEN_S else 0.0
        elif closure > CLOSED:
            wait_s = _CLOSURE_S
        elif closure > _LOWERED and match < _FITTING_MATCH:
            wait_s = _LASTING_S
        else:
            self._doubt_s, self._served_s = 0.0, self._served_s + elapsed_s
            if self._patience_s > _MISFIT_S:
                self._patience_s -= _CALMING * elapsed_s
            return False
        return self._has_lasted(max(wait_s, self._patience_s), elapsed_s)

    def about_unsure_model(self, closure: float, match: float, elapsed_s: float) -> bool:
        """The same for the model of an eye that may be shut: any change may be its opening."""
        if match < _UNCHANGED_MATCH or abs(closure) > MOVED:
            return self._has_lasted(min(self._patience_s / _EAGERNESS, _UNSURE_MODEL_S), elapsed_s)
        return self._has_lasted(max(self._patience_s, _UNSURE_MODEL_S), elapsed_s)

    def overrules(self, sighting: Sighting, relaxed_mm: float, closure: float, fits: bool) -> bool:
        """Whether a sighting should replace the model of an open eye."""
        plausible = fits and _LOWERED < closure <= CLOSED
        least_mm = (_SURELY_OPEN_GAP if plausible else _OPEN_GAP) * relaxed_mm
        # A look to the side makes a poor model, so it is taken only as a last resort.
        well_aimed = sighting.looks_ahead or self._patience_s >= _MOST_PATIENCE_S
        return sighting.state is EyeState.OPEN and sighting.gap_mm >= least_mm and well_aimed

    def _has_lasted(self, wait_s: float, elapsed_s: float) -> bool:
        self._doubt_s += elapsed_s
        if self._doubt_s < wait_s:
            return False
        self._doubt_s = 0.0
        self._patience_s = min(_BACKING_OFF * self._patience_s, _MOST_PATIENCE_S)
        return True
