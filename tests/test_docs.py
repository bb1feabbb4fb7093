import os
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from typer.main import get_command

from rbank import Bank
from rbank.cli.app import build_app
from tests.pools import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = runpy.run_path(ROOT / "docs/make_reference.py")
COMMANDS = dict(REFERENCE["commands"](get_command(build_app())))
MARK = "@@output@@"
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page, language):
    blocks = re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))
    return "\n".join(block for block in blocks if "pip install" not in block)


def shell_script(page):
    """The page's commands as one script, and the output that it shows for each command that is checked."""
    lines, shown = ["set -eo pipefail"], []
    for kind, block in re.findall(r"(?ms)^```(sh|console checked)\n(.*?)^```", page.read_text("utf-8")):
        if kind == "console checked":
            for step in re.split(r"(?m)^\$ ", block)[1:]:
                command, _, output = step.partition("\n")
                lines += [f"echo {MARK}", f"{command} || true", f"echo {MARK}"]
                shown.append(output)
        elif "pip install" not in block:
            lines.append(block)
    return "\n".join(lines), shown


def run_in_a_terminal(script):
    """A reader sees a terminal's tables, not a pipe's lines."""
    screen, terminal = pytest.importorskip("pty").openpty()
    env = {**os.environ, "TERM": "dumb", "COLUMNS": "80"}
    streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal}
    process = subprocess.Popen(["bash", "-c", script], env=env, **streams)
    os.close(terminal)
    output = b""
    # On Linux, reading past the end of a terminal's output is an error.
    with open(screen, "rb", buffering=0) as reader, suppress(OSError):
        while piece := reader.read(4096):
            output += piece
    return process.wait(), output.decode()


def reads_as(expected, printed):
    """Spacing is free, and "…" stands for any text."""
    parts = [re.escape(" ".join(part.split())) for part in expected.split("…")]
    return re.fullmatch(".*?".join(parts), " ".join(printed.split())) is not None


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
    [page for page in PAGES if examples(page, "(?:sh|console checked|python)")],
    ids=lambda page: page.name,
)
def test_the_examples_run_and_print_what_the_page_shows(page, project, monkeypatch):
    shutil.copytree(ROOT / "sample_pools", project / "sample_pools")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    script, shown = shell_script(page)
    code, output = run_in_a_terminal(script)
    assert code == 0, output
    for expected, printed in zip(shown, output.split(MARK)[1::2], strict=True):
        assert reads_as(expected, printed), printed
    done = subprocess.run([sys.executable, "-c", examples(page, "python")], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_output_that_differs_from_the_page_is_noticed():
    assert reads_as("Added 3 lessons\n…\nto …/pool.json.", "Added  3 lessons from 1 run to /a/pool.json.\r\n")
    assert not reads_as("Added 3 lessons …", "Added 2 lessons from 1 run.")
    assert not reads_as("Added 3 lessons", "Added 3 lessons from 1 run.")


def test_the_walkthrough_has_output_to_check():
    _, shown = shell_script(ROOT / "docs/walkthrough.md")
    assert any("in place of `pytest`" in output for output in shown)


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
