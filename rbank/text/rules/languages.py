"""The plainest signs of a rule in languages other than English. An agent's note covers the rest."""

import re
from typing import NamedTuple

from rbank.text.rules.grade import Grade


class Language(NamedTuple):
    objection: str
    order: str
    # "Always", "never" or "from now on".
    lasting: str
    # "Not this but that".
    contrast: str
    # A moment, something pointed at, or a question with no question mark.
    passing: str
    # It is written in Latin letters, so a sentence in ASCII may be in it.
    is_latin: bool = False


LANGUAGES = (
    # Chinese
    Language(
        objection="不对|不是的|错了|不行|不(?=[,，])",
        order="不要|别(?!的|人)|请|必须|禁止|不得|务必|[要都只改]用|^用|记得|记住",
        lasting="以后|今后|永远|始终|一律|每次|(?:这个|本)(?:项目|仓库)|我们[都只]?用",
        contrast="而不是|不要用|别用|改用",
        passing="要不要|是不是|[吗呢]\\W*$|这次|暂时|现在|今天|先(?:不|别)|这里|[这那]个(?!项目|仓库)|[了完]以后",
    ),
    # Japanese
    Language(
        objection="違います|違う|いいえ|いや",
        order="ください|下さい|ないで|こと\\W*$|[しっ]て\\W*$",
        lasting="今後|これから|必ず|常に|いつも|毎回|絶対|この(?:プロジェクト|リポジトリ)",
        contrast="(?:ではなく|じゃなくて).*使",
        passing="[すの]か\\W*$|今回|今は|今日|とりあえず|一旦|ここ|[こそ]の(?!プロジェクト|リポジトリ)",
    ),
    # Korean
    Language(
        objection="아니요|아니야|아뇨|아니(?=[,.])",
        order="(?:세요|십시오|줘|지 ?마|해라|할 것)\\W*$",
        lasting="항상|절대|앞으로|언제나|매번|이 프로젝트",
        contrast="(?:말고|대신).*(?:사용|[쓰써])",
        passing="이번|지금|오늘|일단|여기",
    ),
    # German
    Language(
        is_latin=True,
        objection=r"nein\b",
        order=r"\b(?:verwende|benutze|nutze|nimm|schreibe?|führe|bitte)\b|^(?:niemals|nie|immer) .*en\W*$",
        lasting=r"\b(?:immer|nie|niemals|ab (?:jetzt|sofort)|in zukunft|künftig)\b(?! noch| wieder)",
        contrast=r"\b(?:verwende|benutze|nutze)\b.*(?:statt|, nicht)\b",
        passing=r"\b(?:(?<!ab )jetzt|heute|diesmal|erstmal|vorerst|diese[nrs]? (?!projekt))",
    ),
    # Spanish, Portuguese and Italian
    Language(
        is_latin=True,
        objection=r"n[oã]o?(?=[,.])",
        order=r"\b(?:usa|uses|usar|usare|utiliza|utilices|ejecuta|hagas|escribe|faça|esegui)\b|\buse sempre\b"
        r"|\b(?:sempre|nunca) use\b",
        lasting=r"\b(?:siempre|sempre|nunca|mai|a partir de a[hg]ora|de a[hg]ora e[nm] \w+|d'ora in poi)\b",
        contrast=r"^(?:usa|utiliza)\b.*(?:\b(?:e[nm] (?:vez|lugar) de|invece di)|, (?:no|não|non))\b",
        passing=r"\b(?:por a[hg]ora|per ora|hoy|hoje|oggi|esta vez|por enquanto)\b",
    ),
    # French
    Language(
        is_latin=True,
        objection=r"non(?=[,.])",
        order=(
            r"^(?:désormais,? )?(?:n'|ne )?(?:utilise[rz]?|lance[rz]?|fais|faites|écris|modifie[rz]?)\b"
            r"|^il faut\b"
        ),
        lasting=r"\b(?:toujours|jamais|désormais|dorénavant|à partir de maintenant)\b",
        contrast=r"^utilisez?\b.*(?:au lieu d|plutôt que|, pas\b)",
        passing=r"\b(?:pour l'instant|pour le moment|aujourd'hui|cette fois)\b",
    ),
    # Russian
    Language(
        objection=r"нет\b",
        order=r"\b(?:использу|запуска|дела|трога|меня)й(?:те)?\b|\b(?:пиши|коммить)",
        lasting=r"\b(?:всегда|никогда|впредь|отныне)\b",
        contrast=r"использу.*(?:вместо|, а не|, не)\b",
        passing=r"\b(?:сейчас|пока|сегодня|здесь|этот раз)\b",
    ),
)


def judge(sentence: str) -> tuple[Grade, str]:
    """The sentence's grade, and the instruction in it. NONE if it does not outlast the session."""
    is_ascii = sentence.isascii()
    for language in LANGUAGES:
        if is_ascii and not language.is_latin:
            continue
        instruction = re.sub(rf"(?i)^(?:{language.objection})[^\w`]*", "", sentence)
        words = instruction.lower()
        if not re.search(language.order, words) or re.search(language.passing, words):
            continue
        objected = instruction != sentence
        swaps = re.search(language.contrast, words)
        if re.search(language.lasting, words) or (swaps and objected):
            return Grade.LASTING, instruction
        if swaps:
            return Grade.PERHAPS_LASTING, instruction
    return Grade.NONE, ""
