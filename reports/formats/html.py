"""One page that holds its styles, script and figures, and so works offline."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from targbench.reports.charts.svg import as_svg
from targbench.reports.document import Document


def as_html(document: Document) -> str:
    return _template().render(document=document, svg=as_svg)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("targbench.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("page.html")
