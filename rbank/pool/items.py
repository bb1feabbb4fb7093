"""A pool's items: how a lesson is written as one, and read back from any method's."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from rbank.pool.episodes import outcome_of
from rbank.pool.lessons import NOTHING, Lesson
from rbank.text.plain import digest, one_line

Item = dict[str, Any]

# The DAEDALUS loader crashes on any other key, so whatever rbank adds goes in `tags`.
ITEM_KEYS = (
    "memory_id",
    "type",
    "text",
    "source_task_id",
    "source_trajectory_success",
    "extraction_timestamp",
    "tags",
)
# The tag that holds a lesson's permanent key.
KEY = "lesson_key"
# Digests of the wordings that `edit` replaced, oldest first.
FORMER = "former_wordings"
# A digest of the wording that rbank last wrote, which shows a later edit by hand. Until then the key does.
WRITTEN = "written"
# On a lesson that a model wrote in place of others: that consolidation's number, their keys, and a heading.
CONSOLIDATION, WRITTEN_FROM, TOPIC = "consolidation", "written_from", "topic"
# The tags that say when a lesson is given, and on what grounds. A lesson with none is a task lesson.
ALWAYS, ON_ERROR, PROJECT, USERS_RULE = "always", "on_error", "project", "users_rule"
PROPOSED, SUPPORT, COST, LEARNED_AT = "proposed", "support", "cost", "learned_at"
# How the lesson was made: typed, imported, said, noted, offline or model.
FOUND = "found"
# On a lesson that is derived from the episodes. Its key is preset, and its wording follows the evidence.
OBSTACLE = "obstacle"
# Only on the way in from another pool: the lesson's mark there.
MARK = "mark"
# On a note: the id and the key of the lesson that it outdates, and the user's rules that it retells.
REPLACES, REPLACES_KEY, USERS_WORDS = "replaces", "replaces_key", "users_words"
# On an imported rule: the name of the file that it came from.
RULES_FILE = "rules_file"
# A digest of the place of each file that still holds the rule. It means nothing in another pool.
RULES_FROM = "rules_from"


class Source(NamedTuple):
    """A task that taught a lesson. With no query, the lesson is matched on its own text."""

    task_id: str
    query: str
    outcome: str


class ErrorTrigger(NamedTuple):
    """An error that calls up a lesson. Its line is kept as printed, so signatures can be worked out anew."""

    error: str
    # The program or tool that failed. Empty means any.
    call: str = ""


class StoredLesson(NamedTuple):
    """A lesson in a pool. `memory_id` is a label that a merge may change; `key` is permanent."""

    key: str
    memory_id: str
    title: str
    description: str
    content: str
    # Its own task first, then those of the lessons that were merged into it.
    sources: tuple[Source, ...]
    # A standing lesson, which comes with every task of its project.
    always: bool = False
    on_error: tuple[ErrorTrigger, ...] = ()
    project: str = ""
    # The user typed, imported or said it.
    users_rule: bool = False
    # How many runs bear it out, and the steps that its obstacle cost them in all.
    runs: int = 0
    cost: int = 0
    # When the last of those runs took place.
    learned_at: str = ""
    # Read for a standing or error lesson only: how it was made, and when it came into the pool.
    found: str = ""
    banked_at: str = ""
    # Likewise: a person has changed its words.
    reworded: bool = False
    # The name of the rules file that it was imported from.
    rules_file: str = ""
    # Its heading in a playbook.
    topic: str = ""

    @property
    def time(self) -> str:
        return self.learned_at or self.banked_at

    @property
    def waits_for_error(self) -> bool:
        """Whether it is an error lesson with no task, which no request calls up."""
        return bool(self.on_error) and not any(source.query for source in self.sources)

    def when_given(self) -> tuple[object, ...]:
        """One of two lessons can stand for the other only if this is the same."""
        return self.project, self.always, frozenset(self.on_error), self.users_rule

    def wording_digest(self) -> str:
        """The same as its key, until it is reworded."""
        return lesson_key(self.sources[0].task_id, self.title, self.content)


def lesson_key(task_id: str, title: str, content: str) -> str:
    return digest(task_id, title, content)


def exact_digest(title: str, content: str) -> str:
    return digest(title, content)


def judged(outcome: object) -> str:
    """A run's outcome as a lesson records it."""
    return str(outcome) if outcome in ("success", "failure") else "unknown"


