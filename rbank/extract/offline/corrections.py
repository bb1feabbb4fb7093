"""The user put the agent right, in words that hold beyond this one step."""

import re
from collections.abc import Iterator, Sequence

from rbank.extract.offline.finding import Finding, finding
from rbank.extract.offline.quotes import code, plain, said
from rbank.text.memory_tag import strip_blocks
from rbank.transcripts.calls import cleaned
from rbank.transcripts.message import Message
from rbank.transcripts.requests import Request, is_interruption
from rbank.transcripts.results import reason_for_refusal
from rbank.transcripts.single_calls import command_of

# Past this a message is a new brief or a pasted document, and only its opening is the user's reaction.
LONGEST = 500
OBJECTION = (
    r"(?i)(?:(?:no+|nope|stop|wait|wrong(?: \w++)?|incorrect|correction"
    r"|hold on|not like that|not that way|again)"
    r"\s*+(?:[,.!:;—–-]|$)|no(?= (?:use|we|don't|never)\b)|i (?:already )?(?:told you|said)(?: to)?\b"
    r"|(?:that|this)(?:'s| is| was) (?:(?:the )?wrong(?: \w++(?=[,.!]))?"
    r"|incorrect|not (?:right|correct|it|what i \w++(?: for)?))\b"
    r"|不对|不是的|错了|不[,，]|違います|違う|いいえ|いや)[^\w`]*+"
)
FILLER = r"(?i)(?:(?:actually|please|ok|okay|hmm+|oh|ah|also|and|but|just|sorry|btw|note|thanks)\b[^\w`]*+)*+"
# A rule in itself.
STANDING = (
    r"(?i)^(?:you (?:should|must) )?(?:always|never) (?!mind)\w|^remember(?: to| that|[:,])"
    r"|^(?:from now on|going forward|in (?:the )?future|next time)\b|\bfrom now on\W*$"
    r"|^(?:in this \w+,? )?we (?:always|never|only use|use|don't use|do not use)\b"
    r"|^(?:this|the|our) (?:repo|repository|project|codebase|team) (?:uses|requires|does(?:n't| not) use)\b"
    r"|^i (?:always )?prefer\b.{1,80}\b(?:over|to|not)\b"
    r"|^以后|永远不要|我们(?:都|只)?用|^今後|^必ず|^常に"
)
# A correction, if it is the first thing said.
REDIRECTION = (
    r"(?i)^(?:(?:can|could) (?:you|we) (?:please )?|you (?:should|must|need to) |let's )?"
    r"(?:use|run|call|prefer)\b.{1,120}(?:\binstead\b|\brather than\b|[,;(—-] ?not\b|(?<!\bis) not \S+$)"
    r"|^(?:instead of|rather than) .{1,80}\b(?:use|run|call)\b|^you (?:should|must) (?:be )?us(?:e|ing) \S"
    r"|^(?:the|our) .{1,60} (?:is|are) \S.{0,60}, not \S"
    r"|^(?:don't|do not) \w+ \S|^stop \w+ing \S|^you (?:forgot to|should(?:n't| not| have)|must not)\b"
    r"|不要.{2}|别用|而不是|改用|ではなく|じゃなくて|ないで"
)
# A correction, if the user has just objected or stopped the agent.
REPLY = (
    r"(?i)\b(?:use|uses|prefer)\b \S|, not \S|\b(?:instead|rather than)\b|^\S+ not \S+$"
    r"|^(?:keep|leave) (?!going|trying|it\b)\S+ \S"
    r"|^(?!i\b|it\b|th[aie][tsr])\w.{0,40} (?:is|are) (?:in|at|called) \S"
    r"|\b(?:must|should|ha(?:s|ve) to|needs? to|go(?:es)? in|lives? in|belongs? in)\b"
    r"|^run\b.{1,80}\b(?:first|before|with|from)\b|请用|应该|要用|を使"
)
# Why the user stopped a tool.
DISLIKE = r"(?i)\bi (?:don't|do not) (?:want|like)\b"
PASSING = (
    # About this moment.
    r"(?i)\b(?:yet|for now|right now|this time|for the moment|today)\b"
    # About something that only the conversation names.
    r"|\b(?:i meant|the other|(?:that|this) one|use (?:that|this|it|them))\b"
    r"|^(?:it|that|this) (?:should|must)|^(?:don't|do not|stop|never) \w+ (?:it|that|this|them|anything|here"
    r"|there|now)\b(?! \w{4})"
    # No objection at all.
    r"|^(?:don't|do not) (?:worry|bother|know|think|care|mind|need|stop|wait|ask|forget)"
    r"|\bshould (?:be (?:fine|ok|enough|good)|work|do)\b"
    # A question, or the user's own affairs.
    r"|^(?:why|what|how|where|should|do|does|did|is|are|would) (?!not)|^i(?: need| have| want|'d like) to\b"
    r"|\buse my\b"
)


