import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from rbank.cli.app import build_app
from tests.pools import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = runpy.run_path(ROOT / "docs/make_reference.py")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page, language):
    blocks = re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))
    return "\n".join(block for block in blocks if "pip install" not in block)


@pytest.mark.skipif(not shutil.which("bash") or not shutil.which("git"), reason="needs bash and git")
@every_page
def test_the_examples_run(page, project, monkeypatch):
    shutil.copytree(ROOT / "sample_pools", project / "sample_pools")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    for program, language in ((["bash", "-exo", "pipefail"], "sh"), ([sys.executable], "python")):
        command = [*program, "-c", examples(page, language)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@every_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_reference_is_the_real_help():
    assert REFERENCE["PAGE"].read_text("utf-8") == REFERENCE["reference"](), "run docs/make_reference.py"


def test_every_command_has_help_with_an_example(rbank):
    for name, command in REFERENCE["commands"](get_command(build_app())):
        assert re.search(rf"Example: `.*{name}", command.help), name
        assert rbank(*name.split()[1:], "--help").code == 0
