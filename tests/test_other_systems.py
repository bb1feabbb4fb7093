"""Windows and macOS, simulated: their rules are imposed on Linux. Neither system is run."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from threading import Timer
from types import SimpleNamespace

import pytest

from rbank.system import files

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
