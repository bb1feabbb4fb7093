"""SWE-agent trajectories. Steps come from `trajectory`: `history` is trimmed, and can lack the last."""

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rbank.pool.items import as_text
from rbank.transcripts.labels import instance_task, joined
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_records, at, embedded, total
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, opening, result, run_id, said, text_of
from rbank.transcripts.wording import Wording, Wrapper

OPENERS = ("open", "create")
# These change the file that was opened last.
CHANGERS = ("edit", "insert", "append")
COMPLAINT = re.compile(
    r"\s*(?:File .{1,300} not found|Directory .{1,300} not found|No file open|No replacement was performed"
    r"|The path .{1,300} does not exist|File already exists at|Invalid `|Parameter `|Usage: "
    r"|Your edit was not applied|The command .{1,300} was cancelled|EXECUTION TIMED OUT)"
)
TOOLS = tool_table(
    shell="bash",
    read="open goto scroll_up scroll_down find_file search_dir search_file filemap",
    edit="create edit insert append str_replace_editor",
    other="set_cursors submit exit_forfeit",
)
WORDING = Wording(wrappers=(Wrapper("ISSUE:\n", "\nINSTRUCTIONS:", sign="solving the following issue"),))


def matches(record: Record) -> bool:
    if isinstance(record.get("trajectory"), list):
        return "history" in record or "info" in record
    if attempts := as_records(record.get("attempts")):
        return "trajectory" in attempts[0] and "history" in attempts[0]
    return any("role" in entry and "agent" in entry for entry in as_records(record.get("history")))


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for record in records:
        # With retries, the top level only repeats the attempt that was chosen.
        attempts = [attempt for attempt in as_records(record.get("attempts")) if "trajectory" in attempt]
        for attempt in attempts or [record]:
            yield _trajectory(attempt, attempt.get("replay_config") or record.get("replay_config"))


def _trajectory(run: Record, config: object) -> Transcript:
    steps = as_records(run.get("trajectory")) or _steps_in_history(as_records(run.get("history")))
    config = embedded(config) if isinstance(config, str) else config
    first_step = steps[0] if steps else {}
    history = run.get("history") or first_step.get("query") or first_step.get("messages")
    messages = [*_prompt(as_records(history)), *_steps(steps)]
    instance = as_text(at(config, "problem_statement", "id") or run.get("instance_id"))
    # A task given as text is named by a hash of it, which the default task id improves on.
    task_id, task_type = instance_task(instance if "__" in instance else None, "swe-agent")
    agent = joined("swe-agent", at(config, "agent", "model", "name"))
    return Transcript(
        "swe-agent",
        run_id(agent, first_step.get("execution_time"), messages=opening(messages)),
        messages,
        task_id=task_id,
        one_task=True,
        task_type=task_type,
        agent=agent,
        input_tokens=total([at(run, "info", "model_stats", "tokens_sent")]),
        output_tokens=total([at(run, "info", "model_stats", "tokens_received")]),
    )


def _prompt(history: list[Record]) -> Iterator[Message]:
    for entry in history:
        if entry.get("role") == "system":
            yield from said("system", text_of(entry.get("content")), "system")
        elif entry.get("role") == "user" and not entry.get("is_demo"):
            yield from said("user", text_of(entry.get("content")), "task")
            return


def _steps_in_history(history: list[Record]) -> list[Record]:
    """For a file with no `trajectory`: each reply of the agent's is followed by its observation."""
    steps: list[Record] = []
    for entry in history:
        if entry.get("is_demo"):
            continue
        text = text_of(entry.get("content"))
        if entry.get("role") == "assistant":
            steps.append({"thought": entry.get("thought") or text, "action": entry.get("action")})
        elif steps:
            seen = text.removeprefix("OBSERVATION:\n").partition("\n(Open file: ")[0]
            steps[-1].setdefault("observation", seen)
    return steps


def _steps(steps: list[Record]) -> Iterator[Message]:
    open_file = ""
    for number, step in enumerate(steps, 1):
        id, action = str(number), as_text(step.get("action")).strip()
        yield from said("assistant", as_text(step.get("thought")), id)
        if not action:
            continue
        made = _call(action, open_file, id)
        if made.tool in OPENERS:
            open_file = made.input.get("path", open_file)
        yield made
        if "observation" not in step:
            continue
        seen = text_of(step["observation"])
        yield result(seen, id, failed=True if made.tool != "bash" and COMPLAINT.match(seen) else None)


def _call(action: str, open_file: str, id: str) -> Message:
    tool = action.split(maxsplit=1)[0]
    if tool == "bash" or tool not in TOOLS:
        return call("bash", {"command": action}, id)
    arguments = {"path": open_file} if tool in CHANGERS else {}
    if tool in OPENERS:
        arguments = dict(zip(["path"], _operands(action), strict=False))
    elif tool == "str_replace_editor":
        arguments = dict(zip(["command", "path"], _operands(action), strict=False))
    arguments["arguments"] = action[len(tool) :].strip()
    return call(tool, {name: value for name, value in arguments.items() if value}, id)


def _operands(action: str) -> list[str]:
    """The first two. What follows may be a whole file, with quotes that do not pair."""
    words: list[str] = []
    lexer = shlex.shlex(action[:2000], posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    with suppress(ValueError):
        while len(words) < 3 and (word := lexer.get_token()) is not None:
            words.append(word)
    return words[1:]


READER = Reader(matches, read, sign='"(?:trajectory|model_stats)" *:', tools=TOOLS, wording=WORDING)
