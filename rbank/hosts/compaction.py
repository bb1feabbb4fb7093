"""Saves a briefing and working memory before a compaction, and gives them back after it."""

import re
from itertools import pairwise

from rbank.context.fields import CAPS, Context, distinct
from rbank.context.memory import Update, read_context
from rbank.context.render import render_context
from rbank.errors import RbankError
from rbank.hosts.log import log_fault
from rbank.hosts.session import BRIEFING, Session
from rbank.system.files import read_bytes
from rbank.text.memory_tag import CLOSE, TAG, Marker, opening_tag
from rbank.text.plain import clip, defuse, folded

# Of what the host takes: the briefing, then working memory. The rest is left for a prompt's lessons.
BRIEFING_SHARE, MEMORY_SHARE = 0.6, 0.25


def save(session: Session) -> None:
    from rbank.distill.briefing import distill
    from rbank.transcripts.read import read_transcripts

    if not session.transcript:
        raise RbankError("the event names no transcript, so there is nothing to save")
    sizes, saved = _prompt_sizes(session), session.recall(BRIEFING)
    if saved and _shrank(sizes, saved["turns"]):
        # It is from before a real compaction, and has yet to be given back.
        return
    briefing = distill(
        read_transcripts(session.transcript)[-1], budget=int(session.host.limit * BRIEFING_SHARE)
    )
    memory = _with_findings(_stored_memory(session), briefing.memory, folded(briefing.text))
    text = f"{briefing.text}\n{render_context(memory, int(session.host.limit * MEMORY_SHARE))}".strip()
    session.remember(BRIEFING, {"text": text, "turns": len(sizes)} if text else None)


def give_back(session: Session) -> str:
    """The saved text, once. It is in rbank's tags, so that it is never learned from."""
    saved = session.recall(BRIEFING)
    session.remember(BRIEFING, None)
    sizes = _prompt_sizes(session)
    if not saved or (len(sizes) > saved["turns"] and not _shrank(sizes, saved["turns"])):
        return ""
    body = clip(defuse(saved["text"], TAG), session.host.limit - 100)
    return f"{opening_tag(Marker({}, {}))}\n{body}\n{CLOSE}\n"


def _prompt_sizes(session: Session) -> list[int]:
    """Gemini CLI announces a compaction before every turn. Only a prompt that shrinks shows a real one."""
    if session.host.reports_compaction or not session.transcript:
        return []
    return [
        int(size)
        for size in re.findall(rb'"tokens":\s*\{\s*"input":\s*(\d+)', read_bytes(session.transcript))
    ]


def _shrank(sizes: list[int], since: int) -> bool:
    return len(sizes) < since or any(
        after < before * 0.8 for before, after in pairwise(sizes[max(since - 1, 0) :])
    )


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
