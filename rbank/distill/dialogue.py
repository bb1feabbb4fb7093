"""What the words of a conversation show: its course, its rules, its facts and what is left open."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, islice
from typing import NamedTuple

from rbank.distill import cues
from rbank.distill.notes import AGENT, Line, once, said_earlier, user_line
from rbank.distill.rules import has_plain_order, rule_line, rules_in
from rbank.text.bare_reply import is_bare_reply
from rbank.text.plain import clip
from rbank.text.prose import Sentence, is_pasted, opening, plain, sentences, shorten
from rbank.transcripts.message import Message

MOST_TURNS, MOST_LINES, MOST_PROGRESS_NOTES = 60, 40, 16
# How much of each speaker's text is searched, from its end.
CUE_SEARCH_CHARS, VALUE_SEARCH_CHARS = 1_000_000, 150_000
# Further than this many turns from both ends, only a plain order is looked for.
CLOSELY_READ = 1000
LONGEST_VALUE_LINE = 300
# Such a reply is understood only beside what it replies to.
SHORT_REPLY = re.compile(
    r"(?is)(?:y|yes|yeah|yep|no|nope|ok|okay|sure|go|do|option|the \w+ one|both|\d)\b.{0,40}"
)
# Anything shorter is a note on progress, and the notes before it are needed too.
SHORTEST_REPORT = 300
OFFER = re.compile(r"(?i)\?\W*$|^if you(?:'d| would)? (?:want|like)|\bI can (?:also|next)\b")
FILLER = re.compile(
    r"(?i)(?:perfect|great|excellent|good|nice|ok|okay|sure|yes)(?: point| question)?\W*$"
    r"|(?:now,? )?(?:let me|here's what|here's a summary) .{0,80}:$"
)


class Turn(NamedTuple):
    """A message from the user, and all up to their next."""

    asked: str
    said: list[str]
    used_tools: bool


class Talk:
    """The user's and the agent's words. A message is split into sentences only if it is needed."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.turns = _turns(messages)
        spoken = (m for m in messages if m.role in ("user", "assistant") and not m.summary)
        # Newest first, and each text once.
        self._texts = {message.text: message.typed for message in reversed(list(spoken))}
        self._last_role = messages[-1].role if messages else ""
        self._sentences = cache(sentences)

    def rules(self) -> list[Line]:
        found = cache(lambda text: [rule_line(rule) for rule in rules_in(text)])
        lines: list[Line] = []
        for place, turn in enumerate(self.turns):
            if min(place, len(self.turns) - place) < CLOSELY_READ or has_plain_order(turn.asked):
                said = "".join(self.turns[place - 1].said[-1:]) if place else ""
                # A wish in the agent's own words is being quoted back to it.
                lines += [line for line in found(turn.asked) if not line.rank or line.text not in said]
        return once(lines)

    def marked(self, cue: cues.Cue) -> list[Line]:
        """The newest sentences of this kind. The user's outrank the agent's."""
        lines = (
            Line(sentence, int(not typed))
            for text, typed in self._newest(CUE_SEARCH_CHARS)
            for sentence in reversed(self._marked_in(text, typed, cue))
        )
        return once(reversed(list(islice(lines, MOST_LINES))))

    def values(self) -> list[Line]:
        """For each concrete value, the last sentence that gave it."""
        seen: set[str] = set()
        lines: list[Line] = []
        for text, typed in self._newest(VALUE_SEARCH_CHARS):
            for sentence in reversed(self._own_sentences(text, typed)):
                shown = sentence.text if typed else plain(sentence.text)
                if len(shown) <= LONGEST_VALUE_LINE and (new := cues.values_in(shown) - seen):
                    seen |= new
                    lines.append(Line(shown, int(not typed)))
        return lines[::-1]

    def history(self, first: int) -> list[Line]:
        """Who said what, but for the request of turn `first`, the latest request and the last report."""
        lines, last_report = [], self._last_report()
        for place in range(max(len(self.turns) - MOST_TURNS, 0), len(self.turns)):
            turn, age = self.turns[place], len(self.turns) - 1 - place
            if turn.asked and age and place != first:
                asked = user_line(turn.asked).text + self.in_reply_to(place)
                lines.append(Line(asked, 3 if age >= 4 and is_bare_reply(turn.asked) else int(age >= 4)))
            is_greeting = place < first and not turn.used_tools
            if turn.said and place != last_report and not is_greeting:
                said = shorten(_joined(self.passages(turn.said[-1])), 800, 0)
                lines += [Line(AGENT + said, 0 if age < 2 else 2 if turn.used_tools else 4)] if said else []
        return lines

    def in_reply_to(self, place: int) -> str:
        """For a short reply, the question or offer that it answers."""
        said = self.turns[place - 1].said if place else []
        if not said or not SHORT_REPLY.fullmatch(self.turns[place].asked):
            return ""
        offer = self._offer(said[-1])
        return f' (in reply to: "{clip(offer, 240)}")' if offer else ""

    def report(self) -> list[Line]:
        """The agent's last message, after its notes on progress if it is no more than one itself."""
        said = self.turns[self._last_report()].said if self.turns else []
        if not said:
            return []
        passages = self.passages(said[-1])
        lines = [Line(text, int(1 < place < len(passages) - 1)) for place, text in enumerate(passages)]
        if sum(map(len, passages)) >= SHORTEST_REPORT and not self._last_role.startswith("tool"):
            return lines
        notes = (_joined(self.passages(text)) for text in said[-MOST_PROGRESS_NOTES:-1])
        return once([*(Line(shorten(note, 400, 0), 2) for note in notes if note), *lines])

    def open_threads(self) -> list[Line]:
        """What was said to be left undone, and whose move it is."""
        if not self.turns:
            return []
        last = self.turns[-1]
        recent = self._marked_in(last.asked, True, cues.OPEN)
        recent += self._marked_in(last.said[-1], False, cues.OPEN) if last.said else []
        earlier = (
            text for text, _ in self.marked(cues.OPEN) if text not in recent and not OFFER.search(text)
        )
        lines = [*map(said_earlier, earlier), *map(Line, recent)]
        if self._last_role.startswith("tool"):
            lines.append(Line("The conversation stops at a tool call, with no closing word from the agent."))
            # What a slash command tells the agent to do is a hidden message.
            if command := re.match(r"/[\w:-]+(?!\S)", opening(last.asked, 80)):
                lines.append(Line(f"The instructions of {command[0]} are left out and need loading again."))
        elif not last.said:
            lines.append(Line("The agent has not yet answered the user's last message."))
        elif offer := self._offer(last.said[-1]):
            lines.append(Line(f'The user has not yet answered: "{offer}"'))
        return lines

    def passages(self, text: str) -> list[str]:
        """A message as a line for each of its paragraphs and lists, each with its heading."""
        passages: list[str] = []
        heading = ""
        found = (each for each in self._sentences(text) if not FILLER.match(each.text))
        for _, group in groupby(_numbered(found), key=lambda pair: pair[0]):
            passage = [sentence for _, sentence in group]
            label = plain(passage[0].heading).rstrip(":") if passage[0].heading not in (heading, "-") else ""
            heading = passage[0].heading
            passages.append((f"{label}: " if label else "") + _joined(plain(each.text) for each in passage))
        # What is left of a line that only led up to code says nothing.
        return [each for each in passages if not each.endswith(":") or len(each) > 60]

    def _newest(self, most: int) -> Iterator[tuple[str, bool]]:
        """Each speaker's texts up to so many characters, and whether the user typed them."""
        left = {True: most, False: most}
        for text, typed in self._texts.items():
            if left[typed] > 0:
                left[typed] -= len(text)
                yield text, typed

    def _offer(self, text: str) -> str:
        ending = [plain(sentence.text) for sentence in self._sentences(text)[-2:]]
        return " ".join(filter(OFFER.search, ending))

    def _marked_in(self, text: str, typed: bool, cue: cues.Cue) -> list[str]:
        found = self._own_sentences(text, typed) if cue.may_be_in(text) else []
        # An agent's list items are mostly fragments, which mean nothing without their lead-in.
        whole = (each.text for each in found if typed or not each.listed or each.text.endswith("."))
        return [sentence if typed else plain(sentence) for sentence in whole if cue.marks(sentence)]

    def _own_sentences(self, text: str, typed: bool) -> list[Sentence]:
        return [each for each in self._sentences(text) if not (typed and is_pasted(each, text))]

    def _last_report(self) -> int:
        return next((place for place in range(len(self.turns) - 1, 0, -1) if self.turns[place].said), 0)


def _turns(messages: Sequence[Message]) -> list[Turn]:
    turns: list[Turn] = []
    for message in messages:
        if message.summary:
            continue
        if message.typed or not turns:
            turns.append(Turn(message.text if message.typed else "", [], False))
        if message.role == "assistant":
            turns[-1].said.append(message.text)
        elif message.role == "tool_call" and not turns[-1].used_tools:
            turns[-1] = turns[-1]._replace(used_tools=True)
    return turns


def _numbered(found: Iterator[Sentence]) -> Iterator[tuple[int, Sentence]]:
    """Each sentence with the number of its passage. A list belongs with the line that leads up to it."""
    number, heading = 0, ""
    for sentence in found:
        number += sentence.heading != heading or (sentence.place == 0 and not sentence.listed)
        heading = sentence.heading
        yield number, sentence


def _joined(texts: Iterable[str]) -> str:
    return " ".join(text if text[-1:] in ".!?:;,。" else f"{text};" for text in texts).removesuffix(";")
