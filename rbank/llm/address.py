"""An endpoint's address, and which keys may be sent to it."""

import ipaddress
import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from rbank.errors import RbankError
from rbank.text.redact import redact

OPENAI_URL = "https://api.openai.com/v1"
ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Address(NamedTuple):
    url: str
    host: str
    encrypted: bool

    @property
    def name(self) -> str:
        return "OpenAI" if self.url == OPENAI_URL else redact(self.url)

    @property
    def is_openai(self) -> bool:
        return self.encrypted and self.host.endswith(".openai.com")

    @property
    def is_this_machine(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def key(self) -> str:
        """Empty if there is none to send, which suits a local server."""
        key = _variable("RBANK_API_KEY")
        # Many users have OpenAI's key set for other programs, so it never crosses a network in the clear.
        if not key and (self.encrypted or self.is_this_machine):
            key = _variable("OPENAI_API_KEY")
        if not key and self.is_openai:
            raise RbankError("set OPENAI_API_KEY, or name a local endpoint as the base URL")
        if not (key.isascii() and key.isprintable()):
            raise RbankError("the key in RBANK_API_KEY or OPENAI_API_KEY has a character that no key has")
        return key

    def account_headers(self) -> dict[str, str]:
        """Whom OpenAI should bill. No other server is told."""
        if not self.is_openai:
            return {}
        return {header: _variable(name) for header, name in ACCOUNT_HEADERS.items() if _variable(name)}

    def key_advice(self) -> str:
        """What to do when the server refuses the key."""
        if _variable("RBANK_API_KEY"):
            return "check RBANK_API_KEY"
        if self.key():
            return "check OPENAI_API_KEY, or set RBANK_API_KEY"
        if _variable("OPENAI_API_KEY"):
            return "set RBANK_API_KEY, since OPENAI_API_KEY is not sent over plain HTTP to another machine"
        return "set RBANK_API_KEY"


def read_address(base_url: str | None) -> Address:
    """With no `base_url` it is OPENAI_BASE_URL, else OpenAI's own."""
    url = base_url or _variable("OPENAI_BASE_URL") or OPENAI_URL
    wrong = f"{redact(url)!r} is not an address; write it as http://localhost:11434/v1"
    if "?" in url or "#" in url:
        raise RbankError(
            "an endpoint's address cannot have a ? or # part; "
            "for Azure, write it as https://NAME.openai.azure.com/openai/v1"
        )
    if not re.fullmatch(r"(?i)https?://\S+", url):
        raise RbankError(wrong)
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0:
            return Address(url, parts.hostname, encrypted=parts.scheme == "https")
    except ValueError as error:
        raise RbankError(wrong) from error
    raise RbankError(wrong)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
