"""What a hook does at each event. Whatever a prompt does not need is imported where it is used."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from rbank.errors import RbankError
from rbank.hosts.hosts import COMPACT, END, PROMPT, START
from rbank.hosts.log import describe, log_fault
from rbank.hosts.session import BRIEFING, GIVEN, SEEN, Session, clear_old_sessions
from rbank.inject.block import BUDGET
from rbank.inject.holdout import draw
from rbank.inject.recall import Request, recall
from rbank.pool.items import as_text
from rbank.pool.store import open_store
from rbank.retrieve.retriever import Retriever
from rbank.text.bare_reply import is_bare_reply
from rbank.text.memory_tag import opening_tag
from rbank.transcripts.requests import request_text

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
    if briefing and not session.host.reports_compaction:
        _forget_seen(session)
    if not session.choices.inject:
        return Answer(briefing)
    retriever = Retriever(session.stores())
    prompt = _task_in(as_text(event.get("prompt")))
    if prompt and retriever.needs_long_build():
        from rbank.hosts.backlog import start_worker

        start_worker(session)
        prompt = ""
    request = Request(query=prompt, k=session.choices.k, seen=_seen(session))
    return Answer(briefing + _give(session, retriever, request, briefing))


def on_start(session: Session, event: Event) -> Answer:
    source = event.get("source")
    if source in ("compact", "clear"):
        _forget_seen(session)
    briefing = _briefing(session) if source == "compact" and session.choices.compact else ""
    retriever, lessons = Retriever(session.stores()), ""
    try:
        if session.choices.inject:
            request = Request(standing=True, invite=session.choices.learn and session.choices.notes)
            lessons = _give(session, retriever, request, briefing)
        _check_pools(session, retriever)
    except (RbankError, OSError) as fault:
        log_fault(fault)
        return Answer(briefing + lessons, f"rbank: {describe(fault)}")
    if source != "compact":
        with suppress(OSError):
            _start_chores(session, retriever)
    return Answer(briefing + lessons)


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
    _check_pools(session, Retriever(session.stores()))


def _check_pools(session: Session, retriever: Retriever) -> None:
    # A pool that has its trigger index was read without fault, and need not be read again.
    retriever.sync_triggers()
    if session.choices.learn:
        open_store(session.writes).check_writable()


def _task_in(prompt: str) -> str:
    """Empty for a bare "yes", and for a host's own notice."""
    prompt = request_text(prompt)
    return "" if is_bare_reply(prompt) else prompt


def _start_chores(session: Session, retriever: Retriever) -> None:
    from rbank.hosts import backlog

    clear_old_sessions()
    if backlog.waiting(session) or retriever.needs_long_build():
        backlog.start_worker(session)


def _briefing(session: Session) -> str:
    """A fault here must not cost the standing lessons."""
    from rbank.hosts import compaction

    try:
        if not session.recall(BRIEFING):
            compaction.save(session)
        return compaction.give_back(session)
    except (RbankError, OSError) as fault:
        log_fault(fault)
        return ""


def _give(session: Session, retriever: Retriever, request: Request, briefing: str) -> str:
    """The block to put after the briefing. The session remembers what was in it."""
    request = request._replace(
        budget=min(BUDGET, session.host.limit - len(briefing)),
        every_project=True,
        show_keys=session.choices.learn,
        # One draw for the whole session, since its episode is one run of the experiment.
        holdout=draw(session.choices.holdout, "", seed=session.name),
    )
    result = recall(retriever, request)
    if keys := [lesson.key for lesson in result.used + result.withheld]:
        # With an unwritable cache a lesson may come twice, which is better than never.
        with suppress(OSError):
            session.remember(SEEN, sorted({*_seen(session), *keys}))
            session.remember(GIVEN, as_text(session.recall(GIVEN)) + opening_tag(result.marker))
    return result.text


def _seen(session: Session) -> set[str]:
    return set(session.recall(SEEN) or ())


def _forget_seen(session: Session) -> None:
    """After a compaction, the agent no longer has the lessons that it was given."""
    with suppress(OSError):
        session.remember(SEEN, None)


HANDLERS: dict[str, Callable[[Session, Event], Answer]] = {
    START: on_start,
    PROMPT: on_prompt,
    COMPACT: on_compact,
    END: on_end,
}
