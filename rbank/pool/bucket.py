"""A pool in S3 or a store like it. A write names the version it replaces, so no writer undoes another."""

import json
import os
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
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
# The object's metadata lists the ids of its latest writes, so that a writer whose reply was lost can tell
# whether its write was made, even after others. S3 allows 2 KB of metadata.
WRITES = "rbankwrites"
MOST_WRITES = 100
PERMISSIONS = "it needs s3:GetObject and s3:PutObject on the key, and s3:ListBucket on the bucket"


class Version(NamedTuple):
    data: bytes
    # None if there is no pool yet.
    tag: str | None
    # Oldest first.
    writes: tuple[str, ...] = ()


NO_POOL = Version(b"", None)


class ForbiddenError(RbankError):
    pass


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
        try:
            old = self._fetch()
        except ForbiddenError:
            # Without s3:ListBucket a missing key is forbidden too. Trying to create it can overwrite nothing.
            old = NO_POOL
        while True:
            pool = Pool(old.data, self.name)
            result = edit(pool)
            if (old.tag and not pool.has_changed()) or self._replace(old, pool.to_bytes()):
                return result
            if time.monotonic() > deadline:
                raise RbankError(
                    f"{self.name}: other writers came first for {WRITE_WAIT_SECONDS} s; nothing was written"
                )
            # At random, or the writers that lost would collide again.
            time.sleep(random.uniform(0, pause))
            pause = min(pause * 2, 2)
            old = self._fetch()

    def _replace(self, old: Version, data: bytes) -> bool:
        """False if another writer came first."""
        new = Version(data, None, (*old.writes, os.urandom(6).hex())[-MOST_WRITES:])
        for tag in _spellings(old.tag):
            if self._put(new, tag):
                return True
            # The client sends a write again if its reply is lost, and is then refused for its own write.
            now = self._fetch()
            if _was_written(new, now):
                return True
            if now.tag != old.tag or not old.tag:
                return False
        raise RbankError(
            f"{self.name}: the store refuses a write on condition of its own ETag, quoted or not; "
            "it must support If-Match"
        )

    def _fetch(self) -> Version:
        kept = self._kept()
        try:
            reply = self._client.get(self._key, options={"if_none_match": kept.tag} if kept.tag else None)
            if reply.meta["size"] > MAX_BYTES:
                raise RbankError(f"{self.name}: larger than the limit of 1 GiB")
            tag, writes = reply.meta["e_tag"], reply.attributes.get(WRITES, "").split()
            fetched = Version(reply.bytes().to_bytes(), tag, tuple(writes))
        except exceptions.NotModifiedError:
            return kept
        except FileNotFoundError as error:
            # A missing bucket, or some other server's 404, is no empty bank.
            if "NoSuchKey" not in str(error):
                raise self._failed("read", error) from error
            return NO_POOL
        except (exceptions.BaseError, OSError, ValueError) as error:
            raise self._failed("read", error) from error
        if not tag:
            raise RbankError(f"{self.name}: the store gives no ETag, so writers could undo each other")
        self._keep(fetched)
        return fetched

    def _put(self, new: Version, old_tag: str | None) -> bool:
        """False if the store says that it no longer holds the version with that tag."""
        try:
            reply = self._client.put(
                self._key,
                new.data,
                attributes={WRITES: " ".join(new.writes)},
                mode={"e_tag": old_tag} if old_tag else "create",
                use_multipart=False,
            )
        except (exceptions.PreconditionError, exceptions.AlreadyExistsError):
            return False
        except (exceptions.BaseError, OSError, ValueError) as error:
            with suppress(RbankError):
                if _was_written(new, self._fetch()):
                    return True
            raise self._failed("written", error) from error
        self._keep(new._replace(tag=reply["e_tag"]))
        return True

    def _kept(self) -> Version:
        """The copy in the cache, if its note vouches for exactly these bytes."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            note = json.loads(self._copy.with_suffix(".tag").read_bytes())
            data = self._copy.read_bytes()
            if note["checksum"] == xxhash.xxh3_128_hexdigest(data):
                return Version(data, note["tag"], tuple(note["writes"]))
        return NO_POOL

    def _keep(self, version: Version) -> None:
        try:
            replace_file(self._copy, version.data)
        except OSError:
            self._copy = Path(_spare_folder().name) / self._copy.name
            replace_file(self._copy, version.data)
        checksum = xxhash.xxh3_128_hexdigest(version.data)
        note = {"checksum": checksum, "tag": version.tag, "writes": version.writes}
        replace_file(self._copy.with_suffix(".tag"), json.dumps(note).encode())

    def _failed(self, action: str, error: Exception) -> RbankError:
        # obstore follows its message with a long dump for debugging.
        cause = clip(one_line(str(error).partition("\n\nDebug source")[0]), 400)
        message = f"{self.name}: cannot be {action}: {cause}"
        if isinstance(error, exceptions.PermissionDeniedError):
            return ForbiddenError(f"{message}\nCheck the keys; {PERMISSIONS}.")
        return RbankError(message)


def _spellings(tag: str | None) -> list[str | None]:
    """DigitalOcean Spaces and older versions of Ceph match an ETag only without its quotes."""
    return [tag, tag.removeprefix("W/").strip('"')] if tag else [None]


def _was_written(new: Version, now: Version) -> bool:
    if now.writes:
        return new.writes[-1] in now.writes
    # The store keeps no metadata.
    return now.data == new.data


@cache
def _spare_folder() -> "tempfile.TemporaryDirectory[str]":
    """An unwritable cache costs speed only. It is kept until exit: a search may outlive its store."""
    return tempfile.TemporaryDirectory(prefix="rbank-")
