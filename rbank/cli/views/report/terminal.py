"""The report in a terminal, or as plain lines in a pipe."""

import shutil

from rbank.cli.views.report.glyphs import draw, sparklines
from rbank.cli.views.report.headline import headline, scope
from rbank.cli.views.report.parts import EXAMPLE, QUIET, TONES, Cell, Chart, Table
from rbank.cli.views.report.sections import sections
from rbank.cli.views.terminal import Styled, is_terminal, print_table, print_text
from rbank.reflect.findings import Report

# From this many columns there is room for longer charts and an example in each row.
WIDE = 120


def print_report(report: Report) -> None:
    overview: list[list[Cell]] = [
        [label, Styled(figure, "bold"), remark] for label, figure, remark in headline(report)
    ]
    overview += [[label, "", f"{line}  {axis}"] for label, line, axis in sparklines(report)]
    print_table(["=", ">", ""], overview, title=f"Report on {report.source}", caption=scope(report))
    if report.insights:
        rows: list[list[Cell]] = []
        for insight in report.insights:
            word = "critical" if insight.severity == "critical" else insight.type
            rows += [
                [Styled(word, f"bold {TONES.get(word, '')}"), insight.message],
                ["", Styled(f"→ {insight.next_step}", QUIET)],
            ]
        print_text("\n")
        print_table(["=", ""], rows, title="Insights")
    print_sections(sections(report))


def print_sections(tables: list[Table]) -> None:
    wide = not is_terminal() or shutil.get_terminal_size().columns >= WIDE
    for section in tables:
        kept = len(section.columns)
        if section.columns[-1] == EXAMPLE and not wide:
            kept -= 1
        cells = [[_cell(cell, 21 if wide else 9) for cell in row[:kept]] for row in section.rows]
        print_text("\n")
        print_table(section.columns[:kept], cells, title=section.title, caption=section.caption)


def _cell(cell: Cell, width: int) -> str | Styled:
    return Styled(draw(cell, width), cell.style) if isinstance(cell, Chart) else cell
