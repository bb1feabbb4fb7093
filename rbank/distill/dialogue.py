"""What the words of a conversation show: its course, its rules, its facts and what is left open."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from rbank.distill import cues
from rbank.distill.notes import AGENT, MINOR, Line, once, said_earlier, user_line
from rbank.distill.rules import has_plain_order, rule_line, rules_in
from rbank.text.bare_reply import is_bare_reply
from rbank.text.plain import clip
from rbank.text.prose import Sentence, is_pasted, opening, plain, sentences, shorten
from rbank.transcripts.message import Message
from rbank.transcripts.step import Step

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
# It tells how things stand for the moment, which the next edit may change.
FOR_THE_MOMENT = r"(?i)\b(?:still|currently|yet|for now|right now|at the moment)\b"
# In camel case or snake case.
NAME_IN_CODE = r"\b(?=\w*(?:[a-z][A-Z]|[^\W_]_\w))\w+"
# So many of the last edits are searched for such a name.
MOST_EDITS = 200
# So many of the last turns are recent.
RECENT_REQUESTS, RECENT_REPLIES = 4, 2
# The ranks of the course of the conversation.
RECENT, OLD_REQUEST, OLD_WORK, OLD_BARE_REPLY, OLD_TALK = range(5)
REPLY_CHARS, PROGRESS_NOTE_CHARS = 800, 400


@dataclass
class Exchange:
    """A message from the user, and all up to their next."""

    # The place of its first message.
    at: int
    asked: str = ""
    # The request is in an agent's words, so it holds no rule of the user's.
    relayed: bool = False
    said: list[str] = field(default_factory=list)
    used_tools: bool = False


class Dialogue:
    """The user's and the agent's words. A message is split into sentences only if it is needed."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.turns = _exchanges(messages)
        self._messages = messages
        # Whether the user typed each text, newest first.
        self._typed: dict[str, bool] = {}
        for message in reversed(messages):
            if message.role in ("user", "assistant") and not message.summary:
                self._typed[message.text] = message.typed
        self._ends_at_tool = bool(messages) and messages[-1].is_tool
        self._sentences = cache(sentences)

    def turns_with_requests(self) -> list[int]:
        return [place for place, turn in enumerate(self.turns) if turn.asked]

    def turn_at(self, message_place: int) -> int:
        return sum(turn.at <= message_place for turn in self.turns) - 1

    def rules(self) -> list[Line]:
        found: dict[str, list[Line]] = {}
        lines: list[Line] = []
        for place, turn in enumerate(self.turns):
            is_near_an_end = min(place, len(self.turns) - place) < CLOSELY_READ
            if turn.relayed or not (is_near_an_end or has_plain_order(turn.asked)):
                continue
            if turn.asked not in found:
                found[turn.asked] = [rule_line(rule) for rule in rules_in(turn.asked)]
            # A wish in the agent's own words is being quoted back to it.
            said = self._said_before(place)
            lines += [line for line in found[turn.asked] if line.rank == 0 or line.text not in said]
        return once(lines)

    def marked(self, cue: cues.Cue) -> list[Line]:
        """The newest sentences of this kind. The user's outrank the agent's."""
        return _oldest_first(self._marked(cue))

    def facts(self, edits: Sequence[Step]) -> list[Line]:
        """Without the agent's word on how some code stood, once it has edited that code."""
        places = {
            message.text: at for at, message in enumerate(self._messages) if message.role == "assistant"
        }

        def still_holds(line: Line, message: str) -> bool:
            if self._typed[message] or not re.search(FOR_THE_MOMENT, line.text):
                return True
            names = re.findall(NAME_IN_CODE, line.text)
            later = (str(edit.call.input) for edit in edits[-MOST_EDITS:] if edit.at > places[message])
            return not any(name in text for text in later for name in names)

        return _oldest_first(found for found in self._marked(cues.FACT) if still_holds(*found))

    def values(self) -> list[Line]:
        """For each concrete value, the last sentence that gave it."""
        seen: set[str] = set()
        lines: list[Line] = []
        for text, typed in self._newest(VALUE_SEARCH_CHARS):
            for sentence in reversed(self._own_sentences(text, typed)):
                shown = sentence.text if typed else plain(sentence.text)
                if len(shown) <= LONGEST_VALUE_LINE and (new := cues.values_in(shown) - seen):
                    seen |= new
                    lines.append(Line(shown, 0 if typed else 1))
        return lines[::-1]

    def history(self, first: int) -> list[Line]:
        """Who said what, but for the request of turn `first`, the latest request and the last report."""
        lines = []
        last_report = self._last_report()
        for place in range(max(len(self.turns) - MOST_TURNS, 0), len(self.turns)):
            turn = self.turns[place]
            age = len(self.turns) - 1 - place
            if turn.asked and age and place != first:
                asked = user_line(turn.asked).text + self.in_reply_to(place)
                lines.append(Line(asked, _rank_of_request(turn, age)))
            is_greeting = place < first and not turn.used_tools
            if not turn.said or place == last_report or is_greeting:
                continue
            if said := self._in_short(turn.said[-1], REPLY_CHARS):
                lines.append(Line(AGENT + said, _rank_of_reply(turn, age)))
        return lines

    def in_reply_to(self, place: int) -> str:
        """For a short reply, the question or offer that it answers."""
        if not SHORT_REPLY.fullmatch(self.turns[place].asked):
            return ""
        offer = self._offer(self._said_before(place))
        return f' (in reply to: "{clip(offer, 240)}")' if offer else ""

    def report(self) -> list[Line]:
        """The agent's last message, after its notes on progress if it is no more than one itself."""
        said = self.turns[self._last_report()].said if self.turns else []
        if not said:
            return []
        passages = passages_of(self._sentences(said[-1]))
        lines = []
        for place, text in enumerate(passages):
            is_in_the_middle = 1 < place < len(passages) - 1
            lines.append(Line(text, 1 if is_in_the_middle else 0))
        if sum(map(len, passages)) >= SHORTEST_REPORT and not self._ends_at_tool:
            return lines
        notes = [self._in_short(text, PROGRESS_NOTE_CHARS) for text in said[-MOST_PROGRESS_NOTES:-1]]
        return once([Line(note, MINOR) for note in notes if note] + lines)

    def open_threads(self) -> list[Line]:
        """What was said to be left undone, and whose move it is."""
        if not self.turns:
            return []
        last = self.turns[-1]
        recent = self._marked_in(last.asked, cues.OPEN, typed=True)
        if last.said:
            recent += self._marked_in(last.said[-1], cues.OPEN, typed=False)
        lines = []
        for line in self.marked(cues.OPEN):
            if line.text not in recent and not OFFER.search(line.text):
                lines.append(said_earlier(line.text))
        lines += [Line(text) for text in recent]
        if self._ends_at_tool:
            lines.append(Line("The conversation stops at a tool call, with no closing word from the agent."))
            # What a slash command tells the agent to do is a hidden message.
            if command := re.match(r"/[\w:-]+(?!\S)", opening(last.asked, 80)):
                lines.append(Line(f"The instructions of {command[0]} are left out and need loading again."))
        elif not last.said:
            lines.append(Line("The agent has not yet answered the user's last message."))
        elif offer := self._offer(last.said[-1]):
            lines.append(Line(f'The user has not yet answered: "{offer}"'))
        return lines

    def _in_short(self, text: str, limit: int) -> str:
        return shorten(_joined(passages_of(self._sentences(text))), limit, 0)

    def _said_before(self, place: int) -> str:
        """The agent's last message before this turn."""
        if place and self.turns[place - 1].said:
            return self.turns[place - 1].said[-1]
        return ""

    def _newest(self, most: int) -> Iterator[tuple[str, bool]]:
        """Each speaker's texts up to so many characters, and whether the user typed them."""
        left = {True: most, False: most}
        for text, typed in self._typed.items():
            if left[typed] > 0:
                left[typed] -= len(text)
                yield text, typed

    def _offer(self, text: str) -> str:
        ending = [plain(sentence.text) for sentence in self._sentences(text)[-2:]]
        return " ".join(filter(OFFER.search, ending))

    def _marked(self, cue: cues.Cue) -> Iterator[tuple[Line, str]]:
        """Newest first, each with the text of its message."""
        for text, typed in self._newest(CUE_SEARCH_CHARS):
            for sentence in reversed(self._marked_in(text, cue, typed=typed)):
                yield Line(sentence, 0 if typed else 1), text

    def _marked_in(self, text: str, cue: cues.Cue, *, typed: bool) -> list[str]:
        if not cue.may_be_in(text):
            return []
        found = []
        for sentence in self._own_sentences(text, typed):
            # An agent's list items are mostly fragments, which mean nothing without their lead-in.
            is_fragment = not typed and sentence.listed and not sentence.text.endswith(".")
            if not is_fragment and cue.marks(sentence.text):
                found.append(sentence.text if typed else plain(sentence.text))
        return found

    def _own_sentences(self, text: str, typed: bool) -> list[Sentence]:
        return [each for each in self._sentences(text) if not (typed and is_pasted(each, text))]

    def _last_report(self) -> int:
        """The last turn in which the agent spoke."""
        for place in reversed(range(len(self.turns))):
            if self.turns[place].said:
                return place
        return 0


