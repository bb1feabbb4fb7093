"""Follows each call of a Codex rollout to its end, which may come in a later poll or only in an event."""

import re

from rbank.pool.items import as_text
from rbank.transcripts.calls import command_of
from rbank.transcripts.formats.codex_items import COMMAND, call_of, is_agents_call, kind_of, result_of
from rbank.transcripts.formats.codex_scripts import SCRIPT_TOOLS, Script, finish, script_of
from rbank.transcripts.formats.responses import running_process
from rbank.transcripts.message import Message
from rbank.transcripts.records import Record
from rbank.transcripts.turns import denied_by_hook, output_of

HOOK_DENIAL = re.compile(r"(?:Command|Tool call) blocked by PreToolUse hook")
# The user's refusal, as the shell tool wraps it.
DECLINED = re.compile(r"""(?s)\w+ failed\b.{0,2000}?Rejected\(\\?"rejected by user""")


class Calls:
    """Each `add_` method returns the messages to append. `settled` then gives their final form."""

    def __init__(self) -> None:
        self._calls: dict[str, Message] = {}
        self._scripts: dict[str, Script] = {}
        self._open_scripts: dict[str, Script] = {}
        # Scripts that have returned, by each command of theirs that is not known to have ended.
        self._launchers: dict[str, Script] = {}
        # Calls that returned before they ended, with their results, by process id.
        self._running: dict[str, tuple[Message, Message]] = {}
        # The items of calls that were made outside a script, by call id.
        self._endings: dict[str, Record] = {}
        # Polls, results and items whose call is not known.
        self.loose_ends = 0

    def add_call(self, call: Message) -> list[Message]:
        self._calls[call.call_id] = call
        if call.tool in SCRIPT_TOOLS:
            self._scripts[call.call_id] = self._open_scripts[call.call_id] = script_of(call)
        if started := self._running.get(_polled(call)):
            call.command = command_of(started[0])
        elif _polled(call):
            self.loose_ends += 1
        return [call]

    def add_result(self, result: Message, saved: Record) -> list[Message]:
        if script := self._open_scripts.pop(result.call_id, None):
            process = finish(script, output_of(saved.get("output")), result.id)
            result = script.result or result
            self._note_launches(script)
        else:
            process = running_process(saved) or ""
        if call := self._calls.get(result.call_id):
            if result.pending:
                self._running.setdefault(process, (call, result))
            else:
                self._running.pop(_polled(call), None)
        else:
            self.loose_ends += 1
        return self._with_refusal(result)

    def add_item(self, item: Record, id: str) -> list[Message]:
        if not is_agents_call(item):
            return []
        started = self._running.get(as_text(item.get("process_id")))
        for call in (self._calls.get(as_text(item.get("id"))), started[0] if started else None):
            if call and call.call_id not in self._scripts:
                self._endings[call.call_id] = item
                return []
        if not self._scripts:
            self.loose_ends += 1
            return []
        call = call_of(item, id)
        call.command = command_of(call) if kind_of(item) == COMMAND else ""
        result = result_of(item, id, call.call_id)
        if script := self._maker(call.command):
            script.made.append((call, result))
            return []
        self.loose_ends += 1
        return [call, result]

    def settled(self, messages: list[Message]) -> list[Message]:
        """With each script replaced by its calls, and each command that was never polled at its end."""
        unpolled = {call.call_id for call, _ in self._running.values()}
        settled: list[Message] = []
        for message in messages:
            script, ending = self._scripts.get(message.call_id), self._endings.get(message.call_id)
            if script and message is script.call:
                # The model saw none of their results before it wrote them all, so they are one batch.
                settled += [call for call, _ in script.steps()]
                if script.result is None:
                    settled += _results(script)
            elif script and message is script.result:
                settled += _results(script)
            elif ending and message.role == "tool_result":
                says_more = message.call_id in unpolled or ending.get("status") == "declined"
                settled.append(result_of(ending, message.id, message.call_id) if says_more else message)
            else:
                settled.append(message)
        return settled

    def _note_launches(self, script: Script) -> None:
        if not script.threw:
            ended = {call.command for call, _ in script.made}
            self._launchers.update({command: script for command in script.commands if command not in ended})

    def _maker(self, command: str) -> Script | None:
        """The script that an item belongs to. Items do not say."""
        open_scripts = list(self._open_scripts.values())
        for script in open_scripts:
            if command in script.commands:
                return script
        latest = open_scripts[-1] if open_scripts else None
        launcher = self._launchers.pop(command, None)
        if launcher and launcher.result and latest and latest.is_poll:
            launcher.result.pending, launcher.result.failed = True, False
            return latest
        return launcher or latest

    def _with_refusal(self, result: Message) -> list[Message]:
        if DECLINED.match(result.text):
            result.failed, result.refused = False, True
        if not HOOK_DENIAL.match(result.text):
            return [result]
        messages = denied_by_hook(result.text, result.id, result.call_id)
        if script := self._scripts.get(result.call_id):
            script.result = messages[0]
        return messages


def _results(script: Script) -> list[Message]:
    return [result for _, result in script.steps() if result]


def _polled(call: Message) -> str:
    """The id of the process or script that this call waits for."""
    if cell := as_text(call.input.get("cell_id")):
        return f"cell {cell}"
    return as_text(call.input.get("session_id"))
