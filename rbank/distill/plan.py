"""The agent's to-do list, as it last left it."""

import re
from collections.abc import Sequence

from rbank.context.fields import entry_text
from rbank.distill.notes import Line, short
from rbank.pool.items import as_text
from rbank.transcripts.records import Record
from rbank.transcripts.step import Status, Step
from rbank.transcripts.tools import ToolKind

# The arguments in which hosts pass a whole list.
LISTS = ("todos", "plan", "task_list", "steps")
DONE = ("completed", "complete", "done")
DROPPED = ("cancelled", "canceled", "deleted")
DONE_BOX, OPEN_BOX = "[x] ", "[ ] "
# Agents often stop ticking their list, and a reader would then do its tasks again.
STALE_AFTER = 15
TASK_CHARS = 300


def last_plan(steps: Sequence[Step]) -> list[Line]:
    """As a checklist. What is not done ranks first."""
    tasks: dict[str, Record] = {}
    calls_since = 0
    for step in steps:
        calls_since += 1
        if step.kind is ToolKind.PLAN and step.status in (Status.OK, Status.PENDING):
            tasks = _after_update(tasks, step)
            calls_since = 0
    lines = []
    for task in tasks.values():
        status = as_text(task.get("status")).lower()
        text = short(as_text(task.get("subject")) or entry_text(task), TASK_CHARS)
        if status in DROPPED or not text:
            continue
        lines.append(Line(DONE_BOX + text, 1) if status in DONE else Line(OPEN_BOX + text))
    if calls_since >= STALE_AFTER and any(line.text.startswith(OPEN_BOX) for line in lines):
        lines.append(Line(f"(Last updated {calls_since:,} tool calls ago, so more may be done.)", -1))
    return lines


def _after_update(tasks: dict[str, Record], step: Step) -> dict[str, Record]:
    """The tasks by their numbers."""
    arguments = step.call.input
    for key in LISTS:
        if isinstance(whole := arguments.get(key), list):
            records = [task if isinstance(task, dict) else {"text": task} for task in whole]
            return {str(number): task for number, task in enumerate(records, 1)}
    name = as_text(arguments.get("taskId"))
    if name in tasks:
        tasks[name] = tasks[name] | arguments
    elif "subject" in arguments and not name:
        # Claude Code's TaskCreate adds one task, and its result gives the number.
        number = re.search(r"#(\d+)", step.result.text[:200]) if step.result else None
        tasks[number[1] if number else str(len(tasks) + 1)] = arguments
    return tasks
