"""From a model's reply to its lessons and its verdict."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from rbank.errors import NoLessonError
from rbank.llm.envelopes import open_envelope
from rbank.pool.episodes import outcome_of
from rbank.pool.items import as_text
from rbank.pool.lessons import Lesson
from rbank.replies.kinds import ERROR, Kind, read_kind
from rbank.replies.markdown import Draft, read_drafts
from rbank.replies.thinking import drop_thinking
from rbank.text.identity import canonical
from rbank.text.plain import folded, one_line

VERDICT = r"(?im)^[ \t#*_>-]*+status[ \t*_]*+[:：][\s*_\"'`]*+([a-z]++)[ \t*_\"'`.!]*+(?:$|[-–—(,])"
NO_LESSONS = r"(?im)^[^\w\n]*+no (?:new )?(?:lessons?|memory items?)[^\w\n]*+$|\A\[\s*+\]\Z"
# How a model starts to talk to its user after an item, and what shows that it is talking about the items.
REMARK = (
    r"(?i)[\W_]*+(?:(?:please )?let me know|hope (?:this|these|that)|would you like|do you want me|happy to"
    r"|I(?:'ve|'d|'m| have| hope| can| only| kept)\b|if you(?:'d like| would like| want me)|is there anything"
    r"|feel free to (?:ask|let me|reach)|here(?:'s| is| are) (?:the next|another)|in summary|summary\W*:"
    r"|status\W++(?:success|failure)\W*+$|希望(?:这些|以上|对)|以上(?:是|就是|记忆)|如需"
    r"|.{0,100}?\b(?:memory items?|let me know|I (?:only )?(?:extracted|kept|included|focused)"
    r"|(?:these|both|the above)(?: \w+)? (?:lessons|insights|memories|takeaways))\b"
    r"|these(?: \w+)? items (?:capture|should help|summari[sz]e|cover|reflect|focus))"
)
# No finished sentence ends so.
DANGLING = r"(?:,|\s(?:an|the|and|or|but|if|because|unless|whether|when|than))\Z"
MOST_JSON_ATTEMPTS = 200


class Reply(NamedTuple):
    lessons: list[Lesson]
    # The model's own verdict on the run, if it gave one.
    outcome: str | None
    # Its end is missing, so `lessons` has only those that were finished before it.
    cut_off: bool = False
    # What the model says of each lesson.
    kinds: Sequence[Kind] = ()


class _Item(NamedTuple):
    lesson: Lesson
    kind: Kind


def parse_reply(text: str, *, cut_off: bool = False) -> Reply:
    """Raises NoLessonError, saying why, unless the reply has a lesson or says that there is none."""
    opened = open_envelope(text)
    text = drop_thinking(opened.text)
    drafts = read_drafts(text)
    if not any(draft.labels for draft in drafts):
        drafts = read_drafts(_xml_as_markdown(text))
    cut_off = cut_off or opened.cut_off or _ends_mid_content(drafts[-1])
    if cut_off:
        # Only the start of the next item shows for certain that one is finished.
        del drafts[-1]
    drafts = [draft for draft in drafts if draft.labels]
    items = _usable(_Item(_from_draft(draft), read_kind(draft.text("kind"))) for draft in drafts)
    if not items:
        found, has_open_end = _from_json(text)
        items = _usable(found)
        cut_off = cut_off or (bool(items) and has_open_end)
    if not items and (cut_off or not re.search(NO_LESSONS, text)):
        raise NoLessonError(f"no lesson found: {_why_none(text, drafts, cut_off)}")
    return Reply([item.lesson for item in items], _verdict(text), cut_off, [item.kind for item in items])


def reply_text(text: str) -> str:
    """What the model said, without envelope or thinking. Empty if it said nothing else."""
    try:
        return drop_thinking(open_envelope(text).text)
    except NoLessonError:
        return ""


def read_verdict(text: str) -> str | None:
    return _verdict(reply_text(text))


def lesson_from_record(record: dict[str, Any]) -> Lesson:
    fields = {name.lower(): as_text(value).strip() for name, value in record.items()}
    return Lesson(fields.get("title", ""), fields.get("description", ""), fields.get("content", ""))


def _xml_as_markdown(text: str) -> str:
    if "</content>" not in text:
        return ""
    closed = re.sub("</(?:title|description|kind|content)>", "\n\n---\n", text)
    return re.sub("<(title|description|kind|content)>", "\n## \\1: ", closed)


def _verdict(text: str) -> str | None:
    verdicts = [outcome_of(word) for word in re.findall(VERDICT, text)]
    return next((verdict for verdict in reversed(verdicts) if verdict in ("success", "failure")), None)


def _ends_mid_content(last: Draft) -> bool:
    if last.open != "content":
        return False
    return last.unfinished or bool(re.search(DANGLING, last.text("content")[-20:]))


def _from_draft(draft: Draft) -> Lesson:
    title = draft.text("title").partition("\n")[0] or (draft.heading.value if draft.heading else "")
    paragraphs = re.split(r"(\n[ \t]*+\n|\n(?=Let me know|I hope))", draft.text("content"))
    # A remark does not come before the last code block.
    first = max((at for at, each in enumerate(paragraphs) if "```" in each), default=0) + 2
    end = next((at for at in range(first, len(paragraphs), 2) if re.match(REMARK, paragraphs[at])), None)
    content = "".join(paragraphs[:end]).strip()
    if "\n" not in content:
        content = content.removeprefix("- ")
    return Lesson(_unwrap(title), _unwrap(one_line(draft.text("description"))), content)


def _unwrap(text: str) -> str:
    match = re.fullmatch(r'\*\*([^*]+)\*\*|"([^"]+)"', text.strip())
    return match[1] or match[2] if match else text.strip()


def _from_json(text: str) -> tuple[list[_Item], bool]:
    """The lessons, and whether the JSON breaks off.

    Each whole object is read by itself, so prose round the JSON or a cut-off end costs nothing.
    """
    decoder, opening = json.JSONDecoder(strict=False), re.compile(r'\{\s*+"')
    text = re.sub(r",(?=[ \t]*+\n\s*+[}\]])", "", text)
    items: list[_Item] = []
    at, failures, last_is_broken = 0, 0, False
    while failures < MOST_JSON_ATTEMPTS and (start := opening.search(text, at)):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            at = start.end()
            failures += 1
            last_is_broken = True
        else:
            items += _items_within(value)
            last_is_broken = False
    return items, last_is_broken or text[at:].strip().startswith(",")


def _items_within(value: Any) -> Iterator[_Item]:
    if isinstance(value, dict) and (lesson := lesson_from_record(value)).title and lesson.content:
        yield _Item(lesson, _kind_in(value))
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _items_within(each)


def _kind_in(record: dict[str, Any]) -> Kind:
    fields = {name.lower(): as_text(value) for name, value in record.items()}
    # The quote may follow the kind's name, as in Markdown, or have a field of its own.
    return read_kind(f"{fields['kind']}\n{fields.get(ERROR, '')}") if fields.get("kind") else Kind()


def _usable(items: Iterable[_Item]) -> list[_Item]:
    distinct = {}
    for lesson, kind in items:
        if lesson.title and lesson.content and not _is_template(lesson):
            lesson = _unbracket(lesson)
            distinct[folded(lesson.title), canonical(lesson.content)] = _Item(lesson, kind)
    return list(distinct.values())


def _inside_brackets(text: str) -> str | None:
    match = re.fullmatch(r"<((?:[^<>]|<[^<>]*+>)++)>|\[([^\[\]]++)\]|\{([\w ]++)\}", text)
    return match[match.lastindex or 0].strip() if match else None


def _is_template(lesson: Lesson) -> bool:
    title, content = _inside_brackets(lesson.title), _inside_brackets(lesson.content)
    if not (title and content):
        return lesson.content.strip(".… ").lower() in ("", "n/a", "none")
    words = r"(?i)\b(?:title|lesson|memory item|sentences?|insights?|content|words)\b"
    return bool(re.search(words, title) and (" " not in title or re.search(words, content)))


def _unbracket(lesson: Lesson) -> Lesson:
    """Brackets round the title show that the model copied the template's; elsewhere they are text."""
    title = _inside_brackets(lesson.title)
    if not title or not (" " in title or _inside_brackets(lesson.content)):
        return lesson
    description, content = (_inside_brackets(text) or text for text in (lesson.description, lesson.content))
    return Lesson(title, description, content)


def _why_none(text: str, drafts: list[Draft], cut_off: bool) -> str:
    if cut_off:
        return "the reply was cut off before its first lesson ended"
    if not text:
        return "the reply is empty"
    if any(_is_template(lesson) for lesson in map(_from_draft, drafts) if lesson.content):
        return "the reply only repeats the template"
    if any(draft.heading or "title" in draft.labels for draft in drafts):
        return "no item has both a title and a content"
    if text.startswith(("{", "[")):
        return "it is JSON, but no object in it has a title and a content"
    return "the reply has no `## Title` with a `## Content`; the model may have gone on with the task"
