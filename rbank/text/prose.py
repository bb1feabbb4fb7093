"""The whole sentences in a message, without the code, logs and quotations pasted between them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rbank.text.memory_tag import strip_blocks
from rbank.text.plain import clip, printable
from rbank.text.redact import redact, redact_request

# Longer than any secret that is known only by its end.
SECRET_MARGIN = 1000
LONGEST_LINE = 20_000
LONGEST_SENTENCE = 600
DOCUMENT_FROM = 1200
STOPS = (". ", "; ", "! ", "? ", "。", "\n")
FENCE = re.compile(r"(`{3,}+|~{3,}+)[^`]*$")
BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
HEADING = re.compile(
    r"#{1,6}\s+(.+)|\*\*([^*]+?):?\*\*:?$|<(\w+)>$|(?:\d\. )?([A-Z][A-Za-z ]{2,28}):$|[-=_*─]{3,}$"
)
NOT_PROSE = re.compile(
    r"[>|$}{\]│├└]|//|/\*|#\S|@@|\+\+\+|E {2,}|\[?\d{4}-\d\d-\d\d[T ]\d\d:|\[?\d\d:\d\d:\d\d|\d+[:→\t]"
    r"|\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|TRACE|FAIL(?:ED)?|PASS(?:ED)?)\b(?!: (?:[Nn]ever|[Dd]o not))"
    r"|npm (?:ERR|WARN|error|warn)|(?:error|warning|fatal|panic|hint|help|remote)(?:\[\w+\])?: "
    r"|[\w.]*(?:Error|Exception|Warning)(?:\[\w+\])?:|Traceback |File \"|at \S+ ?\(|[\w./\\-]+:\d+:"
    r"|(?:def|class|func|fn|function) \w+ ?[(:{]|(?:const|let|var) \w+ ?[=:]|(?:raise|throw|assert) \S*[(.]"
    r"|assert .*,|import \S+$|from \S+ import |[\w.\[\]]+ [-+:]?= |[\w.]+\(.*\)[;:]?$"
)
INDENTED_PROSE = re.compile(r"[A-Z][a-z']*,? [^={}]+")
SENTENCE_END = re.compile(r"`[^`]{1,200}`|(?P<end>[.!?][\"'”’)*]{0,3}(?= )|[。！？])")
ABBREVIATION = re.compile(r"(?i)(?:\b(?:e\.g|i\.e|vs|cf|approx|incl|mr|mrs|ms|dr|fig)|\.\.)\.$")
UNFINISHED = re.compile(r"(?:,|\b(?:a|an|the|and|or|but|to|of|in|on|for|with|not|never|always|any|that))$")
CONTINUATION = re.compile(r"(?:unless|without|except|until|because|or|that|which|than|before|after)\b")
LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\((?!http)[^()\s]{1,400}\)")


class Sentence(NamedTuple):
    text: str
    # The heading that it stands under; "-" under a line across the page; empty before the first.
    heading: str
    # For an item of a list, the line that opens the list.
    lead_in: str
    listed: bool
    # Its place in its paragraph or list item.
    place: int


class Paragraph(NamedTuple):
    lines: list[str]
    heading: str
    lead_in: str = ""
    listed: bool = False


def opening(text: str, limit: int) -> str:
    """The start of a text, fit to show. Only as much is redacted as can be seen."""
    text = strip_blocks(text).strip()
    start = redact(printable(text[: limit + 2 * SECRET_MARGIN]))
    if len(start) < limit + SECRET_MARGIN and len(text) > limit + 2 * SECRET_MARGIN:
        start = redact(printable(text))
    return clip(start.strip(), limit)


def shorten(text: str, limit: int, least: int | None = None) -> str:
    """Like `clip`, but ending with a sentence if that keeps `least` characters, or else with a word."""
    if len(text) <= limit or limit < 20:
        return clip(text, limit)
    start = text[: limit - 1]
    sentence_end = max(start.rfind(ending) for ending in STOPS)
    if sentence_end >= (limit * 0.7 if least is None else least):
        return start[: sentence_end + 1].rstrip() + " …"
    return (start.rpartition(" ")[0] if " " in start[-20:] else start) + "…"


def lead(text: str, least: int, most: int) -> str:
    """The fewest whole sentences that come to `least` characters. Only one that runs past `most` is cut."""
    if len(text) <= 2 * least:
        # A cut would save little, and the last words may turn the sense.
        return text
    ends = (end + 3 for ending in STOPS if (end := text.find(ending, least, most)) >= 0)
    return shorten(text, min(ends, default=most), least // 2)


def sentences(text: str) -> list[Sentence]:
    """The prose of a message, redacted, with each sentence on one line."""
    return [
        Sentence(sentence, paragraph.heading, paragraph.lead_in, paragraph.listed, place)
        for paragraph in _paragraphs(redact_request(strip_blocks(printable(text))))
        for place, sentence in enumerate(_split(" ".join(" ".join(paragraph.lines).split())))
    ]


def is_pasted(sentence: Sentence, message: str) -> bool:
    """In a long message from the user, what stands under headings is a document that they brought along."""
    return bool(sentence.heading) and len(message) > DOCUMENT_FROM


def plain(sentence: str) -> str:
    """An agent's sentence without the Markdown that only costs room."""
    return LINK.sub(r"\1", sentence).replace("**", "")


