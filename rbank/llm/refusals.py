"""What a server's refusal means, in whichever of the usual shapes it comes."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from rbank.llm.model import brief

RATE_LIMITED = 429
# Gemini answers a wrong key with 400, Anthropic an empty account with 400, and OpenAI a spent quota with 429.
BAD_KEY = r"(?i)API_KEY_INVALID|invalid_api_key|API key (?:not valid|expired)|pass a valid API key"
NO_CREDIT = r"(?i)insufficient_quota|credit balance is too low"


class Refusal(NamedTuple):
    status: int
    message: str
    bad_key: bool
    no_credit: bool

    @property
    def may_pass(self) -> bool:
        """Whether the same request is worth another try."""
        return not self.no_credit and (self.status in (408, 409, RATE_LIMITED) or self.status >= 500)

    def __str__(self) -> str:
        kind = "rate-limited" if self.status == RATE_LIMITED and not self.no_credit else "error"
        status = f" ({self.status})" if self.status >= 300 else ""
        return f"{kind}{status}: {self.message or 'no message'}"


def find_refusal(status: int, body: Any) -> Refusal | None:
    """`body` is the parsed JSON, or the text if it is none."""
    error = _error_in(body)
    if status < 300 and not error:
        return None
    error = error or body
    # OpenRouter sends 200 before its provider has answered, and the real status in the body.
    if status < 300 and isinstance(error, dict) and re.fullmatch(r"[45]\d\d", str(error.get("code"))):
        status = int(error["code"])
    return Refusal(
        status,
        brief(_message_of(error)),
        bad_key=status == 401 or bool(re.search(BAD_KEY, str(error))),
        no_credit=status == 402 or bool(re.search(NO_CREDIT, str(error))),
    )


def asked_wait(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks for before the next try, or 0."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0


def _error_in(body: Any) -> Any:
    match body:
        case {"error": error} | [{"error": error}, *_] if error:
            return error
        case {"choices": [{"error": error}, *_]}:
            return error
    return None


def _message_of(error: Any) -> str:
    match error:
        # OpenRouter's own message is only "Provider returned error".
        case {"message": str(message), "metadata": {"raw": str(cause)}}:
            return f"{message}: {cause}"
        case {"message": str(message)} | {"detail": str(message)}:
            return message
    return str(error)
