"""The report as GitHub-flavoured Markdown, in which text from episodes makes no markup, link or mention."""

import re
from collections.abc import Iterable, Sequence

from rbank.cli.views.report.glyphs import draw, sparklines
from rbank.cli.views.report.headline import headline, scope
from rbank.cli.views.report.parts import COMMAND, Cell, Chart, Table
from rbank.cli.views.report.sections import sections
from rbank.reflect.findings import Report
from rbank.text.plain import one_line

CHART_WIDTH = 11
# An underscore inside a word is no emphasis, and tool names are full of them.
MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\u200d"})


def to_markdown(report: Report) -> str:
    overview = [*headline(report), *sparklines(report)]
    insights = []
    if report.insights:
        lines = (
            f"{number}. **{'Critical' if each.severity == 'critical' else each.type.capitalize()}:** "
            f"{_text(each.message)}\n    - Next: {_text(each.next_step)}"
            for number, each in enumerate(report.insights, 1)
        )
        insights = ["### Insights", "\n".join(lines)]
    return document(f"Report on {report.source}", scope(report), overview, sections(report), insights)


def document(
    title: str, lead: str, overview: Iterable[Sequence[Cell]], tables: list[Table], middle: Sequence[str] = ()
) -> str:
    """`middle` is Markdown already, and goes before the tables."""
    blocks = [f"## {_text(title)}", _text(lead), _table(["Overview", ">", ""], overview), *middle]
    for section in tables:
        notes = "\n".join(f"- {_line(note)}" for note in section.caption.split("\n") if note)
        blocks += [f"### {section.title}", _table(section.columns, section.rows), notes]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    lines = [
        [_text(column.lstrip(">=")) for column in columns],
        ["---:" if column.startswith(">") else "---" for column in columns],
        *([_cell(cell) for cell in row] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(cell: Cell) -> str:
    if isinstance(cell, Chart):
        return f"`{draw(cell, CHART_WIDTH)}`"
    text = cell if isinstance(cell, str) else cell.text
    return "<br>".join(map(_text, text.split("\n")))


def _line(text: str) -> str:
    """Text that starts a line, where it could also open a heading or a list."""
    return re.sub(r"^(\d*)([#+=.)-])", r"\1\\\2", _text(text))


def _text(text: str) -> str:
    parts = []
    # Splitting gives plain text and commands by turns.
    for at, part in enumerate(COMMAND.split(one_line(text))):
        if at % 2:
            parts.append(f"`{part}`")
        else:
            parts.append(MARKUP.sub(r"\\\g<0>", part).translate(ENTITIES))
    return "".join(parts)
