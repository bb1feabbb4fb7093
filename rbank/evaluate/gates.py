"""`eval --fail-on`: results that fail a build."""

from collections.abc import Sequence

from rbank.errors import RbankError
from rbank.evaluate.result import Evaluation
from rbank.evaluate.settings import GATES
from rbank.reflect.findings import HURTS, NO_EFFECT, UNDECIDED, Evidence
from rbank.text.plain import as_list, plural


def parse_gates(values: str | Sequence[str]) -> list[str]:
    names = [name.strip().lower() for value in as_list(values) for name in value.split(",")]
    gates = [name.replace("-", "_").replace(" ", "_") for name in names]
    for name, gate in zip(names, gates, strict=True):
        if gate not in GATES:
            raise RbankError(f"an evaluation cannot fail on {name[:60]!r}; use {', '.join(GATES)}")
    return gates


def tripped(result: Evaluation, gates: Sequence[str]) -> list[str]:
    """Why each gate that tripped did so."""
    whole = [result.memory] if result.memory else []
    # What the user asked about.
    judged = result.lessons if result.per_lesson else whole
    faults = sum(result.faults.values())
    crashes = " ".join(result.blamed_for_faults)
    reasons = {
        "hurts": _having(HURTS, [*whole, *result.lessons]) or crashes,
        "memory_hurts": _having(HURTS, whole) or ("" if result.per_lesson else crashes),
        "lesson_hurts": _having(HURTS, result.lessons) or (crashes if result.per_lesson else ""),
        "no_effect": _having(NO_EFFECT, judged),
        "not_enough_evidence": _having(UNDECIDED, judged) if judged else "No run had a lesson.",
        "errors": f"{plural(faults, 'run')} crashed or timed out." if faults else None,
    }
    return [f"{gate}: {reasons[gate]}" for gate in gates if reasons[gate]]


def _having(verdict: str, entries: Sequence[Evidence]) -> str | None:
    return next((entry.message for entry in entries if entry.verdict == verdict), None)
