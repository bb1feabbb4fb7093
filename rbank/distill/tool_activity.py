"""What the tool calls show: the files touched, the plan, what failed and what was done last."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rbank.context.fields import entry_text
from rbank.distill.cutoff import answered_calls
from rbank.distill.notes import FILES, MINOR, Line, Part, once
from rbank.pool.items import as_text
from rbank.text.plain import one_line, printable
from rbank.text.prose import opening
from rbank.text.redact import redact
from rbank.transcripts.calls import arguments_of, paths_of
from rbank.transcripts.message import Message
from rbank.transcripts.records import Record
from rbank.transcripts.single_calls import command_of, edited_paths, error_line, shell_edits

CALL_CHARS, RESULT_CHARS = 130, 110
MOST_FAILURES, MOST_ACTIONS = 24, 8
WORKED_LATER = "(a later run worked)"
PLAN_TOOL = re.compile(r"(?i)todo|plan|task_?(?:tracker|create|update)$")
PLAN_LISTS = ("todos", "plan", "task_list", "steps")
DONE = ("completed", "complete", "done")
DONE_BOX, OPEN_BOX = "[x] ", "[ ] "
# Agents often stop ticking their list, and a reader would then do its steps again.
STALE_AFTER = 15
DROPPED = ("cancelled", "canceled", "deleted")
# Commands that check the work, and those that deliver it.
CHECK = re.compile(
    r"\b(?:pytest|unittest|tox|jest|vitest|mypy|ruff|eslint|tsc|make|mvn|gradlew?|rspec|runtests"
    r"|(?:go|cargo|npm|pnpm|yarn|bun|swift|dotnet|mise|just)(?: run)? (?:test|build|lint|check|vet))\b"
)
DELIVERY = re.compile(
    r"\b(?:git (?:commit|push|merge|rebase|tag|checkout -b|switch -c)|gh (?:pr|release) (?:create|merge)"
    r"|(?:kubectl|terraform) apply|docker (?:build|push)|deploy|migrate|publish)\b(?![-./_])"
)
PREAMBLE = r"^(?:(?:cd|git add) [^&\n]+&& )+"
# Tools that change nothing, or only steer the agent.
PASSIVE_TOOL = re.compile(
    r"(?i)read|view|open|grep|glob|search|find|list|^ls$|get|fetch|think|wait|close|output|kill|stdin|topic|suggest"
)


class Attempt(NamedTuple):
    call: Message
    result: Message | None

    @property
    def went_wrong(self) -> bool:
        return self.result is not None and (self.result.failed or self.result.refused)


def attempts_in(messages: Sequence[Message]) -> list[Attempt]:
    results = {call: messages[result] for call, result in answered_calls(messages)}
    return [
        Attempt(message, results.get(place))
        for place, message in enumerate(messages)
        if message.role == "tool_call"
    ]


def files_touched(attempts: Sequence[Attempt]) -> dict[Part, list[Line]]:
    """Each path once, under the most that was done to it, the last touched last."""
    touched: dict[str, int] = {}
    for attempt in attempts:
        call = attempt.call
        named = paths_of(call)
        kinds = dict.fromkeys(named, FILES.index(Part.READ))
        if named:
            kind = Part.NOT_EDITED if attempt.went_wrong else Part.EDITED
            kinds |= dict.fromkeys(edited_paths(call), FILES.index(kind))
        # A command can write its file and fail afterwards.
        kind = Part.NOT_EDITED if attempt.result and attempt.result.refused else Part.EDITED
        kinds |= dict.fromkeys(shell_edits(call), FILES.index(kind))
        for path, most in kinds.items():
            touched[path] = min(touched.pop(path, most), most)
    files: dict[Part, list[Line]] = {part: [] for part in FILES}
    for path, most in touched.items():
        if shown := redact(printable(path).replace("\n", " ").strip()):
            files[FILES[most]].append(Line(shown))
    return files


def edits(message: Message) -> bool:
    return message.role == "tool_call" and bool(edited_paths(message) or shell_edits(message))


def last_plan(attempts: Sequence[Attempt]) -> list[Line]:
    """The to-do list as the agent last left it, as a checklist. What is not done ranks first."""
    steps: dict[str, Record] = {}
    calls_since = 0
    for attempt in attempts:
        calls_since += 1
        if PLAN_TOOL.search(attempt.call.tool) and not attempt.went_wrong:
            steps, calls_since = _planned(steps, attempt), 0
    lines = []
    for step in steps.values():
        status, text = as_text(step.get("status")).lower(), as_text(step.get("subject")) or entry_text(step)
        if status not in DROPPED and text.strip():
            lines.append(Line((DONE_BOX if status in DONE else OPEN_BOX) + _short(text, 300), status in DONE))
    if calls_since >= STALE_AFTER and not all(line.rank for line in lines):
        lines.append(Line(f"(Last updated {calls_since:,} tool calls ago, so more may be done.)", -1))
    return lines


def _planned(steps: dict[str, Record], attempt: Attempt) -> dict[str, Record]:
    arguments = attempt.call.input
    for key in PLAN_LISTS:
        if isinstance(whole := arguments.get(key), list):
            return {
                str(n): each if isinstance(each, dict) else {"text": each} for n, each in enumerate(whole, 1)
            }
    if (name := as_text(arguments.get("taskId"))) in steps:
        steps[name] = steps[name] | arguments
    elif "subject" in arguments and not name:
        # Claude Code's TaskCreate adds one step, and its result gives the number.
        number = re.search(r"#(\d+)", attempt.result.text[:200]) if attempt.result else None
        steps[number[1] if number else str(len(steps) + 1)] = arguments
    return steps


def failures(attempts: Sequence[Attempt]) -> list[Line]:
    """The last calls that went wrong. Those that worked later rank last."""
    found = list(islice(_failures_newest_first(attempts), MOST_FAILURES))
    return once(reversed(found))


def last_actions(attempts: Sequence[Attempt], unreported: int) -> list[Line]:
    """The last checks and deliveries, and the calls made since the agent last spoke."""
    lines: dict[str, Line] = {}
    for age, attempt in enumerate(reversed(attempts)):
        recent = age < min(unreported, MOST_ACTIONS // 2)
        if (recent or _is_notable(attempt.call)) and (key := _identity(attempt.call)) not in lines:
            lines[key] = Line(f"{describe(attempt.call)} → {_outcome(attempt)}", int(not recent))
            if len(lines) == MOST_ACTIONS:
                break
    return list(reversed(lines.values()))


def describe(call: Message) -> str:
    if command := command_of(call):
        return f"`{_short(re.sub(PREAMBLE, '', command), CALL_CHARS)}`"
    return _short(f"{call.tool} {', '.join(paths_of(call)) or arguments_of(call)}", CALL_CHARS)


def _failures_newest_first(attempts: Sequence[Attempt]) -> Iterator[Line]:
    worked: set[str] = set()
    told: set[str] = set()
    # For each test runner, the shortest command with which it passed. A longer one picks fewer tests.
    passed: dict[str, int] = {}
    for attempt in reversed(attempts):
        call, result = attempt
        if result is None or result.pending or (key := _identity(call)) in told:
            continue
        runner = check[0] if (check := CHECK.search(key[:400])) else ""
        if not attempt.went_wrong:
            worked.add(key)
            passed[runner] = min(passed.get(runner, len(key)), len(key))
        elif key in worked or (runner and passed.get(runner, math.inf) <= len(key)):
            told.add(key)
            if result.failed and command_of(call):
                yield Line(f"{describe(call)} {_outcome(attempt)} {WORKED_LATER}", MINOR)
        elif not _found_nothing(call, result):
            outcome = _outcome(attempt)
            is_minor = PASSIVE_TOOL.search(call.tool) or (result.failed and outcome in told)
            told |= {key, outcome}
            yield Line(f"{describe(call)} {outcome}", MINOR if is_minor else 0)


def _identity(call: Message) -> str:
    """Equal for two tries at the same thing."""
    return command_of(call) or f"{call.tool} {paths_of(call) or call.input}"


def _found_nothing(call: Message, result: Message) -> bool:
    """A search exits 1 when there is no match, which is an answer and no failure."""
    return len(result.text) < 40 and result.failed and bool(re.search(r"\b(?:grep|rg) ", command_of(call)))


def _is_notable(call: Message) -> bool:
    if command := command_of(call)[:400].partition("<<")[0]:
        return bool(CHECK.search(command) or DELIVERY.search(command))
    return not (PASSIVE_TOOL.search(call.tool) or PLAN_TOOL.search(call.tool) or paths_of(call))


def _outcome(attempt: Attempt) -> str:
    result = attempt.result
    if result is None:
        return "no result yet"
    if result.refused:
        return "was refused by the user"
    if result.failed:
        return f"failed: {error_line(result.text) or 'no message'}"
    if result.pending:
        return "still running"
    text = "" if paths_of(attempt.call) else result.text.strip()
    if CHECK.search(command_of(attempt.call)[:400]):
        # A test run gives its verdict last.
        text = redact(text[-4000:]).rpartition("\n")[2]
    return f"ok: {shown}" if (shown := _short(text, RESULT_CHARS)) else "ok"


def _short(text: str, limit: int) -> str:
    return opening(one_line(opening(text, 4 * limit)), limit)
