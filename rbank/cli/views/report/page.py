"""The report as one page that loads nothing and runs nothing."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rbank.cli.views.report.headline import headline, scope
from rbank.cli.views.report.parts import COMMAND, EXAMPLE, TONES, Chart, Table
from rbank.cli.views.report.sections import sections
from rbank.reflect.findings import Report


def to_html(report: Report) -> str:
    return page(f"Report on {report.source}", scope(report), headline(report), sections(report), report)


def page(
    title: str,
    lead: str,
    facts: list[tuple[str, str, str]],
    tables: list[Table],
    report: Report | None = None,
) -> str:
    """A `report` adds its insights and its timeline."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["chart"] = lambda cell: isinstance(cell, Chart)
    # Charts are placed in percentages, so that they fit any width and their text keeps its size.
    environment.filters["across"] = lambda share: f"{share:.2%}"
    return environment.get_template("page.html.j2").render(
        report=report,
        title=title,
        headline=facts,
        scope=lead,
        sections=tables,
        tones=TONES,
        example_column=EXAMPLE,
        split_commands=COMMAND.split,
    )
