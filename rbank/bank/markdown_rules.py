"""Cuts Markdown into rules, each with what it needs to stand alone."""

import re
from dataclasses import dataclass, field
from textwrap import indent

from rbank.inputs.rule_files import ABOUT_RULES, DIRECTIVE
from rbank.text.marked_section import blocks
from rbank.text.plain import one_line, printable

BULLET = r" *(?:[-*+]|\d+[.)])[ \t]*(?:\[[ xX]\] )?"
# A paragraph that only makes sense after the rule before it.
SEQUEL = (
    r"(?i)\W*+(?:why|reason|how to apply|(?:for )?examples?|good|bad"
    r"|instead(?! of)|otherwise|except|then|but|and|this|that|these|it)\b"
)
# An import of another file, links or badges alone, and the sentence with which `/init` opens a file.
NO_RULE = (
    r"(?i)@\S++|(?:(?:\[?!)?\[[^\]\n]*+(?:\]\([^)\s]*+\))++\s*+)++"
    r"|this file provides guidance to .{0,100}\."
)
NEGATIVE = r"(?i)\b(?:not?|never|don['’]?ts?|avoid|forbidden|bad|old|deprecated|anti)\b"
TITLE_FILLER = r"(?i)\b(?:\S+\.md|project|repository|agents?|claude|index|notes|our|my|for|learned)\b"
# A list of nothing longer than this is an enumeration, not a list of rules.
WORDS_IN_A_NAME = 3


@dataclass
class _Block:
    kind: str
    text: str
    # Of a heading.
    level: int = 0
    # Of a list.
    items: list[str] = field(default_factory=list)


def split_rules(text: str, *, whole_project: bool = False) -> list[str]:
    """In a file for the whole project, a title above the sections is only the project's name."""
    # Text that was pasted from a web page or a word processor has spaces and bullets of its own.
    text = re.sub(r"(?m)^( *)•[ \t]", r"\1- ", printable(text).replace("\xa0", " "))
    found = _top_blocks(text)
    if found and _is_bare_title(found, whole_project):
        del found[0]
    headings: list[_Block] = []
    body: list[_Block] = []
    rules: list[str] = []
    for block in [*found, _Block("heading", "")]:
        if block.kind != "heading":
            body.append(block)
            continue
        titles = [heading.text for heading in headings]
        if not body and headings and block.level <= headings[-1].level and DIRECTIVE.search(titles[-1]):
            # The heading is the rule.
            body = [_Block("paragraph", titles.pop())]
        rules += [under(" > ".join(titles), rule) for rule in _rules_of(body, titles[-1] if titles else "")]
        headings = [heading for heading in headings if heading.level < block.level] + [block]
        body = []
    return rules


def under(context: str, rule: str) -> str:
    """A rule led by the heading, the lead-in or the scope that it stood under."""
    if not context:
        return rule
    opens_a_block = re.match(r"```|~~~|[|> ]", rule)
    if not context.rstrip("*_").endswith((":", "：")):
        context += ":"
    return context + ("\n" if opens_a_block else " ") + rule


def _top_blocks(text: str) -> list[_Block]:
    lines = text.split("\n")
    found: list[_Block] = []
    for token in blocks(text):
        if not token.map or token.level > 1:
            continue
        source = "\n".join(lines[token.map[0] : token.map[1]]).rstrip()
        if token.type == "list_item_open":
            found[-1].items.append(_item_text(source))
        elif token.type == "inline" and found[-1].kind == "heading":
            found[-1].text = one_line(token.content).strip("*")
        elif token.level == 0:
            level = int(token.tag[1]) if token.type == "heading_open" else 0
            found.append(_Block(token.type.removesuffix("_open"), source, level))
    return [block for block in found if not _is_decoration(block)]


def _is_decoration(block: _Block) -> bool:
    if block.kind == "html_block":
        # Text between tags such as <important> is a rule, but a comment is not.
        return not re.sub(r"(?s)<!--.*?(?:-->|\Z)|<[^<>]*+>", "", block.text).strip()
    return block.kind == "hr" or not block.text


def _item_text(source: str) -> str:
    """Nested items keep their indentation, so that among other rules they are still this one's."""
    return re.sub(rf"\A{BULLET}", "", source).strip()


def _is_bare_title(found: list[_Block], whole_project: bool) -> bool:
    """Whether the first block names the whole file, and so adds nothing to a rule."""
    title, *rest = found
    levels = [block.level for block in rest if block.kind == "heading"]
    if title.level != 1 or 1 in levels or re.search(NEGATIVE, title.text):
        return False
    if whole_project and levels:
        return True
    # "Python conventions" says what its rules are about, where "Conventions" does not.
    subject = re.sub(TITLE_FILLER, "", title.text)
    return not re.search(r"\w", ABOUT_RULES.sub("", subject))


def _rules_of(body: list[_Block], heading: str) -> list[str]:
    """The rules under one heading."""
    rules: list[str] = []
    lead_in = ""
    for block, following in zip(body, [*body[1:], None], strict=False):
        if block.kind in ("bullet_list", "ordered_list"):
            rules += _rules_of_list(block, lead_in, heading)
            lead_in = ""
        elif block.kind not in ("paragraph", "html_block"):
            # Code, a table or a quotation belongs to what stands before it.
            _continue(rules, block.text)
        elif following and following.items and _leads_in(block.text):
            lead_in = block.text
        elif re.match(SEQUEL, block.text) or (rules and rules[-1].rstrip("*").endswith(":")):
            _continue(rules, block.text)
        else:
            rules += _rules_of_paragraph(block.text)
    return [rule for rule in rules if rule and not re.fullmatch(NO_RULE, rule)]


def _continue(rules: list[str], text: str) -> None:
    if rules:
        rules[-1] += f"\n\n{text}"
    else:
        rules.append(text)


def _leads_in(paragraph: str) -> bool:
    return not paragraph.rstrip("*_").endswith((".", "!", "?", "。"))


def _rules_of_paragraph(text: str) -> list[str]:
    """Some people write a rule a line, with no bullets."""
    lines = [line.strip() for line in text.split("\n")]
    each_is_a_rule = all(line[:1].isupper() and DIRECTIVE.search(line) for line in lines)
    return lines if each_is_a_rule else [text.strip()]


def _rules_of_list(block: _Block, lead_in: str, heading: str) -> list[str]:
    if all(re.fullmatch(NO_RULE, item) for item in block.items):
        return []
    context = lead_in or heading
    are_steps = block.kind == "ordered_list" and not ABOUT_RULES.search(context)
    are_names = all(len(item.split()) <= WORDS_IN_A_NAME and item.isascii() for item in block.items)
    if context and (are_steps or (are_names and not DIRECTIVE.search(block.text))):
        return [f"{lead_in}\n{indent(block.text, '  ')}".lstrip("\n")]
    items = [item for item in block.items if item and not re.fullmatch(NO_RULE, item)]
    # On one line, so that among other rules neither half is read alone.
    return [under(lead_in, item) for item in items]
