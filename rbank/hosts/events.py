"""What a hook does at each event. Whatever a prompt does not need is imported where it is used."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from rbank.errors import RbankError
from rbank.hosts.hosts import COMPACT, END, PROMPT, START
from rbank.hosts.log import describe, log_fault
from rbank.hosts.session import BRIEFING, GIVEN, Session, clear_old_sessions
from rbank.inject.block import BUDGET, build_block, draw, lessons_of
from rbank.pool.items import as_text
from rbank.retrieve.retriever import Retriever
from rbank.text.bare_reply import is_bare_reply
from rbank.text.memory_tag import find_markers

Event = dict[str, Any]


class Answer(NamedTuple):
    # For the model, and for the person.
    context: str = ""
    notice: str = ""


def on_prompt(session: Session, event: Event) -> Answer:
    briefing = ""
    if session.choices.compact and session.recall(BRIEFING):
        from rbank.hosts.compaction import give_back

        briefing = give_back(session)
    prompt, room = as_text(event.get("prompt")), min(BUDGET, session.host.limit - len(briefing))
    wanted = session.choices.inject and not is_bare_reply(prompt)
    return Answer(briefing + (_lessons_for(session, prompt, room) if wanted else ""))


def on_start(session: Session, event: Event) -> Answer:
    from rbank.hosts import backlog, compaction

    if event.get("source") == "compact":
        if not session.choices.compact:
            return Answer()
        if not session.recall(BRIEFING):
            compaction.save(session)
        return Answer(compaction.give_back(session))
    try:
        check_pools(session)
    except (RbankError, OSError) as fault:
        log_fault(fault)
        return Answer(notice=f"rbank: {describe(fault)}")
    with suppress(OSError):
        clear_old_sessions()
        if backlog.waiting(session) or Retriever(session.stores()).needs_long_build():
            backlog.start_worker(session)
    return Answer()


def on_compact(session: Session, event: Event) -> Answer:
    from rbank.hosts import compaction

    if session.choices.compact:
        compaction.save(session)
    return Answer()


def on_end(session: Session, event: Event) -> Answer:
    from rbank.hosts import backlog

    if session.choices.learn and session.transcript:
        backlog.add(session)
        backlog.start_worker(session)
    return Answer()


def check_pools(session: Session) -> None:
    """Raises RbankError if a pool cannot be read, or the one to learn into cannot be written."""
    for location, store in zip(session.reads, session.stores(), strict=True):
        pool = store.read()
        # A section is checked when it is first used.
        pool.outline("items")
        pool.section("curation")
        if session.choices.learn and location == session.writes:
            store.check_writable()


def _lessons_for(session: Session, prompt: str, budget: int) -> str:
    retriever = Retriever(session.stores())
    if retriever.needs_long_build():
        from rbank.hosts.backlog import start_worker

        start_worker(session)
        return ""
    given = as_text(session.recall(GIVEN))
    seen = {
        key for marker in find_markers(given) for key in (*marker.used.values(), *marker.withheld.values())
    }
    # One draw for the whole session, since its episode is one run of the experiment.
    holdout = draw(session.choices.holdout, "", seed=session.name)
    lessons = lessons_of(retriever.search(prompt, session.choices.k))
    text = build_block(lessons, budget, skip=seen, holdout=holdout).text
    if text:
        # With an unwritable cache a lesson may come twice, which is better than never.
        with suppress(OSError):
            session.remember(GIVEN, given + text.partition("\n")[0])
    return text


HANDLERS: dict[str, Callable[[Session, Event], Answer]] = {
    START: on_start,
    PROMPT: on_prompt,
    COMPACT: on_compact,
    END: on_end,
}
