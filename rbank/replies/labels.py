"""The lines that give a reply its structure, however a model decorated them."""

import re
from typing import NamedTuple

from rbank.replies.kinds import KIND_NAME

FIELD_NAMES = {
    "title": "title|标题|標題|タイトル|제목|t[ií]tulo|titre|titel|titolo|заголовок|название",
    "description": "description|描述|说明|說明|説明|概要|설명|descripci[oó]n|descri[cç][aã]o|descrizione"
    "|beschreibung|описание",
    "content": "contents?|内容|內容|내용|contenido|conte[uú]do|contenuto|contenu|inhalt|содержание",
    "kind": "kind",
}
ITEM_NAMES = "memory[ _]?item|memory|lesson|item|记忆(?:项目?|条目)?|記憶(?:項目?)?|メモリ(?:項目|アイテム)?"

EMPHASIS = r"\*{1,3}+|__"
DECORATION = (
    rf"(?P<indent>\s*+)(?P<hashes>#{{1,6}}+)?\s*+(?P<bullet>[-*+•]\s++)?(?P<early>{EMPHASIS})?"
    r"(?P<number>\d++(?:\.\d++)*+[.)]?\s*+)?(?:[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?\s*+)?"
    rf"(?P<late>{EMPHASIS})?"
)
FIELDS = "|".join(f"(?P<{field}>{names})" for field, names in FIELD_NAMES.items())
INDEX = r"\s*+#?(?:\d++|(?:[in]|one|two|three|four|five)\b)(?: ?(?:of|/) ?\d++)?(?: \([^()]{1,30}\))?\.?"
COLON = r"[:：]|\s++[:：](?!\S)"
LABEL = (
    rf"(?i){DECORATION}(?:{FIELDS}|(?P<item>{ITEM_NAMES})(?P<index>{INDEX})?)(?![^\W_]|-\w)"
    r"(?:\s\d++(?=[:：]))?"
    rf"(?P<inner>{COLON})?(?P<closed>{EMPHASIS})?(?P<outer>{COLON}|(?P<dash>\s++[-–—]\s))?"
    r"(?: #++$)?(?P<value>.*)"
)
RULE = r"(?:[-*_=─━] ?){3,}+|</(?:answer|output|response|memor\w+)>"


class Label(NamedTuple):
    # "title", "description", "content", "kind", or "item" for the line that starts a lesson.
    field: str
    value: str
    # Its heading level, or 0.
    level: int
    # Equal for labels that are written alike.
    style: tuple[object, ...]


def read_label(line: str) -> Label | None:
    if not (match := re.match(LABEL, line)):
        return None
    field = next(name for name in (*FIELD_NAMES, "item") if match[name])
    bold, value = match["early"] or match["late"], match["value"].strip()
    if bold and not match["closed"]:
        value = value.removesuffix(bold)
    if field == "content" and match["dash"]:
        # It may be the first bullet of a list, which only the lines after it can tell.
        value = f"- {value}"
    set_apart = bool(match["inner"] or match["outer"] or match["closed"])
    emphatic = bool(match["hashes"] or bold)
    if field == "item":
        numbered = match["index"] or match["number"]
        if (value and not (set_apart and numbered)) or not (numbered or emphatic):
            return None
    elif not set_apart and not match["hashes"]:
        return None
    if field == "kind" and not _may_be_a_kind(value, emphatic=emphatic):
        return None
    level = len(match["hashes"] or "")
    style = (level,) if level else (level, bool(match["bullet"]), bool(bold), len(match["indent"]))
    return Label(field, value, level, style)


def _may_be_a_kind(value: str, *, emphatic: bool) -> bool:
    """A content may well hold `kind: Deployment`, or a heading such as "Kind of data"."""
    return bool(re.match(KIND_NAME, value)) or (emphatic and not value.lower().startswith("of "))


def heading_level(line: str) -> int:
    match = re.match(r" {0,3}(#{1,6}) ", line)
    return len(match[1]) if match else 0


def is_rule(line: str) -> bool:
    return bool(re.fullmatch(RULE, line.strip()))
