"""All that commands print. Data goes to standard output, messages to standard error, and text stays text.

Rich is imported only for a terminal: a pipe gets plain lines and does not wait for it.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, compress, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.errors import RbankError
from rbank.progress import Progress, silent
from rbank.system import jsonio
from rbank.text.plain import one_line, printable
from rbank.text.redact import redact

if TYPE_CHECKING:
    import rich.progress

# So many rows are written at once, since all of a large pool would take much memory.
AT_A_TIME = 500
NUMBER = r"[+-]?[\d.,]++[%×]?"
# A sign alone, or a number with any unit and interval, such as "+12 points (-3 to +27)".
FIGURE = rf"[+-]|{NUMBER}(?: [a-z]++)?(?: \({NUMBER} to {NUMBER}\))?"


class Styled(NamedTuple):
    """A table cell with a Rich style, such as "red" or "dim"."""

    text: str
    style: str


def outcome_cell(outcome: str) -> Styled:
    return Styled(outcome, {"success": "green", "failure": "red"}.get(outcome, "dim"))


def is_terminal() -> bool:
    return sys.stdout.isatty()


def say(message: str) -> None:
    """A message for the person, on standard error. It may quote their input, so it is redacted."""
    # There is nowhere to report that this failed, and the work must not stop for it.
    with suppress(OSError):
        print(printable(redact(message)), file=sys.stderr, flush=True)


def print_text(text: str) -> None:
    """Write exactly this text: a budget counts every character."""
    _write(printable(text))


def print_json(value: Any) -> None:
    """One line of JSON."""
    _write(_json_text(value) + "\n")


def print_json_list(values: Iterable[Any]) -> None:
    """As `print_json`, for a list that may be too long to hold as one text."""
    values = iter(values)
    _write("[")
    comma = ""
    while batch := list(islice(values, AT_A_TIME)):
        _write(comma + _json_text(batch)[1:-1])
        comma = ","
    _write("]\n")


def _json_text(value: Any) -> str:
    text = jsonio.dumps(value).decode()
    if text.isprintable():
        return text
    # JSON escapes only the ASCII controls; a terminal obeys others too.
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "", caption: str = ""
) -> None:
    """The one table renderer: Rich in a terminal, tab-separated lines in a pipe.

    A column whose name starts with ">" is aligned right, and one that starts with "=" is never wrapped.
    """
    if is_terminal():
        _print_rich_table(columns, [[_cell(value) for value in row] for row in rows], title, caption)
        return
    header = [name.lstrip(">=") for name in columns]
    body = ([value if isinstance(value, str) else _cell(value).text for value in row] for row in rows)
    lines = ("\t".join(map(_tsv_field, row)) for row in chain([[title], header], body, [[caption]]))
    while batch := list(islice(lines, AT_A_TIME)):
        _write("".join(f"{line}\n" for line in batch if line.strip()))


def _tsv_field(text: str) -> str:
    text = one_line(printable(text))
    # A spreadsheet would run it as a formula.
    if text.startswith(("=", "+", "-", "@")) and not re.fullmatch(FIGURE, text):
        return f"'{text}"
    # Only a quote that opens a field means anything to a reader of CSV.
    if text.startswith('"'):
        return '"' + text.replace('"', '""') + '"'
    return text


def _print_rich_table(columns: Sequence[str], cells: list[list[Styled]], title: str, caption: str) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    names = [name.lstrip(">=") for name in columns]
    # In a narrow terminal an empty column takes room from the rest.
    filled = [not cells or any(row[at].text for row in cells) for at in range(len(columns))]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(names))
    for column, name in compress(zip(columns, names, strict=True), filled):
        justify: Any = "right" if column.startswith(">") else "left"
        table.add_column(Text(printable(name)), justify=justify, overflow="fold", no_wrap=column != name)
    for row in cells:
        table.add_row(*(Text(printable(cell.text), cell.style) for cell in compress(row, filled)))
    console = Console(highlight=False)
    if title:
        console.print(Text(printable(title), "bold cyan"))
    console.print(table)
    if caption:
        console.print(Text(printable(caption), "dim"))


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar on standard error, drawn only in a terminal and only while there is work left."""
    if not sys.stderr.isatty():
        yield silent
        return
    bar: rich.progress.Progress | None = None

    def report(done: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            if done >= total:
                return
            from rich.console import Console
            from rich.progress import Progress as Bar

            bar = Bar(console=Console(stderr=True), transient=True, redirect_stdout=is_terminal())
            bar.add_task(label)
            bar.start()
        bar.update(bar.task_ids[0], completed=done, total=total)

    try:
        yield report
    finally:
        if bar:
            bar.stop()


def _write(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has what it wanted.
        raise SystemExit(0) from None
    except OSError as error:
        raise RbankError(f"standard output cannot be written ({error.strerror})") from error


def _cell(value: object) -> Styled:
    return value if isinstance(value, Styled) else Styled("" if value is None else str(value), "")
