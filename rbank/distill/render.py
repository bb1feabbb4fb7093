"""Writes notes as a briefing within a budget. What is pinned is served first."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from rbank.context.fit import Section, bullets, fit
from rbank.distill.cues import values_in
from rbank.distill.notes import FILES, MINOR, USER, Line, Notes, Part, preferred, quoted
from rbank.distill.paths import list_files, more_line
from rbank.text.memory_tag import TAG
from rbank.text.plain import clip, defuse
from rbank.text.prose import lead, shorten

Render = Callable[[int], str]

TITLE = "# Briefing on the conversation so far"
END = "(End of the briefing.)"
# In less room than this, a title would cost too much of it.
SMALLEST_FRAMED = 200
# Nothing else is worth a line until the pinned parts have this much.
PINNED_AT_LEAST, PINNED_SHARE = 1800, 0.75
# A request is cut no shorter than this to make room for the story.
SHORTEST_REQUEST = 250
ROOM_FOR_A_COUNT = 32
# A passage is left out rather than cut shorter. Its first sentences may run on to the second length.
SHORTEST_PASSAGE, LONGEST_LEAD = 130, 420
# The weight of each part that is not pinned. Passages may be cut; the other parts keep whole sentences.
PASSAGES = {Part.REPORT: 7, Part.HISTORY: 10, Part.EARLIER: 10}
SENTENCES = {
    Part.PLAN: 4,
    Part.OPEN: 3,
    Part.TRIED: 3,
    Part.FACTS: 3,
    Part.ACTIONS: 3,
    Part.DECISIONS: 2,
    Part.VALUES: 3,
}
SUMMARY_WEIGHT, MINOR_WEIGHT = 12, 2


def write_briefing(notes: Notes, budget: int, summary: str | None = None) -> str:
    """The briefing. A model's `summary` takes the place of all that is not pinned, but for the plan."""
    if not (notes.first or notes.latest or summary or any(notes.lines.values())):
        return ""
    head, end = (f"{TITLE}\n", f"{END}\n") if budget >= SMALLEST_FRAMED else ("", "")
    room = budget - len(head) - len(end)
    pinned_room = max(int(room * PINNED_SHARE), min(room, PINNED_AT_LEAST))
    texts = _fitted(_pinned(notes, room), pinned_room)
    left = room - sum(map(len, texts.values()))
    if summary is None:
        texts |= _story(notes, "".join(texts.values()), left)
    else:
        sections = {
            Part.SUMMARY: Section(partial(_summary, summary), SUMMARY_WEIGHT),
            Part.PLAN: _section(Part.PLAN, notes.lines[Part.PLAN]),
        }
        texts |= _fitted(sections, left)
    if len(texts[Part.EDITED]) < len(_files(notes, Part.EDITED, room, grouped=True)):
        # Edited files are being left out, so those that were only read are only counted.
        texts[Part.READ] = _files(notes, Part.READ, min(len(texts[Part.READ]), ROOM_FOR_A_COUNT))
    # What the story did not need goes back to the pinned parts.
    for part in (Part.RULES, Part.EDITED, Part.FIRST, Part.LATEST, Part.NOT_EDITED, Part.READ):
        spare = room - sum(map(len, texts.values()))
        texts[part] = _whole(notes, part, texts.get(Part.HISTORY, ""))(len(texts[part]) + spare)
    body = "".join(texts.get(part, "") for part in Part)
    return head + body + end if body else clip(notes.first or notes.latest, budget)


def _fitted(sections: dict[Part, Section], room: int) -> dict[Part, str]:
    return dict(zip(sections, fit(list(sections.values()), room), strict=True))


