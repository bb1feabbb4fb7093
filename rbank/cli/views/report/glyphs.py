"""Charts made of characters, for a terminal and for Markdown."""

from collections.abc import Sequence

from rbank.cli.views.report.parts import Chart
from rbank.reflect.findings import Report

LEVELS = "▁▂▃▄▅▆▇█"


def draw(chart: Chart, width: int) -> str:
    """`width` is odd, so that zero has a place in the middle."""
    size = chart.size
    if size.unit == "share":
        filled = round(size.value / chart.scale * width)
        return "█" * filled + "░" * (width - filled)
    ends = (size.low, size.value, size.high)
    low, value, high = (round((end / chart.scale + 1) / 2 * (width - 1)) for end in ends)
    cells = ["─" if low <= at <= high else "·" for at in range(width)]
    cells[width // 2] = "┼" if size.low <= 0 <= size.high else "│"
    cells[value] = "●"
    return "".join(cells)


def sparklines(report: Report) -> list[tuple[str, str, str]]:
    """Success and runs over time, as more lines of the overview."""
    timeline, period = report.overview.timeline, report.overview.period
    if len(timeline) < 2:
        return []
    rates = [each.success.value if each.success else None for each in timeline]
    most = max(each.runs for each in timeline)
    runs = [each.runs / most if each.runs else None for each in timeline]
    lines = [(f"Success by {period}", rates, "0% to 100%"), (f"Runs by {period}", runs, f"up to {most:,}")]
    return [(label, _spark(shares), axis) for label, shares, axis in lines if set(shares) != {None}]


def _spark(shares: Sequence[float | None]) -> str:
    return "".join("·" if share is None else LEVELS[round(share * (len(LEVELS) - 1))] for share in shares)
