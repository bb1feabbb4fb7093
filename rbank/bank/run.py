"""One call of `bank`: from what the caller gave to what the pool gained."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rbank.bank.add import bank
from rbank.bank.change import Banking
from rbank.bank.inputs import read_input, read_inputs
from rbank.bank.prepare import prepare
from rbank.bank.replies import Labels
from rbank.errors import RbankError
from rbank.inputs.records import Records
from rbank.pool.lessons import Experience
from rbank.pool.store import Store
from rbank.text.plain import as_list
from rbank.text.redact import redacted


def bank_input(
    store: Store,
    given: str | Path | list[Experience] | None,
    files: Sequence[str | Path],
    label_values: Mapping[str, Any],
    *,
    as_rules: bool = False,
    dry_run: bool = False,
) -> Banking:
    """A bad line or file is among the result's problems, and the rest is banked."""
    labels = Labels(**label_values)
    if (given is None) == (not files):
        raise RbankError("give a text to bank, or files, but not both")
    if given is None or isinstance(given, Path):
        names = [given] if given else as_list(files)
        records = read_inputs([str(name) for name in names], labels, as_rules=as_rules)
    elif isinstance(given, str):
        records = read_input(given, "the text", labels, as_rules=as_rules)
    else:
        records = prepare(Records(list(given)), labels)
    if records.problems and not (records.experiences or records.episodes or records.bans):
        result = Banking()
    else:
        result = bank(
            store,
            records.experiences,
            records.episodes,
            bans=records.bans,
            rule_files=records.rule_files,
            dry_run=dry_run,
        )
    result.problems, result.notes = redacted((records.problems, records.notes + result.notes))
    # The others were redacted on their way in. An obstacle's lesson is made from episodes that the pool held.
    result.added = [redacted(lesson) if lesson.found == "offline" else lesson for lesson in result.added]
    return result
