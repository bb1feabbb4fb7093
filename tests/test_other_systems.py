"""Windows and macOS, simulated: their rules are imposed on Linux. Neither system is run."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Timer
from types import SimpleNamespace

import pytest

from rbank.cli import options
from rbank.curate.git import run_git
from rbank.system import files, shell
from tests.pools import ROOT, line

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the simulation needs /proc")


def open_files():
    found = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            found.add(descriptor.readlink())
    return found


@pytest.fixture
def refused(monkeypatch):
    """As on Windows, an open file cannot be replaced. Gives the names of those for which it was tried."""
    names, replace = [], os.replace

    def replace_unless_open(source, target):
        if Path(target).resolve() in open_files():
            names.append(Path(target).name)
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_open)
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32", stdin=None))
    return names


def test_no_index_is_replaced_while_it_is_open(rbank, refused):
    for task in ("deploy the website", "bake sourdough bread"):
        rbank("add", f"Take care when you {task}.", "--query", task, "--on-error", f"cannot {task}")
        assert task in rbank("inject", task).out
        assert task in rbank("inject", "--error", f"cannot {task}").out
    assert refused == []


def test_a_write_waits_for_a_reader(rbank, refused):
    rbank("add", "Use pnpm.")
    with open("pool.json", "rb") as reader:
        Timer(0.5, reader.close).start()
        assert rbank("add", "Use tabs.").code == 0
    assert "Use tabs." in rbank("list").out


def test_a_write_gives_up_on_a_file_that_stays_open(rbank, refused, monkeypatch):
    monkeypatch.setattr(files, "PAUSES_WHILE_IN_USE", (0, 0))
    rbank("add", "Use pnpm.")
    with open("pool.json", "rb") as reader:
        before = reader.read()
        result = rbank("add", "Use tabs.")
    assert result.code == 2 and "pool.json: cannot be written (Access is denied)" in result.err
    assert refused == ["pool.json"] * 3
    assert Path("pool.json").read_bytes() == before


@pytest.mark.parametrize(("is_supported", "flushes"), [(True, ["full"] * 2), (False, ["plain"] * 2)])
def test_on_macos_the_drive_is_flushed_where_it_can_be(project, monkeypatch, is_supported, flushes):
    done = []

    def control(descriptor, request):
        if not is_supported:
            raise OSError(45, "Operation not supported")
        done.append(request)

    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=control, F_FULLFSYNC="full"))
    monkeypatch.setattr(os, "fsync", lambda descriptor: done.append("plain"))
    files.replace_file(project / "file", b"new")
    assert done == flushes


def test_on_windows_wildcards_are_expanded_in_paths_and_not_in_texts(rbank, monkeypatch):
    monkeypatch.setattr(options, "sys", SimpleNamespace(platform="win32"))
    for name in ("a", "b", "[a]"):
        Path(f"{name}.jsonl").write_text(line(f"task {name}", f"Lesson from {name}."))
    assert rbank("bank", "[a].jsonl", "--json").json["added"] == 1
    assert "task [a]" in rbank("list").out
    assert rbank("bank", "?.jsonl", "--json").json["added"] == 2
    assert rbank("validate", "p*.json").code == 0
    assert rbank("merge", "p*.json", "--pool", "other.json").code == 0
    assert "*.txt: no such file" in rbank("bank", "*.txt").err
    rbank("add", "*.jsonl")
    assert "*.jsonl" in rbank("list").out


def test_gits_output_is_utf_8_whatever_the_systems_encoding(project, monkeypatch):
    monkeypatch.setattr(subprocess, "_text_encoding", lambda: "cp1252")
    folder = project / "café"
    folder.mkdir()
    run_git(folder, "init")
    assert run_git(folder, "rev-parse", "--show-toplevel") == str(folder)


def test_on_windows_a_late_command_is_ended_with_its_children(project, monkeypatch):
    taskkill = project / "taskkill"
    taskkill.write_text('#!/bin/sh\necho "$1 $2 $3" > asked; kill -s KILL -- "-$4"\n')
    taskkill.chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}:{os.environ['PATH']}")
    monkeypatch.setattr(shell, "IS_POSIX", False)
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(subprocess.TimeoutExpired):
        shell.Shell(0.2, 1000).run("sleep 60 & wait", b"", os.environ)
    assert Path("asked").read_text() == "/F /T /PID\n"


def test_every_module_imports_without_what_windows_lacks():
    program = """
import importlib, os, pathlib, signal, sys
import asyncio, filelock, multiprocessing, subprocess, typer
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "resource", "termios"]))
del os.fork, os.getuid, os.geteuid, os.killpg, os.setsid, os.chown, signal.SIGKILL, signal.SIGPIPE
for path in pathlib.Path("rbank").rglob("*.py"):
    if path.parent.name != "adapters" and path.stem != "mcp_server":
        importlib.import_module(".".join(path.with_suffix("").parts))
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
