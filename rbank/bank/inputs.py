"""Reads what `bank` is given, whatever its kind, into one batch."""

from collections.abc import Sequence
from pathlib import Path

from rbank.bank.prepare import prepare
from rbank.bank.replies import Labels, read_reply
from rbank.errors import RbankError
from rbank.inputs.batch import BadInput, Batch, File, NoReply, WrongKind
from rbank.inputs.read import Content, Prose, Reply, Rules, Runs
from rbank.inputs.records import Records
from rbank.inputs.rule_files import reads_as_rules
from rbank.pool.episodes import parse_outcome
from rbank.system import files

WANTED = "the lines of `rbank extract`, episodes, another bank, a model's reply or a file of rules"


def read_inputs(names: Sequence[str] | None, labels: Labels, *, as_rules: bool = False) -> Records:
    """Among several files a bad one is a problem to report; alone it is an error."""
    parse_outcome(labels.outcome)
    batch, found = Batch(names), Records()
    folders = {Path(name) for name in batch.named}

    def read(file: File) -> Records:
        if as_rules and file.named:
            return _records_of(Rules(files.decode(file.data, file.path)), file, labels)
        content, path = file.content(), Path(file.path)
        if isinstance(content, Reply):
            batch.found_reply(file)
        # A task or an outcome is given for a reply.
        may_be_rules = file.named and not (labels.query or labels.outcome)
        if may_be_rules and isinstance(content, Prose) and reads_as_rules(path, content.text, batch.alone):
            content = Rules(content.text)
        if isinstance(content, Rules) and not file.named and path.parent not in folders:
            # Further down they may be a dependency's, or hold for one folder only.
            raise WrongKind(f"{file.name}: rules in a subfolder are banked only if you name it")
        return _records_of(content, file, labels)

    for item in batch.read(read):
        records = Records(problems=[str(item.error)]) if isinstance(item, BadInput) else item
        found.experiences += records.experiences
        found.episodes += records.episodes
        found.problems += records.problems
        found.notes += records.notes
        found.bans |= records.bans
        found.rule_files |= records.rule_files
    found.notes += batch.notes()
    return found


def read_input(text: str, name: str, labels: Labels, *, as_rules: bool = False) -> Records:
    """Labelled, redacted and ready to bank."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if as_rules:
        return _records_of(Rules(text), File(files.STDIN, b""), labels)
    file = File(name, text.encode(errors="replace"))
    return _records_of(file.content(), file, labels)


def _records_of(content: Content, file: File, labels: Labels) -> Records:
    match content:
        case Records():
            return prepare(content, labels)
        case Reply(text, damage):
            if damage:
                raise RbankError(damage)
            return read_reply(text, file.name, labels)
        case Rules(text):
            from rbank.bank.rules import read_rules

            return prepare(read_rules(text, file.path), labels)
        case Runs():
            raise RbankError(
                f"{file.name}: this is a transcript; run `rbank extract` on it and pipe that to `rbank bank`"
            )
        case Prose(text) if text.strip():
            raise NoReply(
                f"{file.name}: no lesson found: the text has no `## Title` with a `## Content`\n"
                "If these are your own rules, `rbank bank --rules` takes them, and `rbank add` takes one."
            )
        case Prose():
            # In a pipe this is how the failure of the command before shows.
            raise NoReply(f"{file.name}: empty, so nothing was banked")
    raise file.refusal(content, WANTED)
