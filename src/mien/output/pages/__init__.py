"""The templates, style and scripts of every page."""

from functools import cache

import cv2
import jinja2
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from mien.arrays import Pixels

LONGEST_DRAWN_STEP_S = 1.0  # a slow source still gives a curve, and a longer wait is a gap


@cache
def template(name: str) -> jinja2.Template:
    """A template of this folder. Whatever it is given is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {}  # keys keep their order
    environment.globals["plotly"] = _plotly
    return environment.get_template(name)


def data_block(kind: str, owner: int, data: object) -> Markup:
    """One line of a page, for `stored` in `scripts/curves.js`."""
    block = Markup('<script type="application/json" data-{}="{}">{}</script>\n')
    return block.format(kind, owner, htmlsafe_json_dumps(data))


def jpeg_of(rgb: Pixels) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()


def _plotly() -> Markup:
    from plotly.offline import get_plotlyjs  # a tenth of a second, and the index has no charts

    return Markup(get_plotlyjs())
