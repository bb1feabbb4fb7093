"""Each lesson's evidence, for the commands that look after lessons."""

from collections.abc import Sequence

from rbank.pool.document import Pool
from rbank.reflect.findings import LessonEvidence, ReflectSettings
from rbank.reflect.inputs import Inputs
from rbank.reflect.memory.evidence import Memory
from rbank.reflect.runs import RunColumns


def evidence_by_key(pools: Sequence[Pool]) -> dict[str, LessonEvidence]:
    """From the runs of all these pools: a team's lesson is measured in its members' runs."""
    inputs = Inputs("the pools")
    for pool in pools:
        inputs.add_pool(pool)
    # All lessons are judged, since the verdict on one allows for how many were tested.
    lessons = Memory(RunColumns(inputs.distinct_runs()), pools, ReflectSettings()).lessons
    return {lesson.key: lesson for lesson in lessons if lesson.key}
