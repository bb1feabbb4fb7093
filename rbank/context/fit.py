"""Sharing a budget among the sections of a text, so that a long one cannot starve the others."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rbank.text.plain import clip

# Less of an entry than this tells the reader nothing.
SHORTEST_CLIP = 8


class Section(NamedTuple):
    # Gives the section in at most so many characters, or nothing.
    render: Callable[[int], str]
    weight: int = 1


def fit(sections: Sequence[Section], budget: int) -> list[str]:
    """Each section's text, together within the budget. What one does not need goes to the others."""
    texts = [section.render(budget) for section in sections]
    if sum(map(len, texts)) <= budget:
        return texts
    wanted = [index for index, text in enumerate(texts) if text]
    left, weight = budget, sum(sections[index].weight for index in wanted)
    # The most modest go first, so that what they leave of their shares is passed on.
    for index in sorted(wanted, key=lambda index: len(texts[index]) / sections[index].weight):
        texts[index] = sections[index].render(left * sections[index].weight // weight)
        left -= len(texts[index])
        weight -= sections[index].weight
    # Whole entries seldom fill a share exactly. What is over goes first to the sections that got nothing.
    for index in sorted(wanted, key=lambda index: (bool(texts[index]), -sections[index].weight)):
        room = left + len(texts[index])
        texts[index] = sections[index].render(room)
        left = room - len(texts[index])
    return texts


def listing(
    head: str,
    entries: Sequence[str],
    *,
    between: str,
    tail: str = "\n",
    preferred: Iterable[int] | None = None,
    more: str = "",
    whole: bool = False,
) -> Callable[[int], str]:
    """A section of whole entries, in their own order. Only an entry that would stand alone is clipped.

    `preferred` lists the entries' places, the most wanted first; by default the newest are.
    `more` words the count of those left out, as in "(+{} more)". With `whole`, nothing is clipped.
    """
    order = list(range(len(entries) - 1, -1, -1) if preferred is None else preferred)

    def choose(room: int) -> list[str]:
        chosen, room = [], room + len(between)
        for index in order:
            if (size := len(entries[index]) + len(between)) <= room:
                chosen.append(index)
                room -= size
        return [entries[index] for index in sorted(chosen)]

    def render(limit: int) -> str:
        room = limit - len(head) - len(tail)
        if not entries:
            return ""
        shown = choose(room)
        if len(shown) == len(entries):
            return head + between.join(entries) + tail
        # The room that the count of those left out needs.
        note = 0
        if more and len(entries) > 1:
            note = len(between) + len(more.format(len(entries)))
        if note and (fewer := choose(room - note)):
            shown = [*fewer, more.format(len(entries) - len(fewer))]
        elif not shown:
            if whole or room < SHORTEST_CLIP:
                return ""
            if note and room - note >= 10 * SHORTEST_CLIP:
                shown = [clip(entries[order[0]], room - note), more.format(len(entries) - 1)]
            else:
                shown = [clip(entries[order[0]], room)]
        return head + between.join(shown) + tail

    return render


def bullets(
    heading: str, entries: Sequence[str], preferred: Iterable[int] | None = None, *, whole: bool = False
) -> Callable[[int], str]:
    """A Markdown heading and its list, which ends by saying how many entries were left out."""
    head = f"## {heading}\n- "
    return listing(head, entries, between="\n- ", preferred=preferred, more="(+{} more)", whole=whole)
