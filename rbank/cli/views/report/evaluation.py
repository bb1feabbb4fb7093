"""An evaluation as a headline and tables, in each format of the report."""

from collections.abc import Sequence

from rbank.cli.views.report import markdown, terminal
from rbank.cli.views.report.parts import Cell, Table, tidy
from rbank.cli.views.report.sections import evidence_table
from rbank.cli.views.terminal import Styled, print_table
from rbank.evaluate.result import Evaluation
from rbank.pool.episodes import PER_LESSON, WITH, WITHOUT
from rbank.reflect.findings import HELPS, HURTS, NO_EFFECT, UNDECIDED, Evidence, amount, percent
from rbank.text.plain import plural

TITLE = "Evaluation"
SIDES = {WITH: "With memory", WITHOUT: "Without", PER_LESSON: "All"}
MOST_FAULTS = 5


def print_evaluation(result: Evaluation) -> None:
    rows = [[label, Styled(figure, "bold"), remark] for label, figure, remark in _headline(result)]
    print_table(["=", ">", ""], rows, title=TITLE, caption=_scope(result))
    terminal.print_sections(_sections(result))


def to_markdown(result: Evaluation) -> str:
    return markdown.document(TITLE, _scope(result), _headline(result), _sections(result))


def to_html(result: Evaluation) -> str:
    from rbank.cli.views.report.page import page

    return page(TITLE, _scope(result), _headline(result), _sections(result))


def _scope(result: Evaluation) -> str:
    scope = f"{plural(result.runs, 'run')} on {plural(result.tasks, 'task')}."
    scope = " ".join([scope, *result.blamed_for_faults])
    if result.runs < result.planned:
        scope += f" Raise `--max-runs` to go on towards {result.planned:,}."
    if any(each.runs_needed for each in (result.lessons if result.per_lesson else [result.memory]) if each):
        scope += " `rbank reflect` adds up the runs of several evaluations."
    return scope


def _headline(result: Evaluation) -> list[tuple[str, str, str]]:
    if result.per_lesson:
        facts = []
        for verdict in (HELPS, HURTS, NO_EFFECT, UNDECIDED):
            if count := sum(lesson.verdict == verdict for lesson in result.lessons):
                facts.append((verdict.capitalize(), plural(count, "lesson"), ""))
        return facts
    whole = result.memory
    if not whole or not whole.size:
        return [("Verdict", UNDECIDED, "no task has an outcome on both sides")]
    more = f"about {whole.runs_needed:,} more runs would tell" if whole.runs_needed else ""
    return [
        ("Verdict", f"memory {whole.verdict}" if whole.verdict in (HELPS, HURTS) else whole.verdict, more),
        ("With memory", percent(whole.details["success_with"]), "succeed"),
        ("Without", percent(whole.details["success_without"]), "succeed"),
        ("Difference", whole.size.point(), f"95% interval {whole.size.interval()}"),
    ]


def _sections(result: Evaluation) -> list[Table]:
    found = (_lessons(result), _sides(result), _costs(result), _faults(result))
    return [section for section in found if section.rows]


def _lessons(result: Evaluation) -> Table:
    """A verdict that lessons share is no verdict on any one of them."""
    own: list[Evidence] = [lesson for lesson in result.lessons if lesson.is_its_own or result.per_lesson]
    notes = [f"{each.name}: {each.details['caution']}" for each in own if each.details["caution"]]
    if any(each.verdict == HURTS for each in own):
        notes.append("`rbank prune` takes the lessons that hurt out of use.")
    return evidence_table("Lessons", own, notes)


def _sides(result: Evaluation) -> Table:
    rows: list[Sequence[Cell]] = []
    for arm, side in result.sides.items():
        counts = (side.runs, side.successes, side.failures, side.crashes, side.timeouts)
        rows.append([SIDES[arm], *(f"{count:,}" for count in counts)])
    notes = []
    if result.faults:
        notes.append(
            "Runs that crashed or timed out are in no rate, which flatters a side with more of them."
        )
    if not result.per_lesson and (shared := sum(not lesson.is_its_own for lesson in result.lessons)):
        notes.append(f"{plural(shared, 'lesson')} came and went with others; `--per-lesson` judges each.")
    columns = ["=Side", ">Runs", ">Succeeded", ">Failed", ">Crashed", ">Timed out"]
    return Table("Runs", columns, rows, "\n".join(notes))


def _costs(result: Evaluation) -> Table:
    rows: list[Sequence[Cell]] = []
    for name, cost in result.costs.items():
        means = [_mean(name, value) for value in (cost.with_, cost.without)]
        rows.append(["Time" if name == "seconds" else name.capitalize(), *means, str(cost.ratio or "")])
    return tidy(Table("The cost of a run", ["=Mean", ">With memory", ">Without", ">Ratio (95%)"], rows))


def _mean(name: str, value: float) -> str:
    if name == "seconds":
        return amount("duration", value) if value >= 1 else f"{value * 1000:.0f} ms"
    return f"{value:,.1f}" if name == "steps" else amount(name, value)


def _faults(result: Evaluation) -> Table:
    commonest = list(result.faults.items())[:MOST_FAULTS]
    rows: list[Sequence[Cell]] = [[f"{count:,}", fault] for fault, count in commonest]
    more = len(result.faults) - len(rows)
    return Table("Runs with no outcome", [">Runs", "Why"], rows, f"--json has {more:,} more." if more else "")
