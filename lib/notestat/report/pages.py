"""Filling the templates. Everything is escaped, so a user's words stay text."""

import html
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from notestat.attrition import Exclusion
from notestat.report import copies, reading, text


def render(template: str, **facts: Any) -> str:
    return _environment().get_template(template).render(**facts)


def framed(page: str) -> str:
    """The page as an inline frame."""
    style = "width: 100%; height: 760px; border: 0; background: white"
    attributes = f'title="notestat report" sandbox="allow-scripts" style="{style}"'
    return f'<iframe {attributes} srcdoc="{html.escape(page)}"></iframe>'


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("notestat.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,  # but no trim_blocks, which would join the sentences on either side of a tag
    )
    environment.filters |= {
        "n": "{:,}".format,
        "number": text.number,
        "p": text.p_value,
        "ci": text.with_interval,
        "exclusion": lambda reason: Exclusion(reason).label,
        "column_list": text.column_list,
    }
    environment.globals |= {
        "group_name": text.group_name,
        "copy_words": copies,
        "reading_methods": reading.reading_methods,
    }
    return environment
