"""The templates, style and scripts of the report and the live preview."""

from functools import cache

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs


@cache
def template(name: str) -> jinja2.Template:
    """A template of this folder. Whatever it is given is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.globals["plotly"] = lambda: Markup(get_plotlyjs())
    return environment.get_template(name)
