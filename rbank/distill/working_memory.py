"""What a run adds to working memory. It needs no model and no pool."""

from collections.abc import Sequence

from rbank.context.fields import CAPS
from rbank.context.memory import Update
from rbank.distill.conversation import conversation, with_its_past
from rbank.distill.notes import Line, Notes, Part, preferred
from rbank.distill.plan import DONE_BOX, OPEN_BOX
from rbank.distill.take_notes import take_notes
from rbank.distill.tool_activity import WORKED_LATER
from rbank.text.plain import one_line
from rbank.text.prose import shorten
from rbank.transcripts.transcript import Transcript

OBJECTIVE_CHARS = 500
MOST_FACTS, MOST_FAILURES = 10, 8


def find_working_memory(transcript: Transcript) -> Update:
    return working_memory(take_notes(conversation(with_its_past(transcript))))


def working_memory(notes: Notes) -> Update:
    rules = notes.lines[Part.RULES]
    # Every order is handed over, so that one that the cap pushes out is reported.
    orders = [rule for rule in rules if rule.rank == 0]
    unmended = [line for line in notes.lines[Part.TRIED] if not line.text.endswith(WORKED_LATER)]
    add = {
        "constraints": _best(rules, max(CAPS["constraints"], len(orders))),
        "key_facts": _best(notes.lines[Part.FACTS], MOST_FACTS),
        "failed_approaches": _best(unmended, MOST_FAILURES),
    }
    replace: dict[str, str | Sequence[str]] = {}
    if notes.first:
        objective = " ".join([notes.first[: 4 * OBJECTIVE_CHARS], *notes.texts(Part.FIRST)])
        replace["objective"] = shorten(one_line(objective), OBJECTIVE_CHARS)
    tasks = [text for text in notes.texts(Part.PLAN) if text.startswith((DONE_BOX, OPEN_BOX))]
    if tasks:
        replace["current_plan"] = [task[len(OPEN_BOX) :] for task in tasks]
        replace["completed_steps"] = [task[len(DONE_BOX) :] for task in tasks if task.startswith(DONE_BOX)]
    return Update(add, replace)


def _best(lines: Sequence[Line], most: int) -> list[str]:
    return [lines[place].text for place in sorted(preferred(lines)[:most])]
