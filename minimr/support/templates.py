"""Pages and panels, from the files in a package's `templates` folder."""

from functools import cache
from typing import Any


def render(package: str, template: str, **values: Any) -> str:
    """The filled template. Every value is escaped, so that users' text stays text."""
    return str(_environment(package).get_template(template).render(**values))


@cache
def _environment(package: str) -> Any:
    import jinja2  # only now, so that `import minimr` needs nothing but the standard library

    loader = jinja2.PackageLoader(package)
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
