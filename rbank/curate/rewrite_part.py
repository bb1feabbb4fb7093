"""One model call: some lessons go in, and what may stand in their place comes out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from rbank.curate.consolidate import Dropped, Rewrite
from rbank.curate.grounding import covers, fault_in
from rbank.errors import NoLessonError
from rbank.llm import templates
from rbank.llm.asking import Asker
from rbank.llm.envelopes import open_envelope
from rbank.llm.model import Answer
from rbank.pool.items import StoredLesson, lesson_key
from rbank.pool.lessons import title_for
from rbank.replies.parse import NO_LESSONS, reply_text
from rbank.text.memory_tag import strip_blocks
from rbank.text.plain import clip, defuse, one_line, printable
from rbank.text.redact import redact
from rbank.text.risk import risk_in

LONGEST_TOPIC, LONGEST_REASON = 40, 300


class _NewLesson(msgspec.Struct):
    text: str
    sources: list[int] = []
    topic: str = ""


class _Drop(msgspec.Struct):
    source: int
    why: str = ""


class _Reply(msgspec.Struct):
    lessons: list[_NewLesson]
    drop: list[_Drop] = []


class Revision(NamedTuple):
    rewrites: list[Rewrite]
    dropped: list[Dropped]
    # The lessons that stay as they are. A rewrite may still have drawn on them.
    kept: list[StoredLesson]
    problems: list[str]


def revise(part: Sequence[StoredLesson], asker: Asker, size: int | None, topics: Sequence[str]) -> Revision:
    """`size` is the length to aim for, and `topics` are the headings that the bank already has."""
    shown = [_safe(as_shown(lesson)) for lesson in part]
    prompt = templates.render("consolidate", lessons=shown, size=size, topics=list(map(_safe, topics)))
    # An answer with a refused lesson is not cached, so that a rerun may do better.
    return asker.ask(
        prompt, lambda answer: _checked(_read(answer), part), is_whole=lambda result: not result.problems
    )


def as_shown(lesson: StoredLesson) -> str:
    lines = [f"Topic: {lesson.topic}"] if lesson.topic else []
    if lesson.title != title_for(lesson.content):
        lines.append(lesson.title)
    return "\n".join(filter(None, [*lines, lesson.description, lesson.content]))


def _safe(text: str) -> str:
    return defuse(redact(strip_blocks(text)), "lesson")


def _read(answer: Answer) -> _Reply:
    if answer.cut_off or open_envelope(answer.text).cut_off:
        raise NoLessonError("the reply was cut off")
    text = reply_text(answer.text)
    if "{" not in text and re.search(NO_LESSONS, text):
        return _Reply([])
    if "{" not in text:
        raise NoLessonError("the reply holds no JSON")
    try:
        return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=_Reply, strict=False)
    except (ValueError, RecursionError) as error:
        raise NoLessonError(
            f"the reply is cut off, or is not the JSON that was asked for ({error})"
        ) from error


def _checked(reply: _Reply, part: Sequence[StoredLesson]) -> Revision:
    numbered = dict(enumerate(part, 1))
    rewrites, problems = [], []
    # Each of these would lose the point that a refused lesson was to carry.
    must_stay = set()
    for new in reply.lessons:
        sources = [numbered[number] for number in dict.fromkeys(new.sources) if number in numbered]
        text = _clean(new.text)
        if not sources or not numbered.keys() >= set(new.sources):
            fault = "it does not name its sources rightly"
        else:
            fault = fault_in(text, sources) if text else "it is empty"
        if fault:
            problems.append(f'refused the new lesson "{clip(one_line(text), 60)}": {fault}')
            must_stay.update(sources)
        else:
            rewrites.append(Rewrite(_lesson(text, _topic(new.topic), sources[0]), sources))
    replaced = _covered(rewrites) - must_stay
    cited = {number for new in reply.lessons for number in new.sources}
    dropped = {}
    for drop in reply.drop:
        reason = clip(one_line(_clean(drop.why)), LONGEST_REASON)
        if reason and drop.source in numbered and drop.source not in cited:
            dropped[numbered[drop.source]] = reason
    return Revision(
        [rewrite for rewrite in rewrites if not replaced.isdisjoint(rewrite.sources)],
        [Dropped(lesson, reason) for lesson, reason in dropped.items()],
        [lesson for lesson in part if lesson not in replaced and lesson not in dropped],
        problems,
    )


def _covered(rewrites: list[Rewrite]) -> set[StoredLesson]:
    texts = defaultdict(list)
    for rewrite in rewrites:
        for source in rewrite.sources:
            texts[source].append(rewrite.lesson.content)
    return {source for source in texts if covers(texts[source], source)}


def _clean(text: str) -> str:
    return redact(printable(text)).strip()


def _topic(text: str) -> str:
    """A heading may be in the model's own words, so it must be a few plain ones."""
    topic = one_line(_clean(text))
    is_plain = len(topic) <= LONGEST_TOPIC and re.fullmatch(r"\w[\w ,&'-]*", topic) and " -" not in topic
    return topic if is_plain and not risk_in(topic) else ""


def _lesson(text: str, topic: str, first_source: StoredLesson) -> StoredLesson:
    """It has its first source's id until it is banked."""
    title, task = title_for(text), first_source.sources[0]
    key = lesson_key(task.task_id, title, text)
    return StoredLesson(
        key, first_source.memory_id, title, "", text, (task,), project=first_source.project, topic=topic
    )