def item_text(title: str, description: str, content: str) -> str:
    return f"## Title {title}\n## Description {description}\n## Content {content}"


def new_item(lesson: Lesson, memory_id: str, source: Source, timestamp: str) -> Item:
    first_key = lesson_key(source.task_id, lesson.title, lesson.content)
    tags = {
        "method": "reasoningbank",
        "title": lesson.title,
        "description": lesson.description,
        "content": lesson.content,
        "query": source.query,
        "judged_outcome": judged(source.outcome),
        KEY: first_key,
        **lesson.tags,
    }
    if WRITTEN in tags or FORMER in tags or tags[KEY] != first_key:
        tags[WRITTEN] = exact_digest(lesson.title, lesson.content)
    item = {
        "memory_id": memory_id,
        "type": "memory_item",
        "text": item_text(lesson.title, lesson.description, lesson.content),
        "source_task_id": source.task_id,
        "source_trajectory_success": tags["judged_outcome"] != "failure",
        "extraction_timestamp": timestamp,
        "tags": tags,
        **lesson.fields,
    }
    if "text" in lesson.fields and not sides_agree(item):
        # It came so from another pool, and neither side can be called the edited one.
        tags[WRITTEN] = ""
    return item


class FreshIds:
    """Hands out memory ids above all that a task has ever used."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.next: dict[str, int] = {}
        for memory_id in taken:
            task_id, _, index = memory_id.rpartition("#")
            if index.isdecimal() and len(index) < 19 and int(index) >= self.next.get(task_id, 0):
                self.next[task_id] = int(index) + 1

    def take(self, task_id: str) -> str:
        index = self.next.get(task_id, 0)
        self.next[task_id] = index + 1
        return f"{task_id}#{index}"


def tags_of(item: Item) -> Mapping[str, Any]:
    tags = item.get("tags")
    return tags if isinstance(tags, dict) else NOTHING


def with_tags(item: Item, **tags: object) -> Item:
    """A copy with these tags set, and those given as None removed."""
    merged = {**tags_of(item), **tags}
    return {
        **item,
        "tags": {name: value for name, value in merged.items() if tags.get(name, name) is not None},
    }


def belongs_to_project(tags: Mapping[str, Any]) -> bool:
    """Whether a lesson on its way in is known by its project and text, and not by its task."""
    return any(tags.get(name) for name in (ALWAYS, ON_ERROR, PROPOSED, OBSTACLE, MARK))


def former_wordings(item: Item) -> list[str]:
    return as_text(tags_of(item).get(FORMER)).split()


def written_from(item: Item) -> list[str]:
    return as_text(tags_of(item).get(WRITTEN_FROM)).split()


def task_id_of(item: Item) -> str:
    if task_id := as_text(item.get("source_task_id")):
        return task_id
    memory_id = as_text(item.get("memory_id"))
    return memory_id.rpartition("#")[0] or memory_id


def read_item(item: Item) -> StoredLesson:
    tags = tags_of(item)
    title, description, content = _tagged_wording(tags)
    differs = item.get("text") != item_text(title, description, content)
    if not content or (differs and edited_side(item) == "text"):
        title, description, content = parse_item_text(as_text(item.get("text")))
    outcome = outcome_of(tags.get("judged_outcome") or item.get("source_trajectory_success"))
    own = Source(task_id_of(item), as_text(tags.get("query") or tags.get("task")), outcome or "unknown")
    merged = tags.get("sources")
    sources = (own, *_other_sources(merged, own)) if isinstance(merged, list) else (own,)
    key = as_text(tags.get(KEY)) or lesson_key(own.task_id, title, content)
    lesson = StoredLesson(key, as_text(item.get("memory_id")), title, description, content, sources)
    if TOPIC in tags:
        lesson = lesson._replace(topic=as_text(tags[TOPIC]))
    if ALWAYS in tags or ON_ERROR in tags or PROJECT in tags or SUPPORT in tags:
        return _with_triggers(lesson, item)
    return lesson


def echoes_tags(item: Item) -> bool:
    """Whether `text` is exactly what rbank would write for the tags."""
    return bool(item.get("text") == item_text(*_tagged_wording(tags_of(item))))


def sides_agree(item: Item) -> bool:
    """Whether `text` says what `tags` say. An item that has only one of them agrees with itself."""
    tagged, text = _tagged_wording(tags_of(item)), as_text(item.get("text"))
    if not tagged[2] or not text.strip() or text in (item_text(*tagged), tagged[2]):
        return True
    if not text.lstrip().startswith("## Title"):
        # Another method's plain text has only a content.
        return one_line(text) == one_line(tagged[2])
    return list(map(one_line, parse_item_text(text))) == list(map(one_line, tagged))


def edited_side(item: Item) -> str | None:
    """Where `text` and `tags` differ, the one that a person changed: the other is as rbank wrote it."""
    tags = tags_of(item)
    if KEY not in tags or sides_agree(item):
        return None

    def is_as_written(title: str, _: str, content: str) -> bool:
        if WRITTEN in tags:
            return bool(tags[WRITTEN] == exact_digest(title, content))
        return bool(tags[KEY] == lesson_key(task_id_of(item), title, content))

    tags_intact = is_as_written(*_tagged_wording(tags))
    text_intact = is_as_written(*parse_item_text(as_text(item.get("text"))))
    if tags_intact == text_intact:
        return None
    return "text" if tags_intact else "tags"


def _tagged_wording(tags: Mapping[str, Any]) -> tuple[str, str, str]:
    return as_text(tags.get("title")), as_text(tags.get("description")), as_text(tags.get("content"))


def _with_triggers(lesson: StoredLesson, item: Item) -> StoredLesson:
    tags = tags_of(item)
    errors, support, cost = tags.get(ON_ERROR), tags.get(SUPPORT), tags.get(COST)
    triggers = []
    for record in errors if isinstance(errors, list) else ():
        if isinstance(record, dict) and (error := as_text(record.get("error"))):
            triggers.append(ErrorTrigger(error, as_text(record.get("call"))))
    return lesson._replace(
        always=tags.get(ALWAYS) is True,
        on_error=tuple(triggers),
        project=as_text(tags.get(PROJECT)),
        users_rule=tags.get(USERS_RULE) is True,
        runs=len(support) if isinstance(support, list) else 0,
        cost=cost if type(cost) is int else 0,
        learned_at=as_text(tags.get(LEARNED_AT)),
        found=as_text(tags.get(FOUND)),
        banked_at=as_text(item.get("extraction_timestamp")),
        reworded=bool(former_wordings(item)),
        rules_file=as_text(tags.get(RULES_FILE)),
    )


def parse_item_text(text: str) -> tuple[str, str, str]:
    """Title, description and content. Text with no such labels is all content."""
    head, *content = re.split(r"(?m)^## Content\b:?", text, maxsplit=1)
    if not content or not head.lstrip().startswith("## Title"):
        return "", "", text.strip()
    title, _, description = head.lstrip().removeprefix("## Title").partition("\n## Description")
    return title.lstrip(":").strip(), description.lstrip(":").strip(), content[0].strip()


def as_text(value: object) -> str:
    """A field as text: a number may stand for an id, and a list of strings for its lines."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(line for line in value if isinstance(line, str))
    if type(value) is float and value.is_integer():
        return str(int(value))
    return str(value) if type(value) in (int, float) else ""


def _other_sources(records: list[Any], own: Source) -> list[Source]:
    sources = dict.fromkeys(
        Source(
            as_text(record.get("task_id")),
            as_text(record.get("query")),
            outcome_of(record.get("outcome")) or "unknown",
        )
        for record in records
        if isinstance(record, dict) and record.get("task_id")
    )
    return [source for source in sources if source != own]