def _pinned(notes: Notes, room: int) -> dict[Part, Section]:
    """The pinned parts, each asking only for what it cannot do without."""

    def at_most(part: Part, most: int) -> Render:
        return lambda limit: _whole(notes, part)(min(limit, max(most, SHORTEST_REQUEST)))

    def files(part: Part, in_full: int, most: int) -> Render:
        grouped = sum(len(path) + 3 for path in notes.texts(part)) > in_full
        return lambda limit: _files(notes, part, min(limit, most), grouped=grouped)

    return {
        Part.WHOSE: Section(_sentences(Part.WHOSE, notes.lines[Part.WHOSE]), 4),
        Part.FIRST: Section(at_most(Part.FIRST, room // 8 if notes.latest else room // 3), 4),
        Part.RULES: Section(_whole(notes, Part.RULES), 6),
        Part.LATEST: Section(at_most(Part.LATEST, room // 8), 3),
        Part.EDITED: Section(files(Part.EDITED, room // 4, room), 6),
        Part.NOT_EDITED: Section(files(Part.NOT_EDITED, room // 20, room), 1),
        Part.READ: Section(files(Part.READ, room // 20, room // 4), 1),
    }


def _whole(notes: Notes, part: Part, history: str = "") -> Render:
    if part in FILES:
        return partial(_files, notes, part)
    if part is Part.RULES:
        return _sentences(part, notes.lines[part])
    request = notes.first if part is Part.FIRST else notes.latest
    return partial(_request, part, request, _remarks(notes, part, history))


def _remarks(notes: Notes, part: Part, history: str) -> list[str]:
    """Those on a request, without any whose quotation stands elsewhere."""
    elsewhere = {_quotation(line) for line in history.split("\n") if line.startswith(f"- {USER}")}
    if part is Part.FIRST:
        # The latest request needs its remarks more: a "yes" says nothing alone.
        elsewhere.update(map(_quotation, notes.texts(Part.LATEST)))
        elsewhere.add(quoted(notes.latest))
    return [remark for remark in notes.texts(part) if _quotation(remark) not in elsewhere]


def _quotation(line: str) -> str:
    """The request that a line such as `User: "…"` or `(asked before that: "…")` quotes."""
    return line.partition(": ")[2].removesuffix(")").partition(" (in reply to: ")[0]


def _files(notes: Notes, part: Part, room: int, *, grouped: bool = False) -> str:
    paths = [_safe(path) for path in notes.texts(part)]
    return list_files(part.value, paths, room, notes.left_out.get(part, 0), grouped=grouped)


def _story(notes: Notes, pinned: str, room: int) -> dict[Part, str]:
    """The parts that are not pinned.

    A sentence keeps its own line even if a passage holds it, since the next briefing may drop the passage.
    """
    sections = {}
    for part, weight in PASSAGES.items():
        lines = [line for line in notes.lines[part] if not _is_pinned(line.text, pinned)]
        sections[part] = Section(_passages(part, lines), weight)
    listed = set(notes.texts(Part.RULES))
    for part in SENTENCES:
        lines = [line for line in notes.lines[part] if line.text not in listed or part is Part.PLAN]
        listed.update(line.text for line in lines)
        sections[part] = _section(part, lines)
    # The agent's values are many, so those that the rest of the briefing gives are not given again.
    told = pinned + "".join(text for part, text in _fitted(sections, room).items() if part is not Part.VALUES)
    values = []
    for line in notes.lines[Part.VALUES]:
        is_users = line.rank == 0
        known = pinned if is_users else told
        if not all(value in known for value in values_in(line.text)):
            values.append(line)
    return _fitted(sections | {Part.VALUES: _section(Part.VALUES, values)}, room)


def _is_pinned(line: str, pinned: str) -> bool:
    """Whether the user's message already stands whole, in a remark on a request or as a rule."""
    if not line.startswith(USER):
        return False
    quotation = _quotation(line)
    return f": {quotation})" in pinned or f"\n- {quotation[1:-1]}\n" in pinned


def _section(part: Part, lines: Sequence[Line]) -> Section:
    is_minor = all(line.rank >= MINOR for line in lines)
    return Section(_sentences(part, lines), MINOR_WEIGHT if is_minor else SENTENCES[part])


def _request(part: Part, text: str, remarks: Sequence[str], room: int) -> str:
    """A request word for word: in quotes, or if it has several lines in a fence that it cannot close."""
    text = _safe(text[: room + 1] if part is Part.FIRST else text)
    if "\n" in text:
        longest = max(map(len, re.findall("~+", text)), default=0)
        fence = "~" * max(longest + 1, 3)
        before, after = f"## {part.value}\n{fence}\n", f"\n{fence}\n"
    else:
        before, after = f'## {part.value}\n"', '"\n'
    remark = "".join(f"- {_safe(each)}\n" for each in remarks)
    if len(before + text + after + remark) <= room:
        after += remark
    limit = room - len(before) - len(after)
    if not text or limit < min(len(text), 8):
        return ""
    if part is Part.LATEST and len(text) > limit > 2 * SHORTEST_PASSAGE:
        # After something pasted, the request itself often comes last.
        ending = text[-limit // 4 :].partition(" ")[2]
        return f"{before}{clip(text, limit - len(ending) - 1)} {ending}{after}"
    return before + clip(text, limit) + after


def _summary(text: str, room: int) -> str:
    """A model's text, in which no line can pass for one of the briefing's own."""
    text = re.sub(r"(?m)^#{1,2}(?!#)", "###", _safe(text)).replace(END, "")
    head = f"## {Part.SUMMARY.value}\n"
    return f"{head}{shown}\n" if (shown := shorten(text.strip(), room - len(head) - 1)) else ""


def _sentences(part: Part, lines: Sequence[Line]) -> Render:
    # A plan's next steps matter more than its last.
    if part is Part.PLAN:
        order = sorted(range(len(lines)), key=lambda at: lines[at].rank)
    else:
        order = preferred(lines)
    return bullets(part.value, [_safe(line.text) for line in lines], order, whole=True)


def _passages(part: Part, lines: Sequence[Line]) -> Render:
    """Passages cut between sentences, since a few that say something beat many stubs."""
    texts = [_safe(line.text) for line in lines]
    leads = [lead(text, SHORTEST_PASSAGE, LONGEST_LEAD) for text in texts]
    head = f"## {part.value}\n"

    def render(room: int) -> str:
        shown: dict[int, str] = {}
        left = room - len(head) - len(more_line(len(texts)))
        for place in preferred(lines):
            if len(leads[place]) + 3 > left:
                break
            shown[place] = leads[place]
            left -= len(leads[place]) + 3
            # What matters most is told in full before the rest is begun.
            if lines[place].rank < 0:
                left -= grow(shown, place, left // 2)
        for place in shown:
            left -= grow(shown, place, left)
        more = more_line(len(texts) - len(shown))
        return head + "".join(f"- {shown[place]}\n" for place in sorted(shown)) + more if shown else ""

    def grow(shown: dict[int, str], place: int, spare: int) -> int:
        before = shown[place]
        longer = shorten(texts[place], len(before) + spare, 0)
        shown[place] = max(before, longer, key=len)
        return len(shown[place]) - len(before)

    return render


def _safe(text: str) -> str:
    return defuse(text, TAG)
