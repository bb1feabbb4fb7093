import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from rbank import Bank
from rbank.cli.app import build_app
from tests.pools import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = runpy.run_path(ROOT / "docs/make_reference.py")
COMMANDS = dict(REFERENCE["commands"](get_command(build_app())))
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page, language):
    blocks = re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))
    return "\n".join(block for block in blocks if "pip install" not in block)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def unknown_flags(text):
    """Each flag in a command line of rbank, in code or in prose, that its command does not have."""
    unknown = []
    for name, command in COMMANDS.items():
        known = {"--help", *(flag for each in command.params for flag in each.opts + each.secondary_opts)}
        for arguments in re.findall(rf"\b{name} ([^`|;\n]*)", text):
            unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", arguments)
            flags = re.findall(r"(?<!\S)--[a-z-]+", unquoted)
            unknown += [f"{name} {flag}" for flag in flags if flag not in known]
    return unknown


@pytest.mark.skipif(not shutil.which("bash") or not shutil.which("git"), reason="needs bash and git")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page, "sh") or examples(page, "python")],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, project, monkeypatch):
    shutil.copytree(ROOT / "sample_pools", project / "sample_pools")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    for program, language in ((["bash", "-exo", "pipefail"], "sh"), ([sys.executable], "python")):
        if script := examples(page, language):
            command = [*program, "-c", script]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr


def test_the_readme_and_the_python_page_have_examples_to_run():
    assert "rbank " in examples(ROOT / "README.md", "sh")
    assert "Bank(" in examples(ROOT / "docs/python.md", "python")


@every_page
def test_command_lines_have_real_flags_whether_or_not_they_are_run(page):
    assert unknown_flags(page.read_text("utf-8")) == []


@every_page
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_a_wrong_link_anchor_or_flag_is_noticed(project):
    page = project / "page.md"
    page.write_text("# The `pool`, today\n[a](#the-pool-today) [b](page.md#gone) [c](#lost) [d](absent.md)")
    assert broken_links(page) == ["page.md#gone", "#lost", "absent.md"]
    assert unknown_flags('rbank add "use --force" --always | rbank list --nope') == ["rbank list --nope"]


def test_every_method_of_bank_is_documented():
    page = (ROOT / "docs/python.md").read_text("utf-8")
    assert [name for name in vars(Bank) if name[0] != "_" and not re.search(rf"[`.]{name}\(", page)] == []


def test_the_reference_is_the_real_help():
    assert REFERENCE["PAGE"].read_text("utf-8") == REFERENCE["reference"](), "run docs/make_reference.py"


def test_every_command_has_help_with_an_example(rbank):
    for name, command in COMMANDS.items():
        assert re.search(rf"Example: `.*{name}", command.help), name
        assert rbank(*name.split()[1:], "--help").code == 0
