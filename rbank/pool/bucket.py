"""A pool in S3 or a store like it. A write names the version it replaces, so no writer undoes another."""

import os
import random
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import xxhash

from rbank.errors import RbankError
from rbank.pool.document import Pool
from rbank.system.files import MAX_BYTES, replace_file
from rbank.system.folders import cache_folder
from rbank.text.plain import clip, digest, one_line

try:
    from obstore import exceptions
    from obstore.store import S3Store
except ImportError as error:
    raise RbankError('an s3:// pool needs the s3 extra: pip install ".[s3]" in the rbank checkout') from error

T = TypeVar("T")

WRITE_WAIT_SECONDS = 120


class Version(NamedTuple):
    data: bytes
    # None if there is no pool yet.
    tag: str | None


class BucketStore:
    def __init__(self, url: str) -> None:
        self.name = url
        bucket, _, self._key = url.removeprefix("s3://").partition("/")
        if not bucket or not self._key or self._key.endswith("/"):
            raise RbankError(f"{url}: name a bucket and a key, as in s3://bucket/pool.json")
        names = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
        endpoint = next(filter(None, map(os.environ.get, names)), None)
        settings: dict[str, Any] = {"endpoint": endpoint} if endpoint else {}
        backoff = {"init_backoff": timedelta(seconds=0.1), "max_backoff": timedelta(seconds=2), "base": 2}
        settings["retry_config"] = {
            "max_retries": 4,
            "retry_timeout": timedelta(seconds=20),
            "backoff": backoff,
        }
        try:
            # Plain HTTP only ever goes to an endpoint that the user named.
            self._client = S3Store(bucket, client_options={"allow_http": True, "timeout": "120s"}, **settings)
        except exceptions.BaseError as error:
            raise self._failed("opened", error) from error
        try:
            folder = cache_folder("buckets")
        except OSError:
            folder = Path(_spare_folder().name)
        self._copy = folder / f"{digest(endpoint or '', url, length=24)}.json"

    def local_file(self) -> Path | None:
        return self._copy if self._fetch().tag else None

    def read(self) -> Pool:
        return Pool(self._fetch().data, self.name)

    def check_writable(self) -> None:
        """Only a write could tell."""

    def change(self, edit: Callable[[Pool], T]) -> T:
        deadline, pause = time.monotonic() + WRITE_WAIT_SECONDS, 0.02
        while time.monotonic() < deadline:
            data, tag = self._fetch()
            pool = Pool(data, self.name)
            result = edit(pool)
            chunks = pool.changed_chunks() if tag else [pool.to_bytes()]
            if chunks is None or self._put(b"".join(chunks), tag):
                return result
            # At random, or the writers that lost would collide again.
            time.sleep(random.uniform(0, pause))
            pause = min(pause * 2, 2)
        raise RbankError(
            f"{self.name}: other writers came first for {WRITE_WAIT_SECONDS} s; nothing was written"
        )

    def _fetch(self) -> Version:
        kept = self._kept()
        try:
            reply = self._client.get(self._key, options={"if_none_match": kept.tag} if kept.tag else None)
            if reply.meta["size"] > MAX_BYTES:
                raise RbankError(f"{self.name}: larger than the limit of 1 GiB")
            tag = reply.meta["e_tag"]
            fetched = Version(reply.bytes().to_bytes(), tag)
        except exceptions.NotModifiedError:
            return kept
        except FileNotFoundError as error:
            # A missing bucket, or some other server's 404, is no empty bank.
            if "NoSuchKey" not in str(error):
                raise self._failed("read", error) from error
            return Version(b"", None)
        except (exceptions.BaseError, OSError, ValueError) as error:
            raise self._failed("read", error) from error
        if not tag:
            raise RbankError(f"{self.name}: the store gives no ETag, so writers could undo each other")
        self._keep(fetched)
        return fetched

    def _put(self, data: bytes, tag: str | None) -> bool:
        """False if another writer came first."""
        try:
            reply = self._client.put(
                self._key, data, mode={"e_tag": tag} if tag else "create", use_multipart=False
            )
        except (exceptions.PreconditionError, exceptions.AlreadyExistsError):
            return False
        except (exceptions.BaseError, OSError, ValueError) as error:
            raise self._failed("written", error) from error
        self._keep(Version(data, reply["e_tag"]))
        return True

    def _kept(self) -> Version:
        """The copy in the cache, if its note vouches for exactly these bytes."""
        try:
            checksum, _, tag = self._copy.with_suffix(".tag").read_text("utf-8", "replace").partition(" ")
            data = self._copy.read_bytes()
        except OSError:
            return Version(b"", None)
        return Version(data, tag if checksum == xxhash.xxh3_128_hexdigest(data) else None)

    def _keep(self, version: Version) -> None:
        note = f"{xxhash.xxh3_128_hexdigest(version.data)} {version.tag or ''}"
        try:
            replace_file(self._copy, version.data)
        except OSError:
            self._copy = Path(_spare_folder().name) / self._copy.name
            replace_file(self._copy, version.data)
        replace_file(self._copy.with_suffix(".tag"), note.encode())

    def _failed(self, action: str, error: Exception) -> RbankError:
        # obstore follows its message with a long dump for debugging.
        cause = clip(one_line(str(error).partition("\n\nDebug source")[0]), 400)
        return RbankError(f"{self.name}: cannot be {action}: {cause}")


@cache
def _spare_folder() -> "tempfile.TemporaryDirectory[str]":
    """An unwritable cache costs speed only. It is kept until exit: a search may outlive its store."""
    return tempfile.TemporaryDirectory(prefix="rbank-")
