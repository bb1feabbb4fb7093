"""Keeps learned rules true: confirms what the user says again, and sets aside what a newer rule replaces.

The result follows from the lessons and the times of their runs, and not from the order of banking.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from rbank.bank.change import Change
from rbank.errors import RbankError
from rbank.pool.curation import LIVE, OUTDATED, PROPOSED
from rbank.pool.items import (
    FOUND,
    LEARNED_AT,
    REPLACES,
    REPLACES_KEY,
    USERS_RULE,
    USERS_WORDS,
    StoredLesson,
    as_text,
    former_wordings,
    tags_of,
    with_tags,
)
from rbank.pool.ledger import Ledger
from rbank.pool.support import support_of, with_triggers_of
from rbank.text.risk import is_risky
from rbank.text.rules.gist import LIGHT, Gist, gist_of, includes, repeats, supersedes
from rbank.text.rules.terms import rivals_of
from rbank.text.times import parse_time

STATED = ("said", "noted", "model")
# What a note may replace by naming it.
LEARNED = (*STATED, "offline")


class Rule(NamedTuple):
    key: str
    project: str
    found: str
    # Its own wording first, then the user's where a note retold them.
    gists: list[Gist]


def after_banking(change: Change) -> None:
    if change.learned:
        _date_the_undated(change)
        keep_true(change.ledger, renewed=change.learned)


def keep_true(ledger: Ledger, renewed: Collection[str] = ()) -> None:
    """`renewed` are the keys of the lessons that a new run has just borne out."""
    rules = _Rules(ledger)
    _confirm(ledger, rules)
    in_force = [rule for rule in rules.all if _is_in_force(ledger, rule.key)]
    newer: dict[str, list[str]] = defaultdict(list)
    for rule in in_force:
        for key, older in _replacements(rule, ledger, rules):
            if _may_outdate(ledger, key, older) and _rank(ledger, key) > _rank(ledger, older):
                newer[older].append(key)
    # A newer rule that says only a part of an older one adds nothing to the block.
    remaining = [rule for rule in in_force if rule.key not in newer]
    given = {rule.key for rule in remaining if ledger.state(rule.key) == LIVE}
    for rule in remaining:
        for other in rules.near(rule):
            if other.key in given and _holds(ledger, other, rule):
                newer[rule.key].append(other.key)
                given.discard(rule.key)

    for key, keys in newer.items():
        heir = max(keys, key=lambda each: _rank(ledger, each))
        ledger.mark(key, OUTDATED, by=heir)
        if ledger.is_obstacle(key):
            # The error must not be left with no lesson.
            ledger.put(with_triggers_of(ledger.items[heir], ledger.items[key]))
    for rule in in_force:
        if ledger.state(rule.key) != OUTDATED or rule.key in newer:
            continue
        # To forget the newer rule is not to want the older one back.
        by = as_text(ledger.marks[rule.key].get("by"))
        if rule.key in renewed or (by in ledger.lessons and _rank(ledger, rule.key) > _rank(ledger, by)):
            ledger.mark(rule.key, LIVE)


class _Rules:
    """The learned standing lessons, by project and word, so that most pairs are never compared."""

    def __init__(self, ledger: Ledger) -> None:
        self.all: list[Rule] = []
        self._by_word: dict[tuple[str, str], list[Rule]] = defaultdict(list)
        for lesson in ledger.in_state(LIVE, PROPOSED, OUTDATED):
            tags = tags_of(ledger.items[lesson.key])
            if not lesson.always or tags.get(FOUND) not in STATED:
                continue
            wordings = [lesson.content]
            if not former_wordings(ledger.items[lesson.key]):
                wordings += as_text(tags.get(USERS_WORDS)).splitlines()
            rule = Rule(lesson.key, lesson.project, tags[FOUND], [gist_of(text) for text in wordings])
            self.all.append(rule)
            for word in _words(rule):
                self._by_word[rule.project, word].append(rule)

    def near(self, rule: Rule) -> list[Rule]:
        """A rule on its subject shares its choice or command, or all its words but one: so one of any two."""
        words: set[str] = set()
        for gist in rule.gists:
            by_rarity = sorted(
                gist.words - gist.rejected - LIGHT, key=lambda word: len(self._with(word, rule))
            )
            words.update(by_rarity[:2], gist.chosen, rivals_of(gist.chosen), gist.rejected, gist.commands)
        found = {other.key: other for word in words for other in self._with(word, rule)}
        return [other for other in found.values() if other.key != rule.key]

    def _with(self, word: str, rule: Rule) -> list[Rule]:
        return self._by_word[rule.project, word]


def _words(rule: Rule) -> set[str]:
    return {word for gist in rule.gists for word in gist.words | gist.commands}


def _confirm(ledger: Ledger, rules: _Rules) -> None:
    """A rule that the user has said in two sessions stands. An agent's repeating itself proves nothing."""
    for rule in rules.all:
        lesson = ledger.lessons[rule.key]
        if rule.found != "said" or (lesson.users_rule and ledger.state(rule.key) != PROPOSED):
            continue
        runs = support_of(ledger.items[rule.key])
        for other in rules.near(rule):
            is_the_users = other.found == "said" or ledger.lessons[other.key].users_rule
            if is_the_users and any(repeats(rule.gists[0], gist) for gist in other.gists):
                runs |= support_of(ledger.items[other.key])
        if len(runs) > 1 and not is_risky(lesson.content):
            ledger.put(with_tags(ledger.items[rule.key], **{USERS_RULE: True}))
            if ledger.state(rule.key) == PROPOSED:
                ledger.mark(rule.key, LIVE)


