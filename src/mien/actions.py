"""The facial actions of the head model (Orozco et al., Eq. 8), each declared once."""

from typing import NamedTuple

from mien.regions import Region


class Priors(NamedTuple):
    """Standard deviations and limits, in units of the full action."""

    step: float
    """How far it moves in a thirtieth of a second."""
    above_rest: float
    below_rest: float
    """How far it is from rest. This weak pull keeps it from explaining other things away."""
    in_photo: float
    """The same in a fit to landmarks, where the person's own shape competes with it."""
    least_at_start: float
    """On the first frame, less than this is more likely the person's own shape."""
    network_error: float
    """How far a fit to the landmark network may differ from a model that is right."""


class Action(NamedTuple):
    """`name` is a field of `Face`, and a unit of the mesh."""

    name: str
    region: Region
    priors: Priors
    candide_unit: int
    """Candide-3's animation unit vector. It is reversed and scaled to fit ours."""
    shapes: tuple[tuple[str, float], ...]
    """The column is this weighted sum of blend shapes. A name without a side is both's mean."""
    is_signed: bool = False
    """Whether it is reported below rest too."""


ACTIONS = (
    Action(
        "jaw_open",
        Region.MOUTH,
        Priors(0.2, 0.4, 0.1, in_photo=0.3, least_at_start=0.08, network_error=0.25),
        candide_unit=11,
        shapes=(("jawOpen", 1),),
    ),
    Action(
        "lip_raise",
        Region.MOUTH,
        Priors(0.12, 0.25, 0.08, in_photo=0.1, least_at_start=0.3, network_error=0.7),
        candide_unit=0,
        shapes=(("mouthUpperUp", 1),),
    ),
    Action(
        "lip_stretch",
        Region.MOUTH,
        Priors(0.12, 0.25, 0.2, in_photo=0.1, least_at_start=0.3, network_error=0.7),
        candide_unit=2,
        shapes=(("mouthStretch", 1),),
    ),
    Action(
        "smile",
        Region.MOUTH,
        Priors(0.12, 0.35, 0.3, in_photo=0.3, least_at_start=0.25, network_error=0.6),
        candide_unit=14,
        shapes=(("mouthSmile", 1), ("mouthFrown", -1)),
        is_signed=True,
    ),
    Action(
        "brow_raise",
        Region.BROWS,
        Priors(0.12, 0.35, 0.1, in_photo=0.1, least_at_start=0.4, network_error=0.7),
        candide_unit=5,
        shapes=(("browInnerUp", 0.5), ("browOuterUp", 0.5)),
    ),
    Action(
        "brow_lower",
        Region.BROWS,
        Priors(0.12, 0.3, 0.08, in_photo=0.1, least_at_start=0.4, network_error=0.7),
        candide_unit=3,
        shapes=(("browDown", 1),),
    ),
)
ACTION_NAMES = tuple(action.name for action in ACTIONS)


def priors_of_all(name: str) -> tuple[float, ...]:
    """One field of `Priors`, for each action."""
    return tuple(getattr(action.priors, name) for action in ACTIONS)
