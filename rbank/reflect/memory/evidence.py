"""The trials as findings: figures, verdicts and what to do about a lesson that hurts."""

import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np

from rbank.pool.curation import LIVE
from rbank.pool.document import Pool
from rbank.pool.store import DEFAULT_POOL
from rbank.reflect.findings import (
    HELPS,
    HURTS,
    NO_EFFECT,
    OBSERVED,
    RANDOMISED,
    UNDECIDED,
    Evidence,
    Finding,
    LessonEvidence,
    MissingDataError,
    ReflectSettings,
    percent,
    shown,
)
from rbank.reflect.memory.arms import Arms
from rbank.reflect.memory.exposure import UNKNOWN, Exposure, exposures
from rbank.reflect.memory.trials import Group, Holdouts
from rbank.reflect.runs import RunColumns
from rbank.text.plain import plural

COMPANIONS_NAMED = 50
VERDICT_ORDER = (HURTS, HELPS, NO_EFFECT, UNDECIDED)


class Memory:
    def __init__(self, runs: RunColumns, pools: Sequence[Pool], settings: ReflectSettings) -> None:
        self.runs, self.pools = runs, pools
        self.exposures = exposures(runs, pools)
        self.whole: Evidence | None = None
        self.lessons: list[LessonEvidence] = []
        if not self.exposures:
            return
        trials = Holdouts(runs, self.exposures, settings)
        self.whole = Evidence(**self._evidence("memory", "Memory as a whole", *trials.whole()))
        self.lessons = [
            self._lesson(member, number, group, trials.observed(member.used))
            for number, group in enumerate(trials.groups())
            for member in group.members
        ]
        self.lessons.sort(
            key=lambda each: (VERDICT_ORDER.index(each.verdict), -each.counts["runs_with"], each.name)
        )

    def leakage(self) -> list[Finding]:
        self._need_lessons()
        runs, found = self.runs, []
        for each in self.exposures:
            if len(each.own_task) and len(rows := np.intersect1d(each.own_task, each.used)):
                name = shown(each.lesson.memory_id)
                message = f"{name} was used in {plural(len(rows), 'run')} of a task that taught it."
                found.append(runs.finding("leakage", name, message, rows, size=runs.success_rate(rows)))
        return sorted(found, key=lambda finding: -finding.counts["runs"])

    def need_trial(self, entries: Sequence[Evidence | None]) -> None:
        """Skipped unless one of these was tested."""
        self._need_lessons()
        self.runs.need_outcomes()
        if not any(entry and entry.p_value is not None for entry in entries):
            raise MissingDataError(
                "too few runs had lessons withheld at random; use `rbank eval` or `rbank inject --holdout`"
            )

    def _need_lessons(self) -> None:
        if not self.exposures:
            raise MissingDataError("no episode has lessons_used or lessons_withheld")

    def _lesson(self, each: Exposure, number: int, group: Group, observed: Arms | None) -> LessonEvidence:
        lesson, name = each.lesson, shown(each.lesson.memory_id)
        fields = self._evidence("lesson", name, group, observed)
        fields["counts"] |= {"own_task_runs": len(each.own_task), "shared_with": len(group.members) - 1}
        others = [
            other.lesson.memory_id for other in group.members[: COMPANIONS_NAMED + 1] if other is not each
        ]
        if others:
            companions = plural(len(group.members) - 1, "other lesson")
            fields["message"] += f" It always travels with {companions}; they share the verdict."
        elif group.is_joint:
            fields["message"] += " It was drawn together with other lessons, which may be the cause."
        wanted = group.verdict == HURTS and lesson.state in (LIVE, UNKNOWN)
        return LessonEvidence(
            **fields,
            memory_id=name,
            key=lesson.key,
            title=shown(lesson.title, 80),
            state=lesson.state,
            group=number,
            shared_with=[shown(other) for other in others[:COMPANIONS_NAMED]],
            is_its_own=not (others or group.is_joint or group.caution),
            command=self._feedback(name, lesson.state) if wanted else None,
        )

    def _feedback(self, memory_id: str, state: str) -> str:
        elsewhere = state == LIVE and len(self.pools) == 1 and self.pools[0].name != DEFAULT_POOL
        pool = f" --pool {shlex.quote(shown(self.pools[0].name, 1000))}" if elsewhere else ""
        # No shell takes a # inside a word for a comment, and the id is easier to read bare.
        word = memory_id[:1] + memory_id[1:].replace("#", "")
        word = memory_id if shlex.quote(word) == word else shlex.quote(memory_id)
        return f"rbank feedback {word} harmful{pool}"

    def _evidence(self, kind: str, name: str, group: Group, observed: Arms | None) -> dict[str, Any]:
        """A trial's figures come first, unless it has runs on one side only."""
        trial = group.trial if group.trial and (group.trial.contrast or not observed) else None
        fields = self._figures(trial or observed, RANDOMISED if trial else OBSERVED)
        if trial and observed:
            fields["observed"] = Finding(type=OBSERVED, name=name, **self._figures(observed, OBSERVED))
        if trial and group.q_value is not None:
            fields |= {"p_value": trial.p_value, "q_value": group.q_value}
        if trial and group.verdict == UNDECIDED and not group.caution and (more := trial.runs_needed()):
            fields["runs_needed"] = more
            fields["message"] += f" About {more:,} more runs would tell."
        has_effect = group.verdict in (HELPS, HURTS)
        claim = f"{name} {group.verdict}" if has_effect else f"{name}: {group.verdict}"
        return fields | {
            "type": f"{kind}_{group.verdict}" if has_effect else kind,
            "name": "memory" if kind == "memory" else name,
            "message": f"{claim}. {fields['message']} {group.caution}".strip(),
            "verdict": group.verdict,
            "basis": RANDOMISED if trial else OBSERVED,
            "details": fields["details"] | {"caution": group.caution or None},
        }

    def _figures(self, arms: Arms | None, basis: str) -> dict[str, Any]:
        runs = self.runs
        given = arms.given if arms else runs.all[:0]
        counts = runs.sides(given, *((len(arms.rows), arms.successes) if arms else (0, 0)))
        rates = arms.contrast.rates() if arms and arms.contrast else (None, None)
        sides = f"{plural(counts['runs_with'], 'run')} with it, {counts['runs_without']:,} without"
        if not arms:
            message = "No run with a known outcome had it as it is now, outside the tasks that taught it."
        elif rates[0] is None:
            message = f"{basis.capitalize()}: {sides}, and no like runs to compare."
        else:
            succeed = " against ".join(map(percent, rates))
            message = f"{basis.capitalize()}: {sides}; {succeed} succeed, {arms.size}."
        return {
            "message": message,
            "counts": counts,
            "size": arms.size if arms else None,
            "details": {"success_with": rates[0], "success_without": rates[1]},
            **runs.seen(given),
        }
