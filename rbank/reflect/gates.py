"""`--fail-on`: conditions on a report that fail a build."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.reflect.findings import ANALYSES, HURTS, Report

SUCCESS_RATE = "success_rate"
# This one is no finding of the report: it sets the report's runs against the pool's.
REGRESSION = "regression"
ANALYSIS_OF = {kind: analysis for analysis, kinds in ANALYSES.items() for kind in kinds}
ANALYSIS_OF[REGRESSION] = ANALYSIS_OF[SUCCESS_RATE]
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
    settled = {id(each) for each in report.lessons if each.verdict == HURTS and not each.command}
    findings = [each for each in report.findings() if id(each) not in settled]
    rate = report.success_rate if report.episodes_analyzed else None
    reasons = []
    for gate in gates:
        if found := next((each for each in findings if each.type == gate.type), None):
            reasons.append(f"{gate.type}: {found.message}")
        elif rate is not None and rate < gate.least_rate:
            reasons.append(f"success-rate: {rate:.4g} is below {gate.least_rate:g}.")
    return reasons


def unchecked(report: Report, gates: Sequence[Gate]) -> list[str]:
    """Why each gate that lacks its analysis does. A gate never passes on nothing."""
    reasons = {skip.analysis: skip.reason for skip in report.skipped}
    if not report.comparison:
        reasons.setdefault("comparison", "it needs two agents to compare")
    return [
        f"the gate {gate.type} cannot be checked: {reasons[ANALYSIS_OF[gate.type]]}"
        for gate in gates
        if ANALYSIS_OF[gate.type] in reasons
    ]


def _parse(text: str) -> Gate:
    name, _, value = text.partition("=")
    name = name.strip().lower().replace("-", "_")
    if name in TYPES and not value:
        return Gate(name)
    if name != SUCCESS_RATE:
        raise RbankError(
            f"{text[:60]!r} is not a type of finding to fail on; `rbank reflect --help` lists them"
        )
    try:
        rate = float(value.removesuffix("%")) / (100 if value.endswith("%") else 1)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise RbankError(f"the gate {text[:60]!r} needs a rate from 0 to 1, as in success-rate=0.8")
    return Gate(name, rate)
