"""A model's thinking, which may hold drafts that look just like lessons."""

import re

from rbank.base.errors import NoLessonError
from rbank.services.replies.markdown import FENCE

TAGS = "think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis|seed:think"
OPENS = rf"(?i)\s*+(?:<(?P<tag>{TAGS})>|\[(?P<square>think)\]|Thinking\.\.\.\s*+$)"
# Some chat templates supply the opening tag themselves. One that follows a space is being talked about.
CLOSES_ALONE = rf"(?i)^\s*+</(?:{TAGS})>|(?<=[^\s`'\"])</think(?:ing)?>(?=\s*+$|#)"
FINAL_CHANNEL = "<|channel|>final<|message|>"


def drop_thinking(text: str) -> str:
    kept: list[str] = []
    closer, fence, previous = "", "", ""
    for line in text.rpartition(FINAL_CHANNEL)[2].split("\n"):
        if not closer and not fence:
            if opening := re.match(OPENS, line):
                closer, line = _closer(opening), line[opening.end() :]
            elif closing := re.search(CLOSES_ALONE, line):
                kept, line = [], line[closing.end() :]
        if closer:
            if not (closing := re.search(closer, line)):
                continue
            closer, line = "", line[closing.end() :]
        if marker := re.fullmatch(FENCE, line):
            # Code may show these tags. A fence that a colon leads to opens code even inside a wrapper.
            fence = marker[1] if not fence or marker[2] or previous.endswith(":") else ""
        previous = line.rstrip() or previous
        kept.append(line)
    answer = "\n".join(kept).strip()
    if closer and not answer:
        raise NoLessonError("the reply ends inside the model's thinking; let the model write more")
    return answer


def _closer(opening: re.Match[str]) -> str:
    if opening["tag"]:
        return rf"(?i)(?<!`)</{opening['tag']}>"
    return r"(?i)\[/think\]" if opening["square"] else r"\.\.\.done thinking\."
