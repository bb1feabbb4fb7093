"""The words that decide whether two wordings give the same advice."""


def _words(text: str) -> list[str]:
    return text.split()


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


# Adding or dropping one of these changes nothing.
FILLERS = frozenset(
    _words("""a an the this that these those it its you your we our they their them is are
    be been being was were do does did please always just simply really very
    also then so should must will would can sure important carefully explicitly
    actually properly correctly of for on in at with into within inside upon
    across between involving 的 了 请""")
)

# Adding a few of these changes little.
MILD = _words("""first again same own all any new current existing relevant actual here there now too
    still up each time""")

NEGATIONS = frozenset(
    _words("""not no never none nor neither nothing cannot cant dont doesnt didnt wont
    shouldnt mustnt isnt arent avoid avoids avoiding refrain without off nicht
    kein keine nie niemals pas jamais nunca não nao non niet не нет никогда 不 没
    沒 别 別 勿 禁 无 無 非 未 避 ず 않 안""")
)
# Japanese negates with an ending, not a word.
NEGATIVE_ENDINGS = "ない|ません|なく"

# Adding one of these narrows or turns the advice.
QUALIFIERS = frozenset(
    _words("""only unless except instead until rarely seldom hardly sometimes optionally stop skip
    ignore prevent forbid forbidden disallow force out outside if before after non un
    less more least most but or""")
)

NUMBER_WORDS = _groups("""zero 零, one, two twice 两 二, three 三, four 四, five 五, six 六, seven 七,
    eight 八, nine 九, ten 十""")
NUMBERS = {word: str(number) for number, words in enumerate(NUMBER_WORDS) for word in words}

# The first word of each group stands for the rest.
SYNONYMS = _groups("""
    check verify ensure confirm validate make, use utilize utilise employ leverage, get fetch retrieve obtain,
    run execute invoke, each every, next following subsequent, before prior, start begin, finish complete,
    need require, try attempt, find locate, show display, keep continue, ask request, change modify alter,
    delete remove, big large, quick fast, usually often typically generally, whole entire full,
    because since, if when whenever, several multiple, correct right proper, wrong incorrect, fix repair,
    problem issue, folder directory, choose select pick""")

OPPOSITES = _groups("""
    before after, enable disable, include exclude, allow deny, allow forbid, accept reject, add delete,
    keep delete, start stop, first last, ascending descending, increase decrease, more less, min max,
    minimum maximum, most least,
    true false, open close, sync async, absolute relative, oldest newest, use skip,
    run skip, check skip, lock unlock, install uninstall, safe unsafe, valid invalid, public private""")