def passages_of(message: Sequence[Sentence]) -> list[str]:
    """A line for each of its paragraphs and lists. The first under a heading opens with that heading."""
    groups: list[list[Sentence]] = []
    for sentence in message:
        if FILLER.match(sentence.text):
            continue
        # A list belongs with the line that leads up to it.
        opens_paragraph = sentence.place == 0 and not sentence.listed
        if not groups or opens_paragraph or sentence.heading != groups[-1][-1].heading:
            groups.append([])
        groups[-1].append(sentence)
    passages = []
    heading = ""
    for group in groups:
        text = _joined(plain(sentence.text) for sentence in group)
        label = plain(group[0].heading).rstrip(":")
        if label and group[0].heading not in (heading, "-"):
            text = f"{label}: {text}"
        heading = group[0].heading
        # What is left of a line that only led up to code says nothing.
        if not text.endswith(":") or len(text) > 60:
            passages.append(text)
    return passages


def _exchanges(messages: Sequence[Message]) -> list[Exchange]:
    turns: list[Exchange] = []
    for at, message in enumerate(messages):
        if message.summary:
            continue
        if message.typed:
            turns.append(Exchange(at, message.text, message.relayed))
        elif not turns:
            turns.append(Exchange(at))
        if message.role == "assistant":
            turns[-1].said.append(message.text)
        elif message.role == "tool_call":
            turns[-1].used_tools = True
    return turns


def _oldest_first(newest: Iterable[tuple[Line, str]]) -> list[Line]:
    lines = [line for line, _ in islice(newest, MOST_LINES)]
    return once(reversed(lines))


def _rank_of_request(turn: Exchange, age: int) -> int:
    if age < RECENT_REQUESTS:
        return RECENT
    return OLD_BARE_REPLY if is_bare_reply(turn.asked) else OLD_REQUEST


def _rank_of_reply(turn: Exchange, age: int) -> int:
    if age < RECENT_REPLIES:
        return RECENT
    return OLD_WORK if turn.used_tools else OLD_TALK


def _joined(texts: Iterable[str]) -> str:
    return " ".join(text if text[-1:] in ".!?:;,。" else f"{text};" for text in texts).removesuffix(";")
