"""The briefing and working memory that an agent is given after a compaction."""

from rbank.context.fields import CAPS, Context, distinct
from rbank.context.memory import Update, read_context
from rbank.context.render import render_context
from rbank.errors import RbankError
from rbank.hosts.log import log_fault
from rbank.hosts.session import Session
from rbank.text.memory_tag import CLOSE, TAG, Marker, opening_tag
from rbank.text.plain import clip, defuse, folded

# Of what the host takes: the briefing, then working memory. The rest is left for a prompt's lessons.
BRIEFING_SHARE, MEMORY_SHARE = 0.6, 0.25
# What a session remembers from before a compaction.
BRIEFING = "briefing"


def save(session: Session) -> None:
    """Ahead of the compaction, where the host allows a hook more time."""
    session.remember(BRIEFING, _build(session))


def give_back(session: Session) -> str:
    """What was saved, or else a new one. It is in rbank's tags, so that it is never learned from."""
    text = session.recall(BRIEFING) or _build(session)
    session.forget(BRIEFING)
    if not text:
        return ""
    body = clip(defuse(text, TAG), session.host.limit - 100)
    return f"{opening_tag(Marker({}, {}))}\n{body}\n{CLOSE}\n"


def _build(session: Session) -> str:
    from rbank.distill.briefing import distill
    from rbank.transcripts.read import read_transcripts

    if not session.transcript:
        raise RbankError("the event names no transcript, so there is no briefing")
    run = read_transcripts(session.transcript)[-1]
    briefing = distill(run, budget=int(session.host.limit * BRIEFING_SHARE))
    memory = _with_findings(_stored_memory(session), briefing.memory, folded(briefing.text))
    return f"{briefing.text}\n{render_context(memory, int(session.host.limit * MEMORY_SHARE))}".strip()


def _stored_memory(session: Session) -> Context:
    """What the user or the agent keeps with `rbank context`. A broken pool must not cost the briefing."""
    try:
        contexts = [read_context(store) for store in session.stores()]
    except RbankError as fault:
        log_fault(fault)
        return Context()
    return max(contexts, key=lambda context: context.updated_at or "")


def _with_findings(context: Context, found: Update, briefing: str) -> Context:
    """Add what the session showed, unless the briefing says it already."""
    fields = context._asdict()
    for name, entries in (*found.add.items(), *found.replace.items()):
        if name in CAPS:
            fields[name] = distinct(
                [*fields[name], *(each for each in entries if folded(each) not in briefing)]
            )
    return Context(**fields)
