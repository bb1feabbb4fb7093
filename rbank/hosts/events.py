"""What a hook does at each event.

Most events are tool calls that worked and ends of turns, which must cost little more than starting Python.
So whatever they do not need is imported where it is used.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.hosts import backlog, gemini, hosts
from rbank.hosts.failed_calls import failed_call
from rbank.hosts.hosts import CODEX, GEMINI
from rbank.hosts.log import describe, log_fault
from rbank.hosts.session import GREETED, SEEN, WARNED, Event, Session, clear_old_sessions, path_in, text_in


class Answer(NamedTuple):
    # For the model, and for the person.
    context: str = ""
    notice: str = ""


def on_start(session: Session, event: Event) -> Answer:
    from rbank.hosts.giving import Giving

    source, giving = event.get("source"), Giving(session)
    if source in ("compact", "clear"):
        session.forget(GREETED, SEEN, WARNED)
    if source == "compact":
        giving.add_briefing()
    elif session.host is GEMINI:
        gemini.pass_over_the_past(session)
    with suppress(OSError):
        backlog.note_open(session)
    try:
        if _greets_at_start(session, source):
            giving.add_standing()
        giving.check_pools()
    except (RbankError, OSError) as fault:
        log_fault(fault)
        return Answer(giving.text, f"rbank: {describe(fault)}")
    if source != "compact":
        with suppress(OSError):
            clear_old_sessions()
            if backlog.ask_to_catch_up(session) or giving.retriever.needs_long_build():
                backlog.start_worker(session)
    return Answer(giving.text, giving.notice(with_news=True))


def _greets_at_start(session: Session, source: object) -> bool:
    if session.host is GEMINI:
        return not gemini.greets_at_prompt(session)
    # A session that is resumed still has what it was given.
    return source != "resume" or not session.recall(GREETED)


def on_subagent_start(session: Session, event: Event) -> Answer:
    if session.host is GEMINI:
        if event.get("tool_name") == gemini.DELEGATE:
            gemini.begin_subagent(session)
        return Answer()
    from rbank.hosts.giving import Giving

    # Claude Code names the parent's transcript here, and keeps the subagent's beside it.
    if session.host is CODEX:
        with suppress(OSError):
            backlog.note_open(session)
    is_new = not session.recall(GREETED)
    giving = Giving(session)
    giving.add_standing()
    if session.host is CODEX and is_new and _is_inherited(giving.text, session.transcript):
        return Answer()
    return Answer(giving.text, giving.notice())


def _is_inherited(block: str, rollout: str) -> bool:
    """By default a Codex subagent starts with a copy of its parent's conversation."""
    with suppress(OSError), open(rollout, "rb") as file:
        return json.dumps(block, ensure_ascii=False).encode(errors="replace") in file.read()
    return False


def on_prompt(session: Session, event: Event) -> Answer:
    from rbank.hosts.giving import Giving

    giving = Giving(session)
    with suppress(OSError):
        backlog.note_open(session)
    if session.host is GEMINI:
        gemini.end_subagent(session)
        if gemini.has_compressed(session, at_prompt=True):
            session.forget(SEEN, WARNED)
            giving.add_briefing()
            giving.add_standing()
        elif gemini.greets_at_prompt(session) and not session.recall(GREETED):
            giving.add_standing()
    giving.add_for_prompt(text_in(event, "prompt"))
    return Answer(giving.text, giving.notice(with_news=True))


def on_tool(session: Session, event: Event) -> Answer:
    starts_afresh = False
    if session.host is GEMINI:
        session = gemini.caller(session, event)
        if not gemini.takes_context(event):
            return Answer()
        starts_afresh = gemini.starts_afresh(session)
    call = failed_call(session, event) if session.choices.inject else None
    if not call and not starts_afresh:
        return Answer()
    from rbank.hosts.giving import Giving

    giving = Giving(session)
    if starts_afresh:
        session.forget(SEEN, WARNED)
        giving.add_briefing()
        giving.add_standing()
    if call:
        giving.add_for_error(call)
    return Answer(giving.text, giving.notice())


def on_compact(session: Session, event: Event) -> Answer:
    if session.host is GEMINI:
        gemini.note_announcement(session)
    elif session.choices.compact and not session.agent:
        from rbank.hosts import compaction

        compaction.save(session)
    return Answer()


def on_turn_end(session: Session, event: Event) -> Answer:
    """It says nothing: context here would start another turn."""
    return _learn(session, event, ended=False)


def on_subagent_end(session: Session, event: Event) -> Answer:
    subagent = session._replace(
        transcript=path_in(event, "agent_transcript_path"), agent=session.agent or "subagent"
    )
    return _learn(subagent, event, ended=True)


def on_end(session: Session, event: Event) -> Answer:
    return _learn(session, event, ended=True)


def _learn(session: Session, event: Event, *, ended: bool) -> Answer:
    if session.choices.learn and session.transcript:
        reply = text_in(event, "last_assistant_message") or text_in(event, "prompt_response")
        backlog.add(session, ended=ended, reply=reply)
        backlog.start_worker(session)
    return Answer()


HANDLERS: dict[str, Callable[[Session, Event], Answer]] = {
    hosts.START: on_start,
    hosts.SUBAGENT_START: on_subagent_start,
    hosts.PROMPT: on_prompt,
    hosts.TOOL: on_tool,
    hosts.TOOL_FAILED: on_tool,
    hosts.COMPACT: on_compact,
    hosts.TURN_END: on_turn_end,
    hosts.SUBAGENT_END: on_subagent_end,
    hosts.END: on_end,
}
