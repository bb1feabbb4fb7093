"""A transcript to a briefing."""

from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.context.memory import Update
from rbank.distill.cutoff import choose_span, conversation
from rbank.distill.render import write_briefing
from rbank.distill.take_notes import take_notes, working_memory
from rbank.errors import RbankError
from rbank.progress import Progress, silent
from rbank.transcripts.transcript import Transcript

if TYPE_CHECKING:
    from rbank.llm.model import Model

BUDGET = 6000


class Briefing(NamedTuple):
    # Empty if the span is.
    text: str
    # The id of the last message covered.
    cutoff: str | None
    # Every file touched, the edited first, whether or not the text had room for it.
    paths: list[str]
    # What was found for working memory.
    memory: Update
    source: str = "offline"
    cached: bool = False
    # Why the model that was named did not write it.
    model_error: str | None = None

    def to_json(self) -> dict[str, Any]:
        facts = {"cutoff": self.cutoff, "paths": self.paths, "source": self.source, "cached": self.cached}
        return {"briefing": self.text, **facts}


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
    span = choose_span(transcript, through, keep_last)
    messages = conversation(transcript, span.covered)
    notes = take_notes(messages)
    briefing = Briefing("", span.cutoff, notes.paths(), working_memory(notes))
    if model and messages:
        from rbank.distill.ask import summarise

        try:
            summary = summarise(model, messages, budget, progress)
        except RbankError as error:
            briefing = briefing._replace(model_error=str(error))
        else:
            text = write_briefing(notes, budget, summary.text)
            return briefing._replace(text=text, source="model", cached=summary.cached)
    return briefing._replace(text=write_briefing(notes, budget))
