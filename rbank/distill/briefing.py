"""A transcript to a briefing, alone or among the messages that carry the conversation on."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.context.memory import Update
from rbank.distill.conversation import conversation, with_its_past
from rbank.distill.cutoff import Span, choose_span, cut_at
from rbank.distill.notes import Notes
from rbank.distill.render import write_briefing
from rbank.distill.resend import already_fits, messages_to_send
from rbank.distill.take_notes import take_notes
from rbank.distill.working_memory import find_working_memory, working_memory
from rbank.errors import RbankError
from rbank.progress import Progress, silent
from rbank.transcripts.transcript import Transcript

if TYPE_CHECKING:
    from rbank.llm.model import Model

BUDGET = 6000


@dataclass
class Briefing:
    notes: Notes
    # The id of the last message covered.
    cutoff: str | None
    # Empty if the span is.
    text: str = ""
    source: str = "offline"
    cached: bool = False
    # Why the model that was named did not write it.
    model_error: str | None = None
    # The whole run, if its last messages are kept beside the briefing.
    with_tail: Transcript | None = None

    @property
    def paths(self) -> list[str]:
        """Every file touched, the edited first, whether or not the text had room for it."""
        return self.notes.paths()

    @cached_property
    def memory(self) -> Update:
        """What was found for working memory. A kept tail is read too, since it may hold a newer plan."""
        if self.with_tail:
            return find_working_memory(self.with_tail)
        return working_memory(self.notes)


class Compacted(NamedTuple):
    briefing: Briefing
    # The system prompt, the briefing and the kept tail: a list, or the request body that the run came in.
    messages: Any
    # The conversation was within the budget, so it comes back whole and the briefing is empty.
    already_fit: bool


def distill(
    transcript: Transcript,
    *,
    budget: int = BUDGET,
    through: str | None = None,
    keep_last: int | None = None,
    model: "Model | None" = None,
    progress: Progress = silent,
) -> Briefing:
    """A briefing on the live branch, up to a cutoff. If the model fails, it is written offline."""
    transcript = with_its_past(transcript)
    briefing = _brief(choose_span(transcript, through, keep_last), budget, model, progress)
    if keep_last:
        briefing.with_tail = transcript
    return briefing


def compact(
    transcript: Transcript,
    saved: bytes = b"",
    *,
    budget: int = BUDGET,
    through: str | None = None,
    keep_last: int | None = None,
    model: "Model | None" = None,
    progress: Progress = silent,
) -> Compacted:
    """The conversation as messages to send on. A message list keeps the shape that it was `saved` in."""
    transcript = with_its_past(transcript)
    span = choose_span(transcript, through, keep_last)
    fits = already_fits(transcript, budget)
    if fits:
        briefing = Briefing(take_notes(conversation(span.covered)), cutoff=None)
        span = cut_at(transcript, 0)
    else:
        briefing = _brief(span, budget, model, progress)
    if keep_last:
        briefing.with_tail = transcript
    return Compacted(briefing, messages_to_send(transcript, span, briefing.text, saved), fits)


def _brief(span: Span, budget: int, model: "Model | None", progress: Progress) -> Briefing:
    shown = conversation(span.covered)
    briefing = Briefing(take_notes(shown), span.cutoff)
    summary = None
    if model and shown.messages:
        from rbank.distill.ask import summarise

        try:
            summary, briefing.cached = summarise(model, shown, budget, progress)
            briefing.source = "model"
        except RbankError as error:
            briefing.model_error = str(error)
    briefing.text = write_briefing(briefing.notes, budget, summary)
    return briefing
