"""What rbank knows of one format. Each module in formats/ declares one, as `READER`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from rbank.transcripts.records import Record
from rbank.transcripts.tools import ToolKind
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.wording import PLAIN, Wording


@dataclass(frozen=True)
class Reader:
    # Whether a file that has this record among its first is in the format.
    matches: Callable[[Record], object]
    # The runs in a file's records.
    read: Callable[[Iterable[Record]], Iterator[Transcript]]
    # A pattern that the start of such a file holds, for when its JSON cannot be parsed.
    sign: str
    # What the host's own tools do. Any other tool's kind is guessed from its name.
    tools: Mapping[str, ToolKind] = field(default_factory=dict)
    # `read` passes it to `said` and `from_blocks`. It also serves for message lists, from any host.
    wording: Wording = PLAIN
    # False if `read` takes each type through `type_of`, which saves a walk through every record.
    needs_plain_labels: bool = True
    # Given the matching record and its file's name: records from a file nearby, for `read` to get first.
    heading: Callable[[Record, str], list[Record]] | None = None
    # For a framework's classes, each named "package.Class": a function from an object to what `read` takes.
    objects: Mapping[str, Callable[[Any], object]] = field(default_factory=dict)
