"""What a person does to one lesson: add it, reword it, vote on it."""

import os

from rbank.bank.add import Banking, bank
from rbank.bank.inputs import prepare
from rbank.bank.replies import Labels
from rbank.errors import RbankError
from rbank.inputs.records import Records
from rbank.pool.curation import Votes, count_votes, current_key
from rbank.pool.document import Pool
from rbank.pool.items import FORMER, KEY, StoredLesson, former_wordings, item_text, with_tags
from rbank.pool.ledger import Ledger
from rbank.pool.lessons import Experience, Lesson, capped_task, title_for
from rbank.pool.store import Store, apply
from rbank.text.plain import folded
from rbank.text.redact import redact
from rbank.text.times import stamp


def add(
    store: Store,
    content: str,
    title: str | None,
    description: str | None,
    labels: Labels,
    *,
    dry_run: bool = False,
) -> Banking:
    content = redact(content).strip()
    if not content:
        raise RbankError("the lesson has no text")
    lesson = Lesson(
        (title or "").strip() or title_for(content), description or "", content, {"found": "typed"}
    )
    records = prepare(Records([Experience("", "", "unknown", [lesson])]), labels)
    return bank(store, records.experiences, dry_run=dry_run)


def edit(
    store: Store,
    name: str,
    *,
    title: str | None = None,
    description: str | None = None,
    content: str | None = None,
    query: str | None = None,
    dry_run: bool = False,
) -> StoredLesson:
    """Reword a lesson. It keeps its id and key, and so its evidence."""
    given = {"title": title, "description": description, "content": content, "query": query}
    changes = {field: redact(text).strip() for field, text in given.items() if text is not None}
    if "query" in changes:
        changes["query"] = capped_task(changes["query"])
    if not changes or "" in (changes.get("title"), changes.get("content")):
        raise RbankError(
            "give the new text, --title, --description or --query; `rbank forget` removes a lesson"
        )

    def change(pool: Pool) -> StoredLesson:
        ledger = Ledger(pool)
        old = ledger.find_kept(name)
        if ancestors := ledger.ancestors(old.key):
            now = ledger.find_kept(ancestors[-1]).memory_id
            raise RbankError(f"{pool.name}: {name} was merged into {now}; edit that one")
        before = {
            "title": old.title,
            "description": old.description,
            "content": old.content,
            "query": old.sources[0].query,
        }
        texts = before | changes
        if texts == before:
            return old
        # A title that only quotes the old content would contradict the new.
        if (
            "title" not in changes
            and "content" in changes
            and old.title
            and folded(old.title).rstrip("…") in folded(old.content)
        ):
            texts["title"] = title_for(texts["content"])
        item = ledger.items[old.key]
        tags = {**texts, KEY: old.key, FORMER: [*former_wordings(item), old.wording_digest()]}
        text = item_text(texts["title"], texts["description"], texts["content"])
        new = ledger.put({**with_tags(item, **tags), "text": text if texts["title"] else texts["content"]})
        ledger.save()
        return new

    return apply(store, change, dry_run=dry_run)


def give_feedback(store: Store, name: str, vote: str, *, dry_run: bool = False) -> tuple[StoredLesson, Votes]:
    """Record one view, and return the lesson that it counts for with all its votes."""
    if (vote := vote.lower()) not in Votes._fields:
        raise RbankError(f"{vote!r} is not a vote; use helpful or harmful")
    # Its own id keeps a vote from counting twice when pools are merged.
    entry = {"id": os.urandom(6).hex(), "vote": vote, "at": stamp()}

    def change(pool: Pool) -> tuple[StoredLesson, Votes]:
        ledger = Ledger(pool)
        lesson = ledger.find_kept(name)
        # A bucket may run this again after a write whose reply was lost.
        others = [each for each in pool.curation.get("feedback", ()) if each.get("id") != entry["id"]]
        ledger.set_part("feedback", [*others, {**entry, "key": lesson.key}])
        ledger.save()
        key = current_key(pool.curation, lesson.key)
        return ledger.lessons.get(key, lesson), count_votes(pool.curation)[key]

    return apply(store, change, dry_run=dry_run)
