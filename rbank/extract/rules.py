"""The lessons that a run states in words: the user's rules, and the agent's notes."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rbank.extract.notes import Note, notes_of
from rbank.extract.runs import Run
from rbank.pool.items import (
    ALWAYS,
    FOUND,
    LEARNED_AT,
    ON_ERROR,
    PROJECT,
    PROPOSED,
    REPLACES,
    REPLACES_KEY,
    SUPPORT,
    USERS_RULE,
    USERS_WORDS,
)
from rbank.pool.lessons import Lesson, title_for
from rbank.text.plain import clip, one_line
from rbank.text.risk import is_risky, risk_in
from rbank.text.rules.find import Rule, find_lasting_rules
from rbank.text.rules.gist import gist_of, repeats, supersedes
from rbank.text.rules.grade import Grade
from rbank.text.times import stamp
from rbank.transcripts.step import Status
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.user_turns import UserTurn, user_turns

# From one run. More than this is a pasted rule book, which `bank FILE.md` takes.
MOST = 30
# "Use uv" is understood only beside the command that the user stopped.
NEEDS_OCCASION = 2
LONGEST_OCCASION = 40


class Statements(NamedTuple):
    """What a run states, redacted. Each has its place among the run's messages."""

    rules: list[tuple[int, Rule]]
    notes: list[Note]
    # The places of those that a fork repeats, which were not said a second time.
    inherited: set[int]


def statements_of(transcript: Transcript) -> Statements:
    turns = user_turns(transcript)
    rules, notes = _strongest(_rules(transcript, turns)), notes_of(transcript, turns)
    places = [at for at, _ in rules] + [note.at for note in notes]
    return Statements(rules, notes, {at for at in places if transcript.messages[at].inherited})


def with_later_rules(earlier: Statements, transcript: Transcript, since: int) -> Statements:
    """With the rules from this place on. Not notes, since each is checked against all before it."""
    turns = [turn for turn in user_turns(transcript) if turn.at >= since]
    return earlier._replace(rules=_strongest([*earlier.rules, *_rules(transcript, turns)]))


def stated_lessons(run: Run, statements: Statements | None = None) -> list[Lesson]:
    """Each point once, as it was last put."""
    if not run.trusts_user:
        return []
    rules, notes, inherited = statements or statements_of(run.transcript)

    placed = []
    retold = set()
    for note in notes:
        # The agent understood the user better than a pattern does, so its wording is kept.
        own = [rule for _, rule in rules if _retells(note, rule)]
        if any(_changes(note, rule) for rule in own):
            continue
        retold.update(own)
        placed.append((note.at, _noted(note, own, run)))
    placed += [(at, _said(rule, run)) for at, rule in rules if rule not in retold]
    placed = [(at, lesson) for at, lesson in placed if at not in inherited]
    placed.sort(key=lambda pair: pair[0])
    return _last_words([lesson for _, lesson in placed])


def _strongest(rules: Iterable[tuple[int, Rule]]) -> list[tuple[int, Rule]]:
    return sorted(rules, key=lambda pair: (pair[1].grade, pair[0]))[-MOST:]


def _rules(transcript: Transcript, turns: list[UserTurn]) -> Iterator[tuple[int, Rule]]:
    refused = {step.result_at: step for step in transcript.steps if step.status is Status.REFUSED}
    for turn in turns:
        step = refused.get(turn.at)
        for rule in find_lasting_rules(turn.typed, opening=turn.is_opening, stopped=turn.stopped_agent):
            words = rule.instruction.rstrip(".").split()
            if step and step.command and len(words) == NEEDS_OCCASION and words[0] == "Use":
                occasion = clip(one_line(" ".join(step.name.split()[:2])), LONGEST_OCCASION).replace("`", "")
                rule = rule._replace(instruction=f"{' '.join(words)}, not `{occasion}`.")
            yield turn.at, rule


def _retells(note: Note, rule: Rule) -> bool:
    """Whether a standing note makes the rule's point. One sentence may hold two rules, and it only one."""
    if not note.users_words or is_risky(note.text):
        return False
    noted, said = gist_of(note.text), gist_of(rule.instruction)
    if supersedes(noted, said):
        return True
    is_its_source = any(sentence in rule.sentence for sentence in note.users_words)
    return is_its_source and 2 * len(noted.words & said.words) > len(said.words)


def _changes(note: Note, rule: Rule) -> bool:
    """Whether it only swaps words of a plain rule. That makes nothing clearer, and may make it false."""
    if rule.grade is not Grade.LASTING or note.replaces:
        return False
    noted, said = gist_of(note.text).words, gist_of(rule.instruction).words
    return 0 < len(noted - said) <= len(said - noted)


def _said(rule: Rule, run: Run) -> Lesson:
    stands = rule.grade is Grade.LASTING and not is_risky(rule.instruction)
    tags = {FOUND: "said", USERS_RULE if stands else PROPOSED: True}
    return _lesson(rule.instruction, "The user said so.", tags, run)


def _noted(note: Note, rules: list[Rule], run: Run) -> Lesson:
    tags: dict[str, Any] = {FOUND: "noted"}
    if risk := risk_in(note.text):
        tags[PROPOSED], grounds = True, f"It {risk}."
    elif note.users_words:
        tags[USERS_RULE], grounds = True, "The user said so."
    elif note.worked:
        grounds = "Its command worked."
    else:
        tags[PROPOSED], grounds = True, "The run does not bear it out."
    if rules:
        tags[USERS_WORDS] = sorted({rule.instruction for rule in rules})
    if note.got_past:
        tags[ON_ERROR] = [note.got_past._asdict()]
    if note.replaces:
        tags[REPLACES] = note.replaces
        # A merge may give that id to another lesson, so its key is kept if the run was shown it.
        if key := (run.episode.get("lesson_keys") or {}).get(note.replaces):
            tags[REPLACES_KEY] = key
    return _lesson(note.text, f"The agent noted it. {grounds}", tags, run)


def _lesson(content: str, description: str, tags: dict[str, Any], run: Run) -> Lesson:
    tags = {ALWAYS: True, **tags}
    if project := run.episode.get("task_type"):
        tags[PROJECT] = project
    # A note with no grounds lends no weight, even to a lesson in the same words.
    if tags[FOUND] == "said" or PROPOSED not in tags:
        tags[SUPPORT] = [run.episode["id"]]
        if moment := run.transcript.ended_at or run.transcript.started_at:
            tags[LEARNED_AT] = stamp(moment)
    # The default for `fields` cannot be pickled, as `--contrast` needs.
    return Lesson(title_for(content), description, content, tags, fields={})


def _last_words(lessons: list[Lesson]) -> list[Lesson]:
    """Without those that the run went on to repeat or take back, on grounds as good."""
    kept: list[Lesson] = []
    for lesson in lessons:
        gist = gist_of(lesson.content)
        rivals = [each for each in kept if supersedes(gist, gist_of(each.content))]
        if any(_weight(each) > _weight(lesson) and repeats(gist, gist_of(each.content)) for each in rivals):
            continue
        kept = [each for each in kept if each not in rivals or _weight(each) > _weight(lesson)]
        kept.append(lesson)
    return kept


def _weight(lesson: Lesson) -> tuple[bool, bool]:
    return PROPOSED not in lesson.tags, USERS_RULE in lesson.tags
