"""Runs a user's command within limits of time and output, and lets none outlive rbank."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

# Every command under way in this process, with the shell that started it.
_running: "dict[subprocess.Popen[bytes], Shell]" = {}
# Re-entrant, since a signal handler may interrupt the thread that holds it.
_lock = threading.RLock()


class TooMuchOutputError(Exception):
    pass


class Shell:
    """Make it in the main thread, which alone can set signal handlers. Then any thread may use it."""

    def __init__(self, timeout: float, most_bytes: int) -> None:
        self.timeout, self._most_bytes = timeout, most_bytes
        _end_commands_on_signals()

    def run(
        self, command: str, stdin: bytes, variables: Mapping[str, str]
    ) -> "subprocess.CompletedProcess[bytes]":
        """Raises subprocess.TimeoutExpired or TooMuchOutputError, having ended the command."""
        with _lock:
            process = subprocess.Popen(
                command,
                shell=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=variables,
                # A group of its own, so that its children can be ended with it.
                start_new_session=True,
            )
            _running[process] = self
        try:
            out, err = self._communicate(process, stdin)
        finally:
            with _lock:
                del _running[process]
            if process.returncode is None:
                _kill(process)
                process.wait()
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def stop(self) -> None:
        """End the commands that other threads are waiting for. The terminal's Ctrl-C does not reach them."""
        with _lock:
            for process, shell in _running.items():
                if shell is self:
                    _kill(process)

    def _communicate(self, process: "subprocess.Popen[bytes]", stdin: bytes) -> tuple[bytes, bytes]:
        """As `Popen.communicate`, which has no limit on size."""
        deadline = time.monotonic() + self.timeout
        out, err = bytearray(), bytearray()

        def write(pipe: IO[bytes]) -> None:
            # A command need not read its input.
            with suppress(OSError), pipe:
                pipe.write(stdin)

        def read(pipe: IO[bytes], output: bytearray) -> None:
            with pipe:
                while chunk := os.read(pipe.fileno(), 2**16):
                    output += chunk
                    if len(output) > self._most_bytes:
                        _kill(process)
                        return

        writer = threading.Thread(target=write, args=(process.stdin,), daemon=True)
        readers = [
            threading.Thread(target=read, args=(process.stdout, out), daemon=True),
            threading.Thread(target=read, args=(process.stderr, err), daemon=True),
        ]
        for thread in (writer, *readers):
            thread.start()
        for reader in readers:
            reader.join(deadline - time.monotonic())
        if max(len(out), len(err)) > self._most_bytes:
            raise TooMuchOutputError
        if any(reader.is_alive() for reader in readers):
            raise subprocess.TimeoutExpired(process.args, self.timeout)
        process.wait(deadline - time.monotonic())
        return bytes(out), bytes(err)


def _end_commands_on_signals() -> None:
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        return
    for number in (signal.SIGTERM, signal.SIGHUP):
        # Neither a program's own handler nor `nohup` is overruled.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _end_commands_and_die)


def _end_commands_and_die(number: int, frame: object) -> None:
    # Held to the end, so that no other thread starts a command meanwhile.
    with _lock:
        for process in _running:
            _kill(process)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """The shell's children too, or they would work on and hold its pipes open."""
    if os.name == "posix":
        # macOS gives PermissionError for a group whose processes have all ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    else:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
