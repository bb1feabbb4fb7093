"""What Gemini CLI has no event for: that a compression is over, and that a call is a subagent's."""

import os
import re
from contextlib import suppress

from rbank.errors import RbankError
from rbank.hosts.session import GREETED, Event, Session

# The tool that runs a subagent, and the one with which a subagent ends.
DELEGATE, COMPLETE = "invoke_agent", "complete_task"
# What a session remembers: how much of its transcript was looked through, the compressions found in that,
# the transcript's size when a compression was announced, and the subagent that is at work.
SCANNED, COMPRESSIONS, ANNOUNCED, SUBAGENT = "scanned", "compressions", "announced", "subagent"
MODELS_REPLY = rb'"tokens":\s*\{'


def greets_at_prompt(session: Session) -> bool:
    """Whether the standing lessons wait for the first prompt. A person's own hook may never be sent one.

    Under `gemini -p` the context of a start is put in front of the prompt, and a session that is resumed
    drops every message that begins with a hook's context. The user's request would be lost.
    """
    return not session.names_its_pool


def begin_subagent(session: Session) -> None:
    session.remember(SUBAGENT, os.urandom(8).hex())


def end_subagent(session: Session) -> None:
    session.forget(SUBAGENT)


def caller(session: Session, event: Event) -> Session:
    """The agent that made this tool call. Subagents that run at the same time count as one."""
    if event.get("tool_name") == DELEGATE:
        end_subagent(session)
    return session._replace(agent=session.recall(SUBAGENT) or "")


def takes_context(event: Event) -> bool:
    """The host drops what a hook adds to a tool's error, and nobody reads a subagent's last result."""
    response = event.get("tool_response")
    return isinstance(response, dict) and not response.get("error") and event.get("tool_name") != COMPLETE


def starts_afresh(session: Session) -> bool:
    """After a tool call: whether it was a subagent's first, or the first since a compression."""
    if not session.agent:
        return has_compressed(session, at_prompt=False)
    if session.recall(GREETED):
        return False
    session.remember(GREETED, True)
    return True


def note_announcement(session: Session) -> None:
    session.remember(ANNOUNCED, _size(session))


def pass_over_the_past(session: Session) -> None:
    """A session that is resumed may hold compressions of long ago."""
    if not session.recall(GREETED):
        has_compressed(session, at_prompt=False)


def has_compressed(session: Session, *, at_prompt: bool) -> bool:
    """True once for each compression.

    Its summary in the transcript shows one. So does an announcement that no reply of the model has followed.
    """
    announced = session.recall(ANNOUNCED)
    session.forget(ANNOUNCED)
    # With an unwritable cache, every event would find the same summary.
    with suppress(OSError, RbankError):
        if _has_new_summary(session):
            return True
    return at_prompt and announced is not None and not re.search(MODELS_REPLY, _read_from(session, announced))


def _has_new_summary(session: Session) -> bool:
    from rbank.transcripts.formats.gemini_wording import SNAPSHOT

    scanned = session.recall(SCANNED) or 0
    added = _read_from(session, scanned)
    # The last line may be half written.
    session.remember(SCANNED, scanned + added.rfind(b"\n") + 1)
    if SNAPSHOT.encode() not in added:
        return False
    from rbank.transcripts.read import read_transcripts

    # The tag may also be in a file that was read, or in a summary that the host saved again.
    count = sum(message.summary for message in read_transcripts(session.transcript)[-1].messages)
    known = session.recall(COMPRESSIONS) or 0
    session.remember(COMPRESSIONS, count)
    return count > known


def _size(session: Session) -> int:
    return os.path.getsize(session.transcript) if os.path.isfile(session.transcript) else 0


def _read_from(session: Session, offset: int) -> bytes:
    if _size(session) <= offset:
        return b""
    with open(session.transcript, "rb") as file:
        file.seek(offset)
        return file.read()
