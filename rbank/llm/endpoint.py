"""Requests to an OpenAI-compatible endpoint, each with a deadline, a size limit and retries."""

import asyncio
import random
import threading
import time
from collections.abc import Mapping
from concurrent.futures import CancelledError, Future
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.errors import RbankError
from rbank.llm.address import Address, read_address
from rbank.llm.model import MOST_REPLY_BYTES, TOO_MUCH, AccessError, ModelError, brief
from rbank.llm.refusals import Refusal, asked_wait, find_refusal
from rbank.system import jsonio

if TYPE_CHECKING:
    from httpx2 import AsyncClient, Response

# Seconds before each retry, unless the server asks for another wait.
PAUSES = (0.5, 1.0)
_STARTING = threading.Lock()


class RefusedError(ModelError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _UnreachableError(ModelError):
    pass


class _TooLargeError(Exception):
    pass


class _Response(NamedTuple):
    # The parsed JSON, or the text if it is none.
    body: Any
    refusal: Refusal | None
    headers: Mapping[str, str]


class Endpoint:
    """One model at one address. Safe to share between threads."""

    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        self._model, self._timeout = model, timeout
        self._address = read_address(base_url)
        self._waiting: set[Future[Any]] = set()
        self.name = f"{model} at {self._address.name}"

    def post(self, path: str, **fields: object) -> Any:
        """The body of a reply that is no error, or ModelError."""
        with _STARTING:
            loop, client = _event_loop(), _client(self._address, self._address.key())
        # The client's own time-out is for each read of each try. Only a coroutine can be ended as a whole.
        call = self._send_with_retries(client, path, {"model": self._model, **fields})
        future = asyncio.run_coroutine_threadsafe(call, loop)
        self._waiting.add(future)
        try:
            return future.result(self._timeout)
        except TimeoutError as error:
            raise ModelError(f"{self.name} gave no reply within {self._timeout:g} s") from error
        except CancelledError as error:
            raise ModelError("the call was stopped") from error
        finally:
            future.cancel()
            self._waiting.discard(future)

    def stop(self) -> None:
        for future in self._waiting.copy():
            future.cancel()

    async def _send_with_retries(self, client: "AsyncClient", path: str, request: object) -> Any:
        deadline = time.monotonic() + self._timeout
        for pause in PAUSES:
            # At random, or the calls that were refused together would come back together.
            wait = pause * random.uniform(0.75, 1)
            try:
                response = await self._send(client, path, request)
            except _UnreachableError:
                if time.monotonic() + wait >= deadline:
                    raise
            else:
                if not (response.refusal and response.refusal.may_pass):
                    return self._body_of(response)
                if (asked := asked_wait(response.headers)) > 0:
                    wait = asked
                if time.monotonic() + wait >= deadline:
                    raise ModelError(
                        f"{self.name}: {response.refusal}; the next try is in {wait:.3g} s, past the time-out"
                    )
            await asyncio.sleep(wait)
        return self._body_of(await self._send(client, path, request))

    async def _send(self, client: "AsyncClient", path: str, request: object) -> _Response:
        import httpx2

        try:
            response = await client.post(self._address.url.rstrip("/") + path, content=jsonio.dumps(request))
        except _TooLargeError as error:
            raise ModelError(f"{self.name} sent {TOO_MUCH}") from error
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError, ExceptionGroup) as error:
            # A proxy's or a redirect's port that is out of range comes as a group.
            first = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            cause = brief(str(first) or type(first).__name__)
            raise _UnreachableError(
                f"{self.name} cannot be reached ({cause}); check the base URL and the server"
            ) from error
        return _read(response.status_code, response.content, response.headers)

    def _body_of(self, response: _Response) -> Any:
        refusal = response.refusal
        if not refusal:
            return response.body
        message = f"{self.name}: {refusal}"
        if refusal.bad_key:
            raise AccessError(f"{message.rstrip('.')}; {self._address.key_advice()}")
        if refusal.no_credit:
            raise AccessError(message)
        raise RefusedError(message, refusal.status)


def _read(status: int, content: bytes, headers: Mapping[str, str]) -> _Response:
    try:
        body = jsonio.loads(content)
    except RbankError:
        body = content.decode(errors="replace")
    return _Response(body, find_refusal(status, body), headers)


async def _read_within_limit(response: "Response") -> None:
    """Read a body before the client does, since it would read without end."""
    reading = asyncio.ensure_future(response.aread())
    try:
        while not reading.done():
            await asyncio.wait([reading], timeout=0.02)
            if response.num_bytes_downloaded > MOST_REPLY_BYTES:
                raise _TooLargeError
        reading.result()
    finally:
        reading.cancel()


@cache
def _client(address: Address, key: str) -> "AsyncClient":
    import httpx2

    headers = {
        # A local server wants no key, but some want the header.
        "Authorization": f"Bearer {key or 'none'}",
        "Content-Type": "application/json",
        "Accept": "application/json",
        # Uncompressed, so that the size limit counts what is held in memory.
        "Accept-Encoding": "identity",
        "User-Agent": "rbank",
        **address.account_headers(),
    }
    try:
        return httpx2.AsyncClient(
            headers=headers,
            timeout=None,
            follow_redirects=True,
            # The caller decides how many calls run at a time.
            limits=httpx2.Limits(max_connections=None),
            event_hooks={"response": [_read_within_limit]},
            # A proxy from the environment would take plain text for this machine, and the key, to another.
            trust_env=address.encrypted or not address.is_this_machine,
        )
    except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
        cause = brief(str(error))
        raise RbankError(
            f"the environment's proxy or certificate settings cannot be used ({cause})"
        ) from error


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One loop for all calls, in a thread of its own, since the caller may be inside another loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
