"""A model's thinking, which may hold drafts that look just like lessons.

Thinking comes before the answer. A tag that stands later is most likely one that a lesson talks about.
"""

import re

from rbank.errors import NoLessonError
from rbank.replies.labels import FIELD_NAMES

TAGS = "think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis|seed:think"
OPENING = (
    rf"(?im)(?<!`)<({TAGS})(?: [^<>\n]{{0,80}})?>|\[think\]|◁think▷|<\|begin_of_thought\|>|^Thinking\.\.\.$"
)
OTHER_CLOSINGS = r"\[/think\]|◁/think▷|<\|end_of_thought\|>|\.\.\.done thinking\."
# Some chat templates supply the opening tag themselves.
CLOSING_ALONE = r"(?im)(^[ \t]*+)?(?<!`)</think(?:ing)?>[ \t]*+(?=$|#)"
BETWEEN_ITEMS = r"(?m)(?<=\n\n)<think(?:ing)?>\n(?:(?!</?think).*+\n)*+</think(?:ing)?>$"
ANSWER = rf"(?im)^[^\w\n]{{0,12}}(?:\d[\d. )*]{{0,8}})?(?:{FIELD_NAMES['title']}|status|no lessons)\b"
# Thinking with no tags may hold a draft too, and then ends by announcing the items.
FINAL_ANSWER = r"(?i)\b(?:final|revised)\b[^\n]{0,40}+\n(?=\s*+[#* ]*+memory item 1\b)"
FINAL_CHANNEL = "<|channel|>final<|message|>"
MOST_BLOCKS = 20


def drop_thinking(text: str) -> str:
    text = _after_lone_closing(text.rpartition(FINAL_CHANNEL)[2])
    for _ in range(MOST_BLOCKS):
        opening = re.search(OPENING, text)
        if not opening or re.search(ANSWER, before := text[: opening.start()]):
            break
        ending = rf"(?i)(?<!`)</{opening[1]}>" if opening[1] else f"(?i){OTHER_CLOSINGS}"
        if closing := re.compile(ending).search(text, opening.end()):
            text = before + "\n" + text[closing.end() :]
        elif before.strip():
            break
        else:
            raise NoLessonError("the reply ends inside the model's thinking; let the model write more")
    text = re.split(FINAL_ANSWER, text)[-1]
    return re.sub(BETWEEN_ITEMS, "", text).strip()


def _after_lone_closing(text: str) -> str:
    closing = re.search(CLOSING_ALONE, text)
    if not closing or re.search(r"(?i)(?<!`)<think", text[: closing.start()]):
        return text
    rest = text[closing.end() :]
    # After a tag that a lesson only mentions, the items count on, or end.
    number = re.search(r"(?i)memory item (\d)", rest)
    starts_anew = number[1] in "01" if number else closing[1] is not None or re.search(ANSWER, rest)
    return rest if starts_anew else text
