"""Inspect's `.eval` files: zip archives with a header, and a JSON file for each sample."""

import io
import sys
import zlib

from rbank.errors import RbankError
from rbank.system import jsonio
from rbank.system.files import MAX_BYTES
from rbank.transcripts.records import Record, as_record, as_records, at

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# A log that is still being written has only the second.
HEADERS = ("header.json", "_journal/start.json")


def unpacked_log(data: bytes) -> bytes | None:
    """The log as Inspect would save it in JSON, or None if this archive is something else."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # A sample that was run again is saved again, and its name then leads to the later copy.
            names = dict.fromkeys(archive.namelist())
            header = next((_member(archive, name) for name in HEADERS if name in names), {})
            if at(header, "eval", "task") is None:
                return None
            files = (name for name in names if name.startswith("samples/") and name.endswith(".json"))
            samples = [_without_bulk(_member(archive, name)) for name in files]
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        if not any(name.encode() in data for name in HEADERS):
            return None
        raise RbankError(f"this Inspect log is damaged or cut short ({error})") from error
    return jsonio.dumps({"version": header.get("version"), "eval": header["eval"], "samples": samples})


def _member(archive: zipfile.ZipFile, name: str) -> Record:
    if archive.getinfo(name).file_size > MAX_BYTES:
        raise RbankError("a sample in this Inspect log is too large to read")
    with archive.open(name) as file:
        return as_record(jsonio.loads(file.read(MAX_BYTES)))


def _without_bulk(sample: Record) -> Record:
    """Events and attachments are most of a log, and only the events' token counts are read."""
    events = [
        {
            "event": each.get("event"),
            "type": each.get("type"),
            "output": {"usage": at(each, "output", "usage")},
        }
        for each in as_records(sample.get("events"))
    ]
    return {**sample, "events": events, "events_data": None, "attachments": None}
