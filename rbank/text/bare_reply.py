"""Tells a reply that asks for nothing new ("yes, go on") from a request."""

import re

LONGEST = 80
# Phrases come before single words, so that "go on" is taken before "go".
PHRASES = (
    "go (?:on|ahead|for it)|carry on|keep going|until done|try again|all right|got it|makes sense|ship it"
    "|(?:let'?s |please )?do (?:it|that|this|so)|please do|let'?s go|with (?:it|that|this)|to me|well done"
    "|(?:sounds|looks) (?:good|great|fine|right)|(?:that|it) (?:works|worked|helps|helped)"
    "|that(?:'?s| is) (?:it|all|fine|good|great|right|perfect)|(?:good|great|nice) (?:job|work)"
    "|(?:from )?where you left off|with the (?:next step|rest|plan)"
    "|thank you|many thanks|a lot|so much|very much|for (?:your|the) help"
    "|y|yes|yeah|yep|yup|n|no|nope|k|ok|okay|sure|alright|right|correct|exactly|agreed|approved|confirmed"
    "|lgtm|fine|good|great|perfect|nice|cool|awesome|excellent|done|please|pls|and|then|just|now"
    "|continue|proceed|resume|retry|next|go|thanks|thx|ty|cheers|hi|hello|hey|bye"
)
# These are written without spaces between words.
UNSPACED = (
    "好的|好|是的|是|对的|对|嗯|行|可以|没问题|请|請|继续|繼續"
    "|谢谢|謝謝|多谢|感谢|收到|明白|确认|你好|您好|你|吧|了|啊"
    "|はい|ええ|うん|いいえ|了解|承知|わかりました|分かりました|続けて|続行|進めて|どうぞ|どうも|ありがとう"
    "|ございます|ございました|お願い"
    "|おねがい|よろしく|ください|下さい|します|しました|して|です|それで|こんにちは"
)


def is_bare_reply(text: str) -> bool:
    """Whether the text is only assent, thanks, a greeting or "continue", in English, Chinese or Japanese."""
    if len(text) > LONGEST:
        return False
    words = " ".join(re.findall(r"(?:[^\W_]|')+", text.casefold().replace("’", "'")))
    rest = re.sub(rf"\b(?:{PHRASES})\b", "", re.sub(UNSPACED, " ", words)).strip()
    # A lone digit picks from a list that the agent offered.
    return not rest or (len(rest) == 1 and rest.isdigit())
