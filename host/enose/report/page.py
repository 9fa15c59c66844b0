"""Self-contained HTML pages, from the templates."""

from typing import Any

import jinja2

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("enose.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["percent"] = lambda share: f"{share:.1%}"


def render(template: str, **context: Any) -> str:
    return _templates.get_template(template).render(**context)
