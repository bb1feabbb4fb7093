"""A project's memory in a few lines: what `setup` found in its history, and what `status` reports."""

from rbank.cli.views.terminal import Styled, print_table, print_text
from rbank.inject.layout import title_and_content
from rbank.learn import stock as verdicts
from rbank.learn.stock import Stock, Trend
from rbank.pool.curation import LIVE
from rbank.pool.items import StoredLesson
from rbank.reflect.findings import Frequency, Mistake
from rbank.text.plain import clip, one_line, plural

MISTAKES_SHOWN, LESSONS_SHOWN, TRENDS_SHOWN = 5, 3, 8
ERROR_CHARS, LESSON_CHARS = 70, 200
COLOURS = {verdicts.STOPPED: "green", verdicts.RARER: "green", verdicts.STILL_MADE: "yellow"}


def print_findings(stock: Stock, *, are_given: bool) -> None:
    # One that has gone away is no news.
    mistakes = [trend.mistake for trend in stock.mistakes if trend.verdict != verdicts.GONE]
    shown = mistakes[:MISTAKES_SHOWN]
    if shown:
        steps = plural(sum(mistake.steps for mistake in mistakes), "step")
        heading = f"{plural(len(mistakes), 'mistake')} came up in more than one run, and cost {steps}."
        print_text(f"{heading} The costliest:\n\n" if len(mistakes) > len(shown) else f"{heading}\n\n")
        rows = [(f"{each.runs:,}", f"{each.steps:,}", _with_remedy(each)) for each in shown]
        print_table([">Runs", ">Steps", "Mistake"], rows)
        print_text("\n")
    lines = _when_given(stock, shown) if are_given else []
    if stock.lessons:
        lines.append("`rbank list` shows the lessons in use, and `rbank forget ID` takes one back.")
    if stock.proposed:
        proposed = plural(stock.proposed, "proposed lesson")
        lines.append(f"`rbank review` has {proposed} for you to accept or reject.")
    print_text("\n".join(lines or ["There is no fix or rule to pass on yet."]) + "\n")


def print_trends(stock: Stock) -> None:
    """Those with a result come first."""
    ordered = sorted(stock.mistakes, key=lambda trend: not _has_result(trend))
    shown = ordered[:TRENDS_SHOWN]
    rows = []
    for trend in shown:
        name = clip(trend.mistake.name, ERROR_CHARS)
        without = trend.without or Frequency(met=trend.mistake.runs, runs=stock.runs)
        verdict = Styled(trend.verdict, COLOURS.get(trend.verdict, "dim"))
        rows.append((name, _fraction(without), _fraction(trend.given), verdict))
    notes = []
    if any(map(_has_result, shown)):
        notes.append("These are counts of runs, not a trial: the project or the tasks may have changed too.")
    if len(ordered) > len(shown):
        notes.append(f"--json has {len(ordered) - len(shown):,} more.")
    columns = ["Repeated mistake", ">Without lesson", ">With it", "=So far"]
    print_table(columns, rows, caption=" ".join(notes))


def _when_given(stock: Stock, shown: list[Mistake]) -> list[str]:
    lines = []
    if stock.at_start:
        seen = {mistake.lesson.memory_id for mistake in shown if mistake.lesson}
        others = [lesson for lesson in stock.at_start if lesson.memory_id not in seen][:LESSONS_SHOWN]
        opening = f"Each session now starts with {plural(len(stock.at_start), 'lesson')}"
        if not others:
            lines.append(f"{opening}.")
        elif len(others) < len(stock.at_start):
            lines.append(f"{opening}, among them:")
        else:
            lines.append(f"{opening}:")
        lines += [f"- {_gist(lesson)}" for lesson in others]
    if stock.at_errors:
        errors = plural(stock.at_errors, "known error")
        lines.append(f"For {errors}, the agent gets the fix as soon as the call fails.")
    return lines


def _has_result(trend: Trend) -> bool:
    return bool(trend.given and trend.given.runs)


def _with_remedy(mistake: Mistake) -> str:
    name = clip(mistake.name, ERROR_CHARS)
    if mistake.remedy and mistake.lesson and mistake.lesson.state == LIVE:
        return f"{name}\n→ {clip(one_line(mistake.remedy), LESSON_CHARS)}"
    return name


def _gist(lesson: StoredLesson) -> str:
    _, content = title_and_content(lesson)
    return ("Your rule: " if lesson.users_rule else "") + clip(one_line(content), LESSON_CHARS)


def _fraction(frequency: Frequency | None) -> str:
    return f"{frequency.met:,} of {frequency.runs:,}" if frequency and frequency.runs else ""
