"""What `add` and `edit` make of the text that a person gives them."""

from collections.abc import Sequence

from rbank.errors import RbankError
from rbank.pool.items import ErrorTrigger
from rbank.text.plain import as_list
from rbank.text.redact import redact

MASK = "[REDACTED]"
LONGEST_ERROR = 500


def is_masked(*texts: str | None) -> bool:
    """Whether storing these texts would mask a secret in any."""
    return any(redact(text).count(MASK) > text.count(MASK) for text in texts if text)


def error_triggers(errors: str | Sequence[str]) -> list[dict[str, str]]:
    """The tag for these errors, whatever call prints them."""
    # No ellipsis where one is cut: the error will not have it.
    triggers = {ErrorTrigger(redact(error).strip()[:LONGEST_ERROR]) for error in as_list(errors)}
    if ErrorTrigger("") in triggers:
        raise RbankError("the error has no text; give the line that the failing call prints")
    return [trigger._asdict() for trigger in sorted(triggers)]
