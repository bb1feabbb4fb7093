"""A person with one host, a new home folder and a git repository with a worktree."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from tests.pools import RBANK, ROOT
from tests.real_hosts.hosts import codex

PATIENCE_SECONDS = 180
STUBS = {
    "pytest": 'echo "bash: line 1: pytest: command not found" >&2; exit 127',
    "uv": 'echo "===== 3 passed in 0.02s ====="',
}


def require_isolation():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        raise RuntimeError(f"no host is run while there is a network ({interfaces}); use .ci/isolated")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


class User:
    def __init__(self, host, model, packages, folder):
        require_isolation()
        self.host = host
        self.model = model
        self.home = folder / "home"
        self.project = folder / "project"
        self.worktree = folder / "worktree"
        (folder / "tmp").mkdir()
        self.variables = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{folder / 'bin'}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
            "PYTHONPATH": str(ROOT),
            **host.configure(self.home, [self.project, self.worktree], model.url),
        }
        self._install_programs(packages, folder / "bin")
        self._make_repository()

    def _install_programs(self, packages, folder):
        folder.mkdir()
        program = min(packages.glob(self.host.PROGRAM))
        (folder / self.host.COMMAND).symlink_to(program)
        (folder / "node").symlink_to(shutil.which("node"))
        for name, code in STUBS.items():
            (folder / name).write_text(f"#!/bin/sh\n{code}\n")
            (folder / name).chmod(0o755)

    def _make_repository(self):
        author = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
        self.run("git", "init", "--quiet")
        self.run("git", *author, "commit", "--allow-empty", "-m", "Start")
        self.run("git", "worktree", "add", self.worktree)

    def start(self, *command, folder=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=folder or self.project, env=self.variables, text=True, **pipes)

    def run(self, *command, folder=None, code=0):
        """Returns all that the command showed, once the work that it left in the background is done too."""
        process = self.start(*command, folder=folder)
        try:
            shown, _ = process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
        # Pytest shows this if the test fails.
        print("$", *command, f"\n{shown}")
        assert process.returncode == code
        wait_until(lambda: not self._processes())
        return shown

    def rbank(self, *arguments, **options):
        return self.run(*RBANK, *arguments, **options)

    def lessons(self):
        return json.loads(self.rbank("list", "--json"))

    def set_up(self, *flags):
        self.rbank("setup", self.host.NAME, *flags)
        if self.host is codex:
            self.trust_hooks()

    def trust_hooks(self):
        """As Codex's /hooks does. Only Codex asks for this."""
        with self.start("codex", "app-server") as server:
            codex.trust_hooks(self.home, server)

    def ask(self, script, *, folder=None, resume=False):
        """Type the script's first prompt in a session, and have the model follow the script."""
        self.model.script |= script
        command = self.host.RESUME if resume else self.host.START
        return self.run(*command, next(iter(script)), folder=folder)

    def kill_session(self, script, *, once_saved):
        """Start a session, and end it with no warning as soon as its transcript holds this text."""
        self.model.script |= script
        with self.start(*self.host.START, next(iter(script))) as session:
            session.stdin.close()
            try:
                wait_until(lambda: self._has_saved(once_saved))
            finally:
                self._kill_all()

    def _has_saved(self, text):
        return any(text.encode() in path.read_bytes() for path in self.home.glob(self.host.TRANSCRIPTS))

    def _kill_all(self):
        # A process shows no environment while it starts a program, so one look can miss it.
        empty_looks = 0
        while empty_looks < 20:
            process_ids = self._processes()
            empty_looks = 0 if process_ids else empty_looks + 1
            for process_id in process_ids:
                with suppress(ProcessLookupError):
                    os.kill(process_id, signal.SIGKILL)
            time.sleep(0.05)

    def _processes(self):
        """The ids of those that this user started, detached ones included."""
        mark = f"TMPDIR={self.variables['TMPDIR']}\0".encode()
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark in (process / "environ").read_bytes():
                    found.append(int(process.name))
        return sorted(found)