def find_corrections(requests: Sequence[Request]) -> Iterator[Finding]:
    """Each is filed under the request that the agent was working on."""
    working_on, last_call, stopped = None, None, False
    calls: dict[str, Message] = {}
    for number, request in enumerate(requests):
        for message in request.messages:
            if message.role in ("assistant", "tool_call"):
                working_on, stopped = number, False
                if message.role == "tool_call":
                    last_call = calls[message.call_id] = message
            elif message.refused:
                stopped, last_call = True, calls.get(message.call_id)
                if reason := reason_for_refusal(message.text):
                    yield from _correction(number, reason.partition("\n\n")[0], last_call, stopped)
            elif message.typed and working_on is not None:
                yield from _correction(working_on, message.text, last_call, stopped)
            elif is_interruption(message):
                stopped = True


def _correction(request: int, text: str, call: Message | None, stopped: bool) -> Iterator[Finding]:
    text = strip_blocks(text).strip()
    if not _rule_in(text, stopped):
        return
    # Again from the redacted text: a secret may not be known by the one sentence that holds it.
    if not (rule := _rule_in(cleaned(text), stopped)):
        return
    command = command_of(call) if call else ""
    about = set(re.findall(r"[\w.-]{3,}", rule)) & set(command[:200].split()[:3])
    occasion = f" after it tried {code(command, 80)}" if about or (stopped and command) else ""
    # A long sentence comes to its point after its last "but".
    title = plain(rule.rpartition(", but ")[2], 80).rstrip(".!。")
    yield finding(
        request,
        "correction",
        title[:1].upper() + title[1:],
        "A correction by the user.",
        f"The user corrected the agent{occasion}: {said(rule, 300)}",
    )


def _rule_in(text: str, stopped: bool) -> str:
    """The sentence that says what to do, with a reason if one follows."""
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n+", text[:LONGEST].replace("’", "'"))
    sentences = sentences[:1] if len(text) > LONGEST else sentences
    objected, is_first = stopped, True
    for at, sentence in enumerate(sentences):
        sentence = _after(FILLER, sentence)
        while (rest := _after(OBJECTION, sentence)) != sentence:
            objected, sentence = True, _after(FILLER, rest)
        if not sentence:
            continue
        patterns = (
            [STANDING] + [REDIRECTION] * (is_first or objected) + [REPLY] * objected + [DISLIKE] * stopped
        )
        if any(re.search(each, sentence) for each in patterns) and not re.search(PASSING, sentence):
            following = " ".join(sentences[at + 1 : at + 2])
            goes_on = re.match(
                r"(?i)(?:use|run|it|they|we|because|never|always|don't|edit|put|change)\b", following
            )
            return f"{sentence} {following}" if goes_on else sentence
        is_first = False
    return ""


def _after(opening: str, text: str) -> str:
    match = re.match(opening, text)
    return text[match.end() :] if match else text
