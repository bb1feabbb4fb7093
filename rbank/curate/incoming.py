"""Makes a stranger's pool fit to merge. Git needs none of this: its two sides have one history."""

from collections import defaultdict

from rbank.bank.episodes import pin_lesson_keys
from rbank.bank.task_lessons import distinct_task_id
from rbank.pool.curation import ITEM_PARTS
from rbank.pool.document import Pool
from rbank.pool.items import KEY, Item, as_text, read_item, task_id_of, with_tags
from rbank.pool.ledger import fresh_ids
from rbank.text.plain import folded
from rbank.text.redact import redact_all


def redact_pool(pool: Pool) -> None:
    for items in _item_lists(pool):
        for at, item in enumerate(items):
            if (clean := redact_all(item)) != item:
                items[at] = _keeping_key(clean, item)
    for name in pool.stored_names():
        if name not in ("items", "curation"):
            pool.set_section(name, redact_all(pool.section(name)))


def separate_tasks(ours: Pool, theirs: Pool) -> None:
    """Rename their tasks whose id means another task here. One with a "/" names its source already."""
    pin_lesson_keys(theirs)
    held, ids, renames = _queries(ours), fresh_ids(ours.items, ours.curation), {}
    for task_id, queries in _queries(theirs).items():
        if "/" not in task_id and task_id in held:
            renames[task_id] = distinct_task_id(task_id, queries, set(held[task_id]), ids)
    for items in _item_lists(theirs):
        for at, item in enumerate(items):
            if (new := renames.get(old := task_id_of(item), old)) != old:
                memory_id = f"{new}#{as_text(item.get('memory_id')).rpartition('#')[2]}"
                items[at] = _keeping_key({**item, "memory_id": memory_id, "source_task_id": new}, item)
    for episode in theirs.episodes:
        if (old := as_text(episode.get("task_id"))) != renames.get(old, old):
            episode["task_id"] = renames[old]


def _queries(pool: Pool) -> dict[str, dict[str, None]]:
    """How each task was asked, in order."""
    queries: dict[str, dict[str, None]] = defaultdict(dict)
    for items in _item_lists(pool):
        for task_id, query, _ in (read_item(item).sources[0] for item in items):
            if query:
                queries[task_id][folded(query)] = None
    return queries


def _item_lists(pool: Pool) -> list[list[Item]]:
    return [pool.items, *(pool.curation.get(part) or [] for part in ITEM_PARTS)]


def _keeping_key(changed: Item, original: Item) -> Item:
    # A key that is not stored comes from the task and the text, and must not change with them.
    return with_tags(changed, **{KEY: read_item(original).key})
