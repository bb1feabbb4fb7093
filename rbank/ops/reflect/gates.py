"""`--fail-on`: conditions on a report that fail a build."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rbank.base.errors import RbankError
from rbank.ops.reflect.findings import ANALYSES, Report

SUCCESS_RATE = "success_rate"
ANALYSIS_OF = {kind: analysis for analysis, kinds in ANALYSES.items() for kind in kinds}
TYPES = [kind for kind in ANALYSIS_OF if kind != SUCCESS_RATE]


class Gate(NamedTuple):
    type: str
    least_rate: float = 0


def parse_gates(values: Sequence[str]) -> list[Gate]:
    # A comma before a digit is a decimal one, which _parse refuses by name.
    return [_parse(text.strip()) for value in values for text in re.split(r",(?!\d)", value)]


def tripped(report: Report, gates: Sequence[Gate]) -> list[str]:
    """Why each gate that tripped did so."""
    # A lesson that is already kept out of prompts must not fail every build from now on.
    settled = {
        lesson.name for lesson in report.lessons if lesson.type == "lesson_hurts" and not lesson.command
    }
    reasons = []
    for gate in gates:
        found = [each for each in report.findings() if each.type == gate.type]
        found = [each for each in found if not (each.type == "lesson_hurts" and each.name in settled)]
        if found:
            reasons.append(f"{gate.type}: {found[0].message}")
        elif (
            report.episodes_analyzed
            and report.success_rate is not None
            and report.success_rate < gate.least_rate
        ):
            reasons.append(f"success-rate: {report.success_rate:.4g} is below {gate.least_rate:g}.")
    return reasons


def require_analyses(report: Report, gates: Sequence[Gate]) -> None:
    """A gate never passes on nothing."""
    reasons = {skip.analysis: skip.reason for skip in report.skipped}
    if not report.comparison:
        reasons.setdefault("comparison", "it needs --compare A B")
    for gate in gates:
        if reason := reasons.get(ANALYSIS_OF[gate.type]):
            raise RbankError(f"--fail-on {gate.type} cannot be checked: {reason}")


def _parse(text: str) -> Gate:
    name, _, value = text.partition("=")
    name = name.strip().lower().replace("-", "_")
    if name in TYPES and not value:
        return Gate(name)
    if name != SUCCESS_RATE:
        raise RbankError(
            f"--fail-on: {text[:60]!r} is not a type of finding; `rbank reflect --help` lists them"
        )
    try:
        rate = float(value.removesuffix("%")) / (100 if value.endswith("%") else 1)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise RbankError(f"--fail-on: {text[:60]!r} needs a rate from 0 to 1, as in success-rate=0.8")
    return Gate(name, rate)
