import io
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from rbank.cli.app import run

CORPUS = os.environ.get("RBANK_TEST_CORPUS")


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Every test gets its own home, cache and project folder, and none of the user's settings or keys."""
    for name in list(os.environ):
        if name.startswith(("RBANK_", "OPENAI_", "AWS_", "XDG_", "GIT_", "CLAUDE", "CODEX", "GEMINI")):
            monkeypatch.delenv(name)
    # Users' output is buffered, so a failed write shows later.
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    for name in ("home", "project"):
        (tmp_path / name).mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("RBANK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("RBANK_DATA_DIR", str(tmp_path / "data"))
    # A fault must fail the test, not pass as exit code 2.
    monkeypatch.setenv("RBANK_DEBUG", "1")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def rbank(capsys, monkeypatch):
    """Run a command line in this process: rbank("bank", "--json", stdin="...")."""

    def call(*arguments, stdin=""):
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return call


@pytest.fixture
def corpus():
    if not CORPUS:
        pytest.skip("RBANK_TEST_CORPUS does not name the corpus")
    return Path(CORPUS)
