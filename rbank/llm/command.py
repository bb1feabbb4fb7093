"""A model that is any command which reads a prompt and prints a reply."""

import os
import subprocess

from rbank.errors import RbankError
from rbank.llm.envelopes import open_envelope
from rbank.llm.model import MOST_REPLY_BYTES, TOO_MUCH, Answer, ModelError, brief
from rbank.system.files import decode
from rbank.system.program import SILENT
from rbank.system.shell import Shell, TooMuchOutputError


class CommandModel:
    def __init__(self, command: str, timeout: float) -> None:
        self.name = command
        self._shell = Shell(timeout, MOST_REPLY_BYTES)

    def ask(self, prompt: str) -> Answer:
        # The command is the user's own; the prompt goes only to its standard input.
        variables = {**os.environ, SILENT: "1"}
        try:
            done = self._shell.run(self.name, prompt.encode(errors="replace"), variables)
        except subprocess.TimeoutExpired as error:
            raise ModelError(f"the model command gave no reply within {self._shell.timeout:g} s") from error
        except TooMuchOutputError as error:
            raise ModelError(f"the model command printed {TOO_MUCH}") from error
        if done.returncode:
            cause = brief((done.stderr or done.stdout).decode(errors="replace"))
            raise ModelError(f"the model command exited with {done.returncode}: {cause or 'no message'}")
        try:
            text, cut_off = open_envelope(decode(done.stdout, "the model command's reply"))
        except RbankError as error:
            raise ModelError(str(error)) from error
        if not text.strip():
            cause = "was cut off before it replied" if cut_off else "gave an empty reply"
            raise ModelError(f"the model command {cause}")
        return Answer(text, cut_off)

    def stop(self) -> None:
        self._shell.stop()
