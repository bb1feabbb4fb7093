"""A context as text for a prompt: in full for the agent itself, in brief for a delegate."""

from collections.abc import Callable, Sequence

from rbank.context.fields import Context
from rbank.context.fit import Section, bullets, fit, listing
from rbank.text.memory_tag import TAG
from rbank.text.plain import defuse, folded

BUDGET = 3000
HANDOFF_BUDGET = 600


def render_context(context: Context, budget: int = BUDGET) -> str:
    """Markdown that ends in a newline, or nothing if the context is empty or nothing fits."""
    parent = [f"> {line}" for line in _safe(context.parent_context.splitlines()) if line.strip()]
    sections = [
        Section(listing("## Parent context\n", parent, between="\n", preferred=range(len(parent))), 3),
        Section(listing("## Objective\n", _safe([_unlike_a_heading(context.objective)]), between=""), 3),
        Section(bullets("Constraints", _safe(context.constraints)), 4),
        Section(bullets("Key facts", _safe(context.key_facts)), 3),
        Section(bullets("Already tried", _safe(context.failed_approaches)), 2),
        Section(checklist(_safe(context.current_plan), _safe(context.completed_steps)), 3),
        Section(bullets("Blockers", _safe(context.blockers)), 2),
        Section(bullets("Discoveries", _safe(context.discoveries)), 2),
    ]
    return "".join(fit(sections, budget))


def render_handoff(context: Context, budget: int = HANDOFF_BUDGET) -> str:
    """A line for each thing that a delegate needs. Entries are dropped before lines are."""
    lines = (
        ("Objective", [context.objective], 3),
        ("Constraints", context.constraints, 4),
        ("Key facts", context.key_facts[-6:], 2),
        ("Already tried", context.failed_approaches[-4:], 2),
        ("Blockers", context.blockers, 2),
        ("Discoveries", context.discoveries[-4:], 2),
    )
    sections = [
        Section(listing(f"{label}: ", _safe(entries), between="; "), weight)
        for label, entries, weight in lines
    ]
    return "".join(fit(sections, budget))


def checklist(plan: Sequence[str], completed: Sequence[str]) -> Callable[[int], str]:
    """The plan, ticked where a step is done. If it must be cut, the next steps stay."""
    done = {folded(step) for step in completed}
    steps = [f"[{'x' if folded(step) in done else ' '}] {step}" for step in plan]
    return bullets("Plan", steps, sorted(range(len(plan)), key=lambda index: folded(plan[index]) in done))


def _safe(entries: Sequence[str]) -> list[str]:
    return [defuse(entry, TAG) for entry in entries if entry]


def _unlike_a_heading(line: str) -> str:
    return f"\\{line}" if line.startswith("#") else line
