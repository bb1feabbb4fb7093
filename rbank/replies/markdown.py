"""Cuts a Markdown reply into drafts: the lines under each label of each item."""

import re
from dataclasses import dataclass, field

from rbank.replies.labels import Label, heading_level, is_rule, read_label

FENCE = r"\s*+(`{3,}+|~{3,}+)\s*+([^`]*)"

END_MARK = r"(?:<\|\w++\|>|</(?:s|answer|output|response)>|\[end of text\])\Z"
# A heading under which a model talks about its items.
AFTERWORD = (
    r"(?i)[\W_]*+(?:summary|conclusions?|notes?|overall|reflections?|explanation|rationale|why these"
    r"|(?:key )?takeaways?|analysis|final \w+|总结|まとめ)\b"
)


@dataclass
class Draft:
    heading: Label | None = None
    labels: dict[str, Label] = field(default_factory=dict)
    lines: dict[str, list[str]] = field(default_factory=dict)
    # The field that takes the next line. Still set on the last draft if nothing closed it.
    open: str | None = None
    # It ends inside a code block.
    unfinished: bool = False

    def text(self, name: str) -> str:
        return "\n".join(self.lines.get(name, ())).strip()


def read_drafts(text: str) -> list[Draft]:
    if re.search(r"(?im)^> ?[#* ]*+title", text):
        text = re.sub(r"(?m)^> ?", "", text)
    # A fence that shares its line with a label, or with the last word, gets its own.
    text = re.sub(r"(?im)^([#* ]*+content[:* ]*+)(?=```\w*+$)", "\\1\n", re.sub(END_MARK, "", text))
    return _Scanner(re.sub(r"(?<=[.!?])```\Z", "\n```", text).split("\n")).scan()


class _Scanner:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.drafts = [Draft()]
        self.fences = {at: match for at, line in enumerate(lines) if (match := re.fullmatch(FENCE, line))}
        self.next_fence = dict(zip(self.fences, list(self.fences)[1:], strict=False))
        # The fence round the items themselves, while one is open.
        self.wrapper = ""

    def scan(self) -> list[Draft]:
        at = 0
        while at < len(self.lines):
            at = self.take_fence(at) if at in self.fences else self.take_line(at)
        return self.drafts

    def take_line(self, at: int) -> int:
        line, draft = self.lines[at], self.drafts[-1]
        label = read_label(line)
        if label and self.is_structure(label):
            self.take_label(label)
        elif draft.open and self.ends_field(at):
            draft.open = None
        elif draft.open:
            draft.lines[draft.open].append(line)
        return at + 1

    def is_structure(self, label: Label) -> bool:
        """Inside a content, a line that only resembles this reply's labels is part of the content."""
        draft = self.drafts[-1]
        if draft.open != "content":
            return True
        if label.field == "item":
            emphatic = label.level == 1 or 0 < label.level < draft.labels["content"].level
            return emphatic or (label.style == draft.heading.style if draft.heading else not label.value)
        if label.field in draft.labels and label.field != next(iter(draft.labels)):
            return False
        return label.style == draft.labels.get(label.field, draft.labels["content"]).style

    def take_label(self, label: Label) -> None:
        if label.field == "item":
            self.drafts.append(Draft(label))
            return
        if label.field in self.drafts[-1].labels:
            self.drafts.append(Draft())
        draft = self.drafts[-1]
        draft.labels[label.field], draft.lines[label.field], draft.open = label, [label.value], label.field

    def ends_field(self, at: int) -> bool:
        """A content may have headings and rules of its own, so it ends only where they lead elsewhere."""
        line, draft = self.lines[at], self.drafts[-1]
        own = draft.labels[draft.open or ""].level or (draft.heading and draft.heading.level) or 6
        if not is_rule(line) and not 0 < heading_level(line) <= own:
            return False
        following = next(filter(str.strip, self.lines[at + 1 : at + 4]), "")
        label = read_label(following)
        if draft.open != "content" or not following or (label and self.is_structure(label)):
            return True
        if is_rule(line):
            return not (self.lines[at - 1].strip() and self.lines[at + 1].strip())
        return bool(re.match(AFTERWORD, line))

    def take_fence(self, at: int) -> int:
        draft, marker = self.drafts[-1], self.fences[at][1]
        if not draft.open or self.wraps_items(at):
            self.wrapper, draft.open = "" if self.wrapper else marker, None
            return at + 1
        end = self.closing_fence(at)
        draft.unfinished = end is None
        stop = end + 1 if end else self.next_item(at)
        draft.lines[draft.open] += self.lines[at:stop]
        return stop

    def wraps_items(self, at: int) -> bool:
        """Whether a fence met inside a field belongs round the items, and not to code in the field."""
        marker, language = self.fences[at].groups()
        draft, after = self.drafts[-1], self.next_fence.get(at)
        previous = next((line for line in reversed(draft.lines[draft.open or ""]) if line.strip()), ":")
        if previous.rstrip().endswith((":", "：")) or (self.wrapper and marker != self.wrapper):
            return False
        if not self.wrapper:
            first = "".join(self.lines[at + 1 : at + 2])
            return not (first or after) or self.starts_item(first)
        if language or after is None:
            return not language
        # A bare fence in a wrapper opens code only if code, a bare fence and one more fence follow.
        between = self.lines[at + 1 : after]
        is_code = not self.fences[after][2] and after in self.next_fence and any(map(str.strip, between))
        return not is_code or any(map(self.starts_item, self.lines[at + 1 : after + 2]))

    def closing_fence(self, at: int) -> int | None:
        marker, end = self.fences[at][1], self.next_fence.get(at)
        while end is not None and (self.fences[end][2] or not self.fences[end][1].startswith(marker)):
            if self.fences[end][1] == marker:
                return None
            # A fence inside code is no fence, and no later search need pass it again.
            del self.fences[end]
            end = self.next_fence.get(end)
        return end

    def next_item(self, at: int) -> int:
        rest = range(at + 1, self.next_fence.get(at, len(self.lines)))
        return next((each for each in rest if self.starts_item(self.lines[each])), rest.stop)

    def starts_item(self, line: str) -> bool:
        label = read_label(line)
        return label is not None and label.field == "item"
