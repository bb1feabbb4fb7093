"""One call of `distill`: from the run that the caller gave to its briefing."""

from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.context.memory import Change, fold_updates
from rbank.distill.briefing import compact, distill
from rbank.distill.source import SavedRun, read_run
from rbank.errors import RbankError
from rbank.inputs.given import Run, names_in
from rbank.text.redact import redact_all
from rbank.transcripts.read import messages_as_json, read_messages

if TYPE_CHECKING:
    from rbank.pool.store import Store


class Distilled(NamedTuple):
    text: str
    # The id of the last message covered.
    cutoff: str | None
    paths: list[str]
    # "model" or "offline".
    source: str
    cached: bool
    # If asked for: the system prompt, the briefing and the kept tail, in the shape that the run came in.
    messages: Any
    # The conversation was within the budget, so `messages` has it whole and the briefing is empty.
    already_fit: bool
    # Why the model that was named did not write it.
    model_error: str | None
    # What could not be read of the run.
    warnings: list[str]
    # What it did to the working memory that was named.
    change: Change | None

    def to_json(self) -> dict[str, Any]:
        record = {
            "briefing": self.text,
            "cutoff": self.cutoff,
            "paths": self.paths,
            "source": self.source,
            "cached": self.cached,
        }
        return record if self.messages is None else {**record, "messages": self.messages}


def distill_run(
    run: Run, only: str | int | None, as_messages: bool, fold_into: "tuple[Store, str] | None", **options: Any
) -> Distilled:
    """`fold_into` is a pool and the name of a working memory in it. The `options` are those of `distill`."""
    transcript, data = _read(run, only)
    if as_messages:
        briefing, messages, already_fit = compact(transcript, data, **options)
    else:
        briefing, messages, already_fit = distill(transcript, **options), None, False
    return Distilled(
        text=briefing.text,
        cutoff=briefing.cutoff,
        paths=briefing.paths,
        source=briefing.source,
        cached=briefing.cached,
        messages=messages,
        already_fit=already_fit,
        model_error=briefing.model_error,
        warnings=redact_all(list(transcript.warnings)),
        change=fold_updates(*fold_into, [briefing.memory]) if fold_into else None,
    )


def _read(run: Run, only: str | int | None) -> SavedRun:
    names = names_in(run)
    if names and len(names) == 1:
        return read_run(names[0], None if only is None else str(only))
    transcripts = [] if names else read_messages(run)
    if len(transcripts) != 1:
        raise RbankError("a briefing is of one run; give one file, one folder or one conversation")
    return SavedRun(transcripts[0], messages_as_json(run))
