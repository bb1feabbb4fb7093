"""The words by which two wordings of a rule are compared."""

import re
from functools import lru_cache

from rbank.text.words import stem, words_in


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _root(word: str) -> str:
    # The stem of "deploying" keeps the y that the stem of "deploy" loses.
    return stem(word).removesuffix("y")


# Adding or dropping one of these leaves a rule as it is.
SMALL_WORDS = _words(
    """a an the this that these those it it's its them they their i i'd me my we we're our us you your is
    are am be been being was were do does done have has had to of with as by at from into through via about
    and or but so then also too please pls always ever just really only any all every each should must need
    needs want wants wanted expects like remember here there there's everywhere throughout wherever possible
    directly again let's can could would will user user's agent well keep keeps keeping kept get gets go
    goes put include includes"""
)
CHOOSING = _words("use uses using used prefer prefers preferred")
# What follows one of these says where or when the rule holds.
NARROWING = _words("in on for under inside when whenever if")
# The same, where the word itself matters.
ORDERING = _words("before after unless until except without")
NEGATIONS = _words("not never no avoid stop cannot")
GRAMMAR = SMALL_WORDS | CHOOSING | NARROWING | NEGATIONS
# The common words of the trade that say one thing. The first of a line stands for the rest.
SYNONYMS = """
    add create write written
    change edit modify update touch
    start begin prefix
    ask permission approval approve
    documentation docs
    dependency deps
    database db
    directory folder dir
    configuration config
    environment env
    pr prs
    format formatter
    lint linter
    one single
"""
SAME = {_root(word): _root(line.split()[0]) for line in SYNONYMS.splitlines() for word in line.split()}
# Things of which a project uses one. To choose one of a line is to give up the others.
RIVALS = """
    npm pnpm yarn bun
    pip uv poetry pdm pipenv
    jest vitest mocha
    pytest unittest
    maven gradle
    tabs spaces
"""
# These may tell two rules apart, but name no subject.
EVERYDAY = ORDERING | _words(
    """add change run make made work set leave try call pass follow stay start one new other another existing
    first once instead rather than such which what where while how now up out more way thing project repo
    repository codebase code file command task yourself hand explicitly e.g anything
    something everything back ones"""
)
EVERYDAY_TERMS = frozenset(SAME.get(_root(word), _root(word)) for word in EVERYDAY)


@lru_cache(maxsize=20_000)
def term(word: str) -> str:
    """One form for a word, its endings and its synonyms."""
    return SAME.get(_root(word), _root(word))


@lru_cache(1024)
def rivals_of(chosen: frozenset[str]) -> frozenset[str]:
    for line in RIVALS.splitlines():
        options = frozenset(map(term, line.split()))
        if chosen and chosen <= options:
            return options - chosen
    return frozenset()


def subjects_in(text: str) -> set[str]:
    """The terms that say what a text is about. A path, a flag or a name counts by its pieces."""
    pieces = words_in(re.sub(r"(?<=\w)[-_./:=@+]+(?=[^\W\d])|(?<!\w)-+", " ", text))
    words = (word for word in pieces if word not in GRAMMAR and not word.endswith("n't") and len(word) > 1)
    return {term(word) for word in words} - EVERYDAY_TERMS
