"""The words that suggest two lessons disagree. They only ever flag a pair for a person to look at."""

NEGATIONS = frozenset(
    """not no never none nor neither nothing cannot cant dont doesnt didnt wont shouldnt mustnt isnt arent
    avoid avoids avoiding refrain without off nicht kein keine nie niemals pas jamais nunca não nao non niet
    не нет никогда 不 没 沒 别 別 勿 禁 无 無 非 未 避 ず 않 안""".split()  # noqa: SIM905
)
# Japanese negates with an ending, not a word.
NEGATIVE_ENDINGS = "ない|ません|なく"

OPPOSITES = """
    before/after enable/disable include/exclude allow/deny allow/forbid accept/reject add/delete add/remove
    keep/delete keep/remove start/stop first/last ascending/descending increase/decrease more/less min/max
    minimum/maximum most/least true/false open/close sync/async absolute/relative oldest/newest use/skip
    run/skip check/skip lock/unlock install/uninstall safe/unsafe valid/invalid public/private"""
