"""Claude Code sessions: lines that form a tree by `parentUuid`, in which a rewind starts a new branch."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rbank.pool.items import as_text
from rbank.text.memory_tag import TAG
from rbank.transcripts.formats.claude_code_wording import WORDING
from rbank.transcripts.labels import joined
from rbank.transcripts.losses import left_out
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import (
    ANTHROPIC_INPUT,
    Record,
    as_record,
    as_time,
    at,
    time_span,
    total,
    type_of,
)
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import from_blocks, run_id, said, text_of

ROOT = -1

TOOLS = tool_table(
    shell="Bash PowerShell",
    read="Read NotebookRead Grep Glob LS LSP WebFetch WebSearch ToolSearch",
    edit="Edit MultiEdit Write NotebookEdit",
    plan="TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet",
    ask="AskUserQuestion",
    aid="EnterPlanMode ExitPlanMode BashOutput KillShell KillBash TaskOutput TaskStop",
    other="Task Agent Skill SlashCommand SendMessage",
)
# What an idle subagent is sent at start-up, to fill the cache.
WARM_UP = "Warmup"
PLAN_FEEDBACK = "\nUser feedback on this plan: "


class Node(NamedTuple):
    parent: int
    # The response or the prompt that the line is part of. Results and bookkeeping have none.
    turn: str
    messages: list[Message]


def matches(record: Record) -> bool:
    if "type" not in record:
        # `agent-….meta.json` lies beside a subagent's file, and holds no run.
        return "agentType" in record and "messages" not in record and "role" not in record
    if record.keys() & {"sessionId", "parentUuid", "leafUuid", "isSnapshotUpdate"}:
        return True
    return record["type"] in ("user", "assistant") and at(record, "message", "content") is not None


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    main, side = Session(), Session()
    for line in records:
        if "uuid" not in line and "message" not in line:
            continue
        if main.is_ended_by(line):
            yield main.transcript()
            main = Session()
        (side if line.get("isSidechain") or line.get("parent_tool_use_id") else main).add(line)
    # A subagent's lines are its own run only in a file of their own.
    if main.stamps:
        yield main.transcript()
        return
    subagent = side.transcript()
    subagent.is_subagent = True
    if next((message.text for message in subagent.messages if message.typed), "") != WARM_UP:
        yield subagent


class Session:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.positions: dict[str, int] = {}
        self.usage: dict[str, Record] = {}
        self.stamps: list[Any] = []
        self.first: Record = {}
        self.session_id: Any = None
        self.model = self.cwd = self.branch = ""
        self.linked = False
        # The type of each line that holds a message and is of no known type.
        self.unknown: list[str] = []
        self.loose_ends = 0

    def is_ended_by(self, line: Record) -> bool:
        """Whether the line opens another session, as after `cat`. A resumed one links to its past."""
        return (
            line.get("sessionId", self.session_id) != self.session_id
            and bool(self.nodes)
            and not any(
                as_text(line.get(key)) in self.positions
                for key in ("uuid", "parentUuid", "logicalParentUuid")
            )
        )

    def add(self, line: Record) -> None:
        uuid = as_text(line.get("uuid")) or str(len(self.nodes) + 1)
        if uuid in self.positions:
            return
        self.first = self.first or line
        self.session_id = line.get("sessionId", self.session_id)
        if not self.cwd:
            self.cwd, self.branch = as_text(line.get("cwd")), as_text(line.get("gitBranch"))
        kind, turn = type_of(line), ""
        if kind == "assistant":
            turn, messages = self._response(line, uuid)
        elif kind == "user":
            messages = _user_line(line, uuid)
            turn = "" if any(message.role == "tool_result" for message in messages) else uuid
        else:
            messages = _context(line, uuid)
            # A line outside the tree is no turn, though it may be the host's copy of one.
            if at(line, "message", "role") and "uuid" in line:
                self.unknown.append(kind)
        if kind in ("user", "assistant"):
            self.stamps.append(line.get("timestamp"))
        self.nodes.append(Node(self._parent(line, messages), turn, messages))
        self.positions[uuid] = len(self.nodes) - 1

    def _response(self, line: Record, uuid: str) -> tuple[str, list[Message]]:
        message = as_record(line.get("message"))
        turn = as_text(message.get("id")) or uuid
        # Each line of a response repeats its usage, and only the last is complete.
        if usage := message.get("usage"):
            self.usage[turn] = as_record(usage)
        # The host words API errors as if the model had said them.
        by_host = message.get("model") == "<synthetic>"
        if not self.model and not by_host:
            self.model = as_text(message.get("model"))
        return turn, from_blocks("assistant", message.get("content"), uuid, hidden=by_host, flagged=True)

    def _parent(self, line: Record, messages: list[Message]) -> int:
        previous = len(self.nodes) - 1
        if link := line.get("parentUuid") or line.get("logicalParentUuid"):
            self.linked = True
            if (parent := self.positions.get(as_text(link))) is not None:
                return parent
            # A link to a line that was never saved is a gap, not a rewind.
            # The host's own reports, as on a turn's hooks, often follow such a line.
            self.loose_ends += line.get("type") != "system"
            return previous
        typed = any(message.typed for message in messages)
        # Editing the first prompt makes a second root.
        return ROOT if typed and self.linked and "parentUuid" in line else previous

    def _abandoned(self) -> set[int]:
        """Parallel calls fork the tree too, so a side branch is dead only from where it takes a new turn."""
        nodes = self.nodes
        position = next((index for index in reversed(range(len(nodes))) if nodes[index].turn), ROOT)
        trunk = set()
        while position != ROOT:
            trunk.add(position)
            position = nodes[position].parent
        live_turns = {"", *(nodes[index].turn for index in trunk)}
        dead: set[int] = set()
        for index, node in enumerate(nodes):
            if index not in trunk and (node.parent in dead or node.turn not in live_turns):
                dead.add(index)
        return dead

    def transcript(self) -> Transcript:
        dead, first = self._abandoned(), self.first
        started, ended = time_span(self.stamps)
        session = first.get("sessionId") or first.get("session_id")
        return Transcript(
            "claude-code",
            run_id(
                "claude-code",
                session,
                first.get("agentId"),
                first.get("uuid"),
                as_time(first.get("timestamp")),
            ),
            [m for index, node in enumerate(self.nodes) if index not in dead for m in node.messages],
            [m for index in sorted(dead) for m in self.nodes[index].messages if m.is_tool],
            agent=joined("claude-code", self.model),
            cwd=self.cwd or None,
            branch=self.branch,
            started_at=started,
            ended_at=ended,
            input_tokens=total(usage.get(key) for usage in self.usage.values() for key in ANTHROPIC_INPUT),
            output_tokens=total(usage.get("output_tokens") for usage in self.usage.values()),
            warnings=left_out(self.unknown, "message"),
            loose_ends=self.loose_ends,
        )


def _user_line(line: Record, uuid: str) -> list[Message]:
    content = at(line, "message", "content")
    if line.get("isCompactSummary"):
        return [Message("user", text_of(content), uuid, summary=True)]
    if "planContent" in line:
        return _approved_plan(text_of(content), uuid)
    return from_blocks("user", content, uuid, hidden=_is_by_host(line), flagged=True, wording=WORDING)


def _approved_plan(text: str, uuid: str) -> list[Message]:
    """The agent wrote the plan. Only the feedback after it was typed."""
    plan, _, feedback = text.partition(PLAN_FEEDBACK)
    messages = said("user", plan, uuid, wording=WORDING)
    for message in messages:
        message.relayed = True
    return messages + said("user", feedback, uuid)


def _is_by_host(prompt: Record) -> bool:
    """Newer versions say where a prompt came from. In a subagent's file, its task comes from an agent."""
    is_from_others = at(prompt, "origin", "kind") not in (None, "human") and not prompt.get("isSidechain")
    return bool(prompt.get("isMeta")) or is_from_others


def _context(line: Record, uuid: str) -> list[Message]:
    """What reaches the model outside a turn: a prompt typed while it worked, and the output of hooks."""
    attachment = as_record(line.get("attachment"))
    kind = type_of(attachment)
    if kind == "queued_command":
        return said("user", text_of(attachment.get("prompt")), uuid, _is_by_host(attachment), wording=WORDING)
    if kind in ("hook_additional_context", "hook_success"):
        printed = as_text(attachment.get("stdout"))
        text = text_of(attachment.get("content")) or (printed if TAG in printed else "")
        return said("user", text, uuid, hidden=True)
    text = as_text(at(attachment, "content", "content") if kind == "nested_memory" else line.get("content"))
    return said("user", text, uuid, hidden=True) if TAG in text else []


READER = Reader(
    matches,
    read,
    sign='"(?:parentUuid|sessionId)" *:',
    tools=TOOLS,
    wording=WORDING,
    needs_plain_labels=False,
)
