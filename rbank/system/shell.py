"""Runs a user's command within limits of time and output, and lets none outlive rbank."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO

IS_POSIX = os.name == "posix"
# Put before a command, this holds it back until a line arrives, which is once its watcher is running.
GATE = "read -r _ || exit; "
# Its input ends with no line only if rbank has died. That covers every signal, and needs no handler.
WATCHER = 'read -r _ || kill -s KILL -- "-$1"'


class TooMuchOutputError(Exception):
    pass


class Shell:
    """Safe to share between threads."""

    def __init__(self, timeout: float, most_bytes: int, *, end_children: bool = False) -> None:
        """With `end_children`, what a command leaves running is ended as soon as the command ends."""
        self.timeout, self._most_bytes, self._end_children = timeout, most_bytes, end_children
        self._running: set[subprocess.Popen[bytes]] = set()

    def run(
        self, command: str, stdin: bytes, variables: Mapping[str, str]
    ) -> "subprocess.CompletedProcess[bytes]":
        """Raises subprocess.TimeoutExpired or TooMuchOutputError, having ended the command."""
        process = subprocess.Popen(
            GATE + command if IS_POSIX else command,
            shell=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=variables,
            # A group of its own, so that its children can be ended with it.
            start_new_session=True,
        )
        self._running.add(process)
        try:
            with _watched(process):
                out, err = self._communicate(process, b"\n" + stdin if IS_POSIX else stdin)
        finally:
            self._running.discard(process)
            if process.returncode is None:
                _kill(process)
                process.wait()
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def stop(self) -> None:
        """End the commands that other threads are waiting for. The terminal's Ctrl-C does not reach them."""
        for process in self._running.copy():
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

        def end_children() -> None:
            process.wait()
            _kill(process)

        writer = threading.Thread(target=write, args=(process.stdin,), daemon=True)
        readers = [
            threading.Thread(target=read, args=(process.stdout, out), daemon=True),
            threading.Thread(target=read, args=(process.stderr, err), daemon=True),
        ]
        awaited = [*readers]
        if self._end_children:
            awaited.append(threading.Thread(target=end_children, daemon=True))
        for thread in (writer, *awaited):
            thread.start()
        for thread in awaited:
            thread.join(deadline - time.monotonic())
        if max(len(out), len(err)) > self._most_bytes:
            raise TooMuchOutputError
        if any(thread.is_alive() for thread in awaited):
            raise subprocess.TimeoutExpired(process.args, self.timeout)
        process.wait(deadline - time.monotonic())
        return bytes(out), bytes(err)


@contextmanager
def _watched(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """If rbank dies inside this block, a second process ends the command."""
    if not IS_POSIX:
        yield
        return
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", WATCHER, "sh", str(process.pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        watcher.communicate(b"\n")


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """The shell's children too, or they would work on and hold its pipes open."""
    if sys.platform != "win32":
        # macOS gives PermissionError for a group whose processes have all ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    else:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