def _split(paragraph: str) -> Iterator[str]:
    start = 0
    for match in SENTENCE_END.finditer(paragraph):
        end = match.end()
        if match["end"] and not ABBREVIATION.search(paragraph[max(end - 8, 0) : end]):
            yield paragraph[start:end].strip()
            start = end
    if rest := paragraph[start:].strip():
        yield rest


def _paragraphs(text: str) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    heading = lead_in = previous = ""
    for raw in unfenced(text):
        line = raw.strip()
        bullet = BULLET.match(line)
        if not line or len(line) > LONGEST_LINE:
            line = ""
        elif previous and not bullet and _continues(previous, line):
            paragraphs[-1].lines.append(line)
        elif match := HEADING.match(line):
            heading, lead_in, line = match[match.lastindex] if match.lastindex else "-", line, ""
        elif bullet:
            paragraphs.append(Paragraph([line[bullet.end() :]], heading, lead_in, listed=True))
        elif _is_code(raw):
            line = ""
        else:
            # What is copied from a terminal keeps its margin.
            heading = heading or ("-" if raw.startswith("  ") and not previous else "")
            paragraphs.append(Paragraph([line], heading))
            lead_in = list(_split(line))[-1] if line.endswith(":") else ""
        previous = line
    return paragraphs


def _is_code(raw: str) -> bool:
    line = raw.strip()
    if NOT_PROSE.match(line) or line.endswith(("{", ");")):
        return True
    # A prompt written inside a program is indented too.
    return raw.startswith(("    ", "\t")) and not INDENTED_PROSE.fullmatch(line)


def _continues(previous: str, line: str) -> bool:
    """Whether a sentence was wrapped here. People also type one thought a line, with no full stop."""
    if previous[-1] in ".!?:。！？" or NOT_PROSE.match(line):
        return False
    if UNFINISHED.search(previous[-10:]) or CONTINUATION.match(line):
        return True
    return len(previous) >= 60 and (line[0].islower() or line[0] in "`(")


def unfenced(text: str) -> Iterator[str]:
    """The lines outside fences. A block short enough to be a command is given as an item of inline code."""
    fence, code = "", list[str]()
    for line in text.split("\n"):
        match = FENCE.match(line.strip())
        if not fence:
            fence, code = match[1] if match else "", []
            yield "" if match else line
        elif match and match[1].startswith(fence):
            fence, inline = "", "; ".join(code)
            if 0 < len(code) <= 2 and len(inline) <= 100 and "`" not in inline:
                yield from (f"- `{inline}`", "")
        elif line.strip():
            code.append(line.strip())