def _is_in_force(ledger: Ledger, key: str) -> bool:
    """An outdated rule still shows that those before it are out of date."""
    return ledger.state(key) in (LIVE, OUTDATED)


def _replacements(rule: Rule, ledger: Ledger, rules: _Rules) -> Iterator[tuple[str, str]]:
    """Pairs of keys, this rule's among them, where the first names, repeats or goes against the second."""
    for near in rules.near(rule):
        for one, other in ((rule, near), (near, rule)):
            if any(supersedes(mine, theirs) for mine in one.gists for theirs in other.gists):
                yield one.key, other.key
    tags = tags_of(ledger.items[rule.key])
    if name := as_text(tags.get(REPLACES_KEY) or tags.get(REPLACES)):
        for lesson in ledger.lessons.values():
            if name in (lesson.key, lesson.memory_id) and lesson.project in (rule.project, ""):
                yield rule.key, lesson.key


def _holds(ledger: Ledger, fuller: Rule, rule: Rule) -> bool:
    """Whether a fuller rule makes this one's point, with as much authority."""
    if not includes(fuller.gists[0], rule.gists[0]) or ledger.is_accepted(rule.key):
        return False
    if _is_the_users(ledger, rule.key) and not _is_the_users(ledger, fuller.key):
        return False
    return _may_outdate(ledger, fuller.key, rule.key)


def _may_outdate(ledger: Ledger, key: str, older: str) -> bool:
    item = ledger.items[older]
    # A lesson that a person has reworded is as good as typed.
    if tags_of(item).get(FOUND) not in LEARNED or former_wordings(item):
        return False
    # A person who has accepted both wants both.
    if ledger.is_accepted(key) and ledger.is_accepted(older):
        return False
    return _is_in_force(ledger, key) and _is_in_force(ledger, older)


def _is_the_users(ledger: Ledger, key: str) -> bool:
    return ledger.lessons[key].users_rule or ledger.is_accepted(key)


def _rank(ledger: Ledger, key: str) -> tuple[bool, datetime, str]:
    """What the user said or accepted prevails over any other lesson, and then the newer over the older."""
    return _is_the_users(ledger, key), time_of(ledger.lessons[key], ledger), key


def time_of(lesson: StoredLesson, ledger: Ledger) -> datetime:
    try:
        return parse_time(lesson.learned_at or ledger.items[lesson.key].get("extraction_timestamp"))
    except RbankError:
        return parse_time(0)


def _date_the_undated(change: Change) -> None:
    """A list of messages has no times, so its rules count from now, each later than the one before."""
    undated = {episode["id"] for episode in change.episodes if not episode.get("occurred_at")}
    ledger = change.ledger
    keys = [
        key
        for key in change.learned
        if not ledger.is_obstacle(key) and support_of(ledger.items[key]) & undated
    ]
    if not keys:
        return
    now = parse_time(change.now)
    times = (time_of(lesson, ledger) for lesson in ledger.lessons.values() if lesson.learned_at)
    moment = max([now, *(time for time in times if time - now < timedelta(seconds=1))])
    for key in keys:
        moment += timedelta(microseconds=1)
        ledger.put(with_tags(ledger.items[key], **{LEARNED_AT: moment.isoformat()}))
