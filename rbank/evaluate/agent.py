"""Runs the user's agent once, and says how that ended."""

import os
import subprocess
import time
from contextlib import suppress
from typing import NamedTuple, cast

from rbank.errors import RbankError
from rbank.evaluate.plan import PlannedRun
from rbank.pool.episodes import Episode
from rbank.system.program import SILENT
from rbank.system.shell import Shell, TooMuchOutputError
from rbank.text.plain import clip, one_line, printable
from rbank.text.redact import redact
from rbank.text.times import stamp
from rbank.transcripts.episode import episode_of
from rbank.transcripts.read import parse_transcripts

MOST_MEGABYTES = 256
OUTCOME_OF_EXIT = {0: "success", 1: "failure"}
# What a shell returns for a command that it may not run, or cannot find.
CANNOT_START = (126, 127)
TIMED_OUT = "timed out"
# What is taken from a transcript. Its obstacles are not, since they would change the lessons under test.
TRANSCRIPT_FIELDS = ("task_type", "agent", "tokens_used", "actions", "errors")


class Ending(NamedTuple):
    facts: Episode
    # No other run would fare better.
    cannot_start: bool = False


class _NoOutcomeError(Exception):
    def __init__(self, message: str, *, cannot_start: bool = False) -> None:
        super().__init__(message)
        self.cannot_start = cannot_start


class Agent:
    """Safe to share between threads."""

    def __init__(self, command: str, check_command: str | None, timeout: float) -> None:
        self._command, self._check_command = command, check_command
        self._shell = Shell(timeout, MOST_MEGABYTES * 2**20, end_children=True)
        self.is_stopped = False

    def attempt(self, run: PlannedRun, block: str) -> Ending:
        variables = {
            **os.environ,
            SILENT: "1",
            "RBANK_TASK_ID": run.task.id,
            "RBANK_TRIAL": str(run.trial),
            "RBANK_RUN_ID": run.id,
        }
        # The commands are the user's own. Prompts and lessons go only to standard input.
        prompt = f"{block}\n{run.task.prompt}\n" if block else f"{run.task.prompt}\n"
        facts: Episode = {"outcome": "unknown", "occurred_at": stamp()}
        started = time.monotonic()
        try:
            done = self._run("the agent", self._command, prompt.encode(errors="replace"), variables)
            facts["duration_seconds"] = round(time.monotonic() - started, 3)
            facts.update(_transcript_facts(done.stdout))
            if self._check_command:
                done = self._run("the check", self._check_command, done.stdout, variables)
            facts["outcome"] = OUTCOME_OF_EXIT[done.returncode]
        except _NoOutcomeError as fault:
            return Ending({**facts, "fault": str(fault)}, fault.cannot_start)
        return Ending(facts)

    def stop(self) -> None:
        self.is_stopped = True
        self._shell.stop()

    def _run(
        self, who: str, command: str, stdin: bytes, variables: dict[str, str]
    ) -> "subprocess.CompletedProcess[bytes]":
        """Raises _NoOutcomeError unless it exits with 0 or 1."""
        try:
            done = self._shell.run(command, stdin, variables)
        except subprocess.TimeoutExpired as error:
            raise _NoOutcomeError(f"{TIMED_OUT}: {who} ran for over {self._shell.timeout:g} s") from error
        except TooMuchOutputError as error:
            raise _NoOutcomeError(f"{who} printed more than {MOST_MEGABYTES} MB") from error
        code = done.returncode
        if code in OUTCOME_OF_EXIT:
            return done
        how = f"exited with {code}" if code > 0 else f"was ended by signal {-code}"
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        said = clip(one_line(redact(printable(last_line))), 200)
        raise _NoOutcomeError(
            f"{who} {how}: {said}" if said else f"{who} {how}", cannot_start=code in CANNOT_START
        )


def _transcript_facts(output: bytes) -> Episode:
    """An agent may print anything, so output that is not one run's transcript is no fault."""
    with suppress(RbankError):
        transcripts = parse_transcripts(output, "the agent's output") if output.strip() else None
        if transcripts and len(transcripts) == 1:
            episode = episode_of(transcripts[0])
            return cast(Episode, {name: episode.get(name) for name in TRANSCRIPT_FIELDS})
    return {}
