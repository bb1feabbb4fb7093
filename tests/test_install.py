"""Real installs, with no compiler. They need a package index.

RBANK_TEST_PYTHON may name a Python of another version, to which the tools then move rbank.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.pools import ROOT
from tests.scripted_server import ScriptedServer

OTHER_PYTHON = os.environ.get("RBANK_TEST_PYTHON", sys.executable)
PIP, UV, PIPX, BUILD = ([sys.executable, "-m", name] for name in ("pip", "uv", "pipx", "build"))
MOST_BYTES = 180_000_000

pytestmark = pytest.mark.skipif(
    not os.environ.get("RBANK_TEST_INSTALL"), reason="RBANK_TEST_INSTALL is not set"
)


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """As it is after a clone: a repository with no word vectors."""
    folder = tmp_path / "checkout"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "word_vectors"))
    for step in (["init"], ["add", "."], ["commit", "-m", "all"]):
        run("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *step, cwd=folder)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("CC", "/nonexistent")
    # The tools must keep to the test's own home.
    for name in list(os.environ):
        if name.startswith(("PIPX_", "UV_TOOL_")):
            monkeypatch.delenv(name)
    return folder


def test_a_wheel_from_a_source_archive_is_small_and_whole(checkout, tmp_path):
    run(*BUILD, "--outdir", tmp_path, checkout)
    shutil.rmtree(checkout)
    # With no pip of its own, which is no part of rbank's size.
    environment = tmp_path / "environment"
    run(OTHER_PYTHON, "-m", "venv", "--without-pip", environment)
    run(*PIP, "--python", environment / "bin/python", "install", "--quiet", *tmp_path.glob("*.whl"))
    assert int(run("du", "-sk", environment / "lib").split()[0]) * 1024 <= MOST_BYTES

    program = environment / "bin/rbank"
    assert run(program, "--version").startswith("rbank 0.")
    assert "</rbank-memory>" in run(program, "demo")
    reply = "# Memory Item 1\n## Title Wait\n## Description On login.\n## Content Wait for the redirect."
    with ScriptedServer([reply]) as server:
        transcript = "User: fix the login test\nAssistant: I made it wait for the redirect."
        model = ["--model", "m", "--base-url", server.url]
        lines = run(program, "extract", "--outcome", "success", *model, input=transcript)
    assert "Wait for the redirect." in lines


@pytest.mark.parametrize("tool", ["uv", "pipx"])
def test_hooks_outlive_a_reinstall(checkout, tool):
    url = f"git+{checkout.as_uri()}"
    if tool == "uv":
        install = [*UV, "tool", "install", "--python", sys.executable, url]
        reinstall = [*UV, "tool", "install", "--reinstall", "--python", OTHER_PYTHON, url]
    else:
        install = [*PIPX, "install", "--backend", "pip", "--python", sys.executable, url]
        reinstall = [*PIPX, "reinstall", "--python", OTHER_PYTHON, "rbank"]
    program = Path.home() / ".local/bin/rbank"
    run(*install)
    run(program, "setup", "claude-code")
    run(*reinstall)
    assert json.loads(run(program, "setup", "claude-code", "--check", "--json"))["ok"]


def test_under_uvx_nothing_is_set_up(checkout):
    command = [*UV, "tool", "run", "--python", sys.executable, "--from", checkout, "rbank", "setup", "codex"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "uv tool install" in done.stderr
    assert not (Path.home() / ".codex").exists()
