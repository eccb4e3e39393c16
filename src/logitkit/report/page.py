"""What every page is made with: templates that escape users' text, and embedded figures.

A page's template lies in `templates/`, extends `page.html` and fills its blocks `title`,
`subtitle` and `content`. `parts.html` has the macros that pages share.
"""

import base64
import hashlib
import math
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from logitkit.report.escaping import legible
from logitkit.tables.table import count_of


def render(template: str, **context: Any) -> str:
    return legible(_environment().get_template(template).render(context))


def number(value: float | None, form: str = ".4f") -> str:
    """A formatted number with a true minus sign, or a dash if it is undefined."""
    if value is None or math.isnan(value):
        return "–"
    return format(value, form).replace("inf", "∞").replace("-", "−")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, count_of=count_of)
    style, script = (
        (files(__package__) / "templates" / name).read_text("utf-8")
        for name in ("page.css", "page.js")
    )
    # The page tells the browser to run this one script and no other.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(style=Markup(style), script=Markup(script), script_digest=digest)
    return environment
