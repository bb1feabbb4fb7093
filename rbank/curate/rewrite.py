"""Asks a model for one general lesson in place of each cluster."""

from collections.abc import Sequence
from contextlib import closing

from rbank.curate.consolidate import Consolidation, Rewrite, clusters_for_model, consolidate
from rbank.errors import NoLessonError
from rbank.llm import templates
from rbank.llm.asking import Asker
from rbank.llm.batch import in_order
from rbank.llm.model import Answer, Model, ModelError
from rbank.pool.items import StoredLesson
from rbank.pool.lessons import Lesson
from rbank.pool.store import Store
from rbank.progress import Progress, silent, stage
from rbank.replies.parse import parse_reply
from rbank.text.memory_tag import strip_blocks
from rbank.text.plain import clip, defuse
from rbank.text.redact import redact, redacted
from rbank.text.risk import risk_in

LONGEST_LESSON = 4000


def consolidate_with_model(
    store: Store, model: Model, jobs: int, max_calls: int, *, dry_run: bool, progress: Progress = silent
) -> Consolidation:
    clusters = clusters_for_model(store, stage(progress, 0, 3))
    if dry_run:
        result = consolidate(store, dry_run=True, progress=stage(progress, 2, 3))
        result.for_model = clusters
        return result
    rewrites, problems = rewrite_clusters(clusters, Asker(model, max_calls), jobs, stage(progress, 1, 3))
    result = consolidate(store, rewrites, progress=stage(progress, 2, 3))
    result.problems = problems
    return result


def rewrite_clusters(
    clusters: Sequence[Sequence[StoredLesson]], asker: Asker, threads: int, progress: Progress = silent
) -> tuple[list[Rewrite], list[str]]:
    """The rewrites, and why each cluster whose call failed was left as it is."""

    def work(cluster: Sequence[StoredLesson]) -> Rewrite | str | None:
        try:
            lesson = asker.ask(_prompt(cluster), _read)
        except (ModelError, NoLessonError) as error:
            return f"left {cluster[0].memory_id} and {len(cluster) - 1} like it as they are: {error}"
        added_risk = risk_in(lesson.content) if lesson else ""
        if added_risk and not any(risk_in(each.content) for each in cluster):
            return f"left {cluster[0].memory_id} and those like it as they are: the new lesson {added_risk}"
        return Rewrite(cluster, lesson) if lesson else None

    results = []
    with closing(in_order(work, clusters, threads, asker.stop)) as finished:
        for result in finished:
            results.append(result)
            progress(len(results), len(clusters))
    rewrites = [each for each in results if isinstance(each, Rewrite)]
    return rewrites, [each for each in results if isinstance(each, str)]


def _prompt(cluster: Sequence[StoredLesson]) -> str:
    def safe(text: str) -> str:
        return defuse(clip(redact(strip_blocks(text)), LONGEST_LESSON), "lesson")

    lessons = [{"title": safe(each.title), "content": safe(each.content)} for each in cluster]
    return templates.render("consolidate", lessons=lessons)


def _read(answer: Answer) -> Lesson | None:
    reply = parse_reply(answer.text, cut_off=answer.cut_off)
    if reply.cut_off:
        raise NoLessonError("the reply was cut off")
    lessons = reply.lessons
    if len(lessons) > 1:
        raise NoLessonError(f"the model wrote {len(lessons)} lessons, not one")
    return redacted(lessons[0]) if lessons else None
