"""Hooks and git's driver name an interpreter, which must still be there after an upgrade."""

import subprocess
import sys

import pytest

from rbank.hosts import health
from rbank.hosts.hosts import CLAUDE_CODE
from rbank.system.projects import current_project


def pretend_environment(monkeypatch, folder):
    """A virtual environment whose `rbank` script starts Python by its versioned name."""
    (folder / "bin").mkdir(parents=True)
    for name in ("python", "python3.11"):
        (folder / "bin" / name).symlink_to(sys.executable)
    (folder / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(folder))
    monkeypatch.setattr(sys, "executable", str(folder / "bin/python3.11"))


def problems():
    return [problem.kind for problem in health.problems(CLAUDE_CODE, current_project())]


def test_hooks_outlive_a_change_of_pythons_version(rbank, tmp_path, monkeypatch):
    pretend_environment(monkeypatch, tmp_path / "tool")
    rbank("setup", "claude-code")
    (tmp_path / "tool/bin/python3.11").rename(tmp_path / "tool/bin/python3.14")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "tool/bin/python3.14"))
    assert problems() == []


def test_hooks_that_name_pythons_version_are_mended(rbank, tmp_path, monkeypatch):
    pretend_environment(monkeypatch, tmp_path / "tool")
    rbank("setup", "claude-code")
    path = CLAUDE_CODE.settings_file()
    sound = path.read_text()
    path.write_text(sound.replace("bin/python ", "bin/python3.11 "))
    assert problems() == ["out of date"]
    rbank("setup", "claude-code")
    assert path.read_text() == sound


def test_hooks_of_another_installation_are_named(rbank, tmp_path, monkeypatch):
    rbank("setup", "claude-code")
    pretend_environment(monkeypatch, tmp_path / "tool")
    assert problems() == ["interpreter"]


@pytest.mark.parametrize("target", ["claude-code", "git"])
def test_an_installation_in_a_cache_sets_nothing_up_but_can_remove(rbank, tmp_path, monkeypatch, target):
    subprocess.run(["git", "init", "--quiet"], check=True)
    rbank("setup", target)
    pretend_environment(monkeypatch, tmp_path / "uv/archive/abc")
    (tmp_path / "uv/CACHEDIR.TAG").touch()
    assert rbank("setup", target, "--remove").out.startswith("Removed")
    result = rbank("setup", target)
    assert result.code == 2 and "uv tool install" in result.err
    assert rbank("setup", target, "--remove").out.startswith("Not set up")
