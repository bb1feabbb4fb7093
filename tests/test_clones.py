"""Two clones of a pool, changed at random and merged now and then, end the same and lose nothing."""

import random
from contextlib import suppress

import pytest

from rbank.bank.add import bank
from rbank.curate.consolidate import consolidate, undo
from rbank.curate.edit import Changes, edit
from rbank.curate.forget import forget_lessons
from rbank.curate.merge import merge_into
from rbank.curate.review import review
from rbank.errors import RbankError
from rbank.pool.document import Pool
from rbank.pool.ledger import Ledger
from rbank.pool.lessons import Experience, Lesson
from rbank.validate.check import check_pool

FIRST_TEXTS = ("Pin the version.", "Read the log.", "Clear the cache.")
KINDS = ({}, {}, {"always": True}, {"always": True, "proposed": True})


class Clone:
    """A store in memory."""

    def __init__(self, data=b""):
        self.data = data

    def read(self):
        return Pool(self.data)

    def change(self, edit):
        pool = self.read()
        result = edit(pool)
        self.data = pool.to_bytes()
        return result

    def summary(self):
        ledger = Ledger(self.read())
        return {key: (lesson, ledger.state(key)) for key, lesson in ledger.lessons.items()}


class History:
    """Makes the changes, and notes what must and must not be there in the end."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        # The first text of the lesson that each new wording comes from.
        self.family = {text: text for text in FIRST_TEXTS}
        self.replaced, self.forgotten, self.accepted, self.support = set(), set(), set(), set()

    def bank(self, clone, task, kinds=KINDS):
        text = self.random.choice(FIRST_TEXTS)
        tags = dict(self.random.choice(kinds))
        if tags:
            tags["support"] = [f"run {self.random.randrange(99)}"]
            self.support.add((text, tags["support"][0]))
        bank(clone, [Experience(task, f"do {task}", "success", [Lesson(text, "", text, tags)])])

    def change(self, clone):
        ledger = Ledger(clone.read())
        lessons = ledger.in_state("live", "proposed")
        step = self.random.choices(
            ("bank", "reword", "refile", "forget", "accept", "consolidate", "undo"), (3, 5, 2, 1, 2, 2, 1)
        )[0]
        if step == "bank" or not lessons:
            self.bank(clone, self.random.choice("ab"))
            return
        lesson = self.random.choice(lessons)
        if step == "reword":
            text = f"Wording {len(self.family)}."
            self.family[text] = self.family[lesson.content]
            self.replaced.add(lesson.content)
            edit(clone, lesson.key, Changes(content=text))
        elif step == "refile":
            always = self.random.choice((None, None, True, False))
            # It is refused where the same text is banned.
            with suppress(RbankError):
                edit(clone, lesson.key, Changes(query=f"query {self.random.randrange(9)}", always=always))
        elif step == "forget":
            self.forgotten.add(lesson.content)
            clone.change(lambda pool: forget_lessons(Ledger(pool), [lesson.key]))
        elif step == "accept":
            self.accepted.add(lesson.key)
            review(clone, [lesson.key])
        elif step == "consolidate":
            consolidate(clone)
        else:
            with suppress(RbankError):
                undo(clone)


@pytest.mark.parametrize("seed", range(150))
def test_two_clones_converge_and_lose_nothing(seed):
    history, one = History(seed), Clone()
    # Both tasks are there from the start. One id that two clones made up apart may mean two tasks.
    for task in "ab":
        history.bank(one, task, kinds=[{}])
    history.bank(one, "a")
    other = Clone(one.data)
    for _ in range(20):
        clone, second = history.random.sample((one, other), 2)
        if history.random.random() < 0.15:
            merge_into(clone, [second])
        else:
            history.change(clone)

    old_copies = Clone(one.data), Clone(other.data)
    merge_into(one, [old_copies[1]])
    merge_into(other, [old_copies[0]])
    merge_into(one, [other])
    merge_into(other, [one])
    final = one.summary()
    assert other.summary() == final
    merge_into(one, [other, *old_copies])
    assert one.summary() == final
    assert [problem for problem in check_pool(one.data) if problem.severity == "error"] == []

    texts = {lesson.content for lesson, _ in final.values()}
    new_wordings = history.family.keys() - FIRST_TEXTS
    # A ban wins over an edit that was made meanwhile.
    banned_families = {history.family[text] for text in history.forgotten}
    spared = {text for text in new_wordings if history.family[text] not in banned_families}
    assert texts & spared == spared - history.replaced
    assert texts & history.forgotten & new_wordings == set()
    assert all(final[key][1] != "proposed" for key in history.accepted & final.keys())
    ledger = Ledger(one.read())
    support = {
        (history.family[ledger.lessons[key].content], run)
        for key, item in ledger.items.items()
        for run in item["tags"].get("support", ())
    }
    assert {each for each in history.support if each[0] not in banned_families} <= support
