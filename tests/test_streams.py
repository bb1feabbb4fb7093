"""Output that is full, closed or read by a spreadsheet, and input that never ends."""

import csv
import io
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from rbank.cli.views.terminal import print_table
from tests.pools import RBANK, line, load

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and ulimit")
EPISODE = '{"id": "e", "outcome": "failure"}\n'


def shell(script):
    script = script.replace("rbank", shlex.join(map(str, RBANK)))
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True)


def test_a_piped_table_stays_text(capsys):
    cells = ["=1+1", "@SUM(A1)", "-rf is risky", "\u200b+A1", '"open', 'say "hi"', "a\tb\nc", "-3.5%"]
    print_table(["id", "lesson"], enumerate(cells), caption='"the end')
    rows = list(csv.reader(io.StringIO(capsys.readouterr().out), "excel-tab"))
    assert [row[-1] for row in rows[1:]] == [
        *("'=1+1", "'@SUM(A1)", "'-rf is risky", "'+A1"),
        *('"open', 'say "hi"', "a b c", "-3.5%", '"the end'),
    ]


@pytest.mark.parametrize("figure", ["+100", "-0.5%", "+100 points", "+12 (-3 to +27)", "-"])
def test_a_signed_figure_is_no_formula(capsys, figure):
    print_table(["Difference"], [[figure], [f"{figure}+A1"], [f"{figure} sum(A1)"]])
    assert capsys.readouterr().out.splitlines()[1:] == [figure, f"'{figure}+A1", f"'{figure} sum(A1)"]


@linux
@pytest.mark.parametrize("arguments", ["list", "list --json", "--help", "--version"])
def test_a_full_disk_is_one_message(rbank, arguments):
    rbank("bank", stdin=line("a", "One."))
    done = shell(f"rbank {arguments} > /dev/full")
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1
    assert "No space left" in done.stderr


@linux
@pytest.mark.parametrize("redirection", [">&-", "2>&-", "2>/dev/full", "<&- >&- 2>&-"])
def test_work_is_done_without_a_stream(redirection):
    Path("runs.jsonl").write_text(EPISODE)
    done = shell(f"rbank reflect runs.jsonl --html page.html {redirection}")
    assert done.returncode == 0
    assert "Wrote" not in done.stdout
    assert Path("page.html").exists()


@linux
def test_a_page_that_cannot_be_written_leaves_the_old_one():
    Path("runs.jsonl").write_text(EPISODE)
    Path("page.html").write_text("old")
    done = shell("ulimit -f 1; rbank reflect runs.jsonl --html page.html")
    assert "page.html: cannot be written" in done.stderr
    assert Path("page.html").read_text() == "old"


@linux
def test_an_endless_pipe_under_a_memory_cap_is_refused():
    done = shell("ulimit -v 400000; yes | rbank bank")
    assert done.returncode == 2
    assert "standard input: too large" in done.stderr


def test_an_interrupt_during_start_up_is_quiet():
    program = """
import sys
class Interrupting:
    def find_spec(self, name, *rest):
        if name == "typer":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupting())
from rbank.__main__ import main
main()
"""
    done = subprocess.run([sys.executable, "-c", program, "list"], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_an_error_without_a_message_has_an_empty_one(rbank):
    rbank("bank", stdin='{"id": "e", "outcome": "failure", "errors": [{"tool": "Bash", "message": null}]}')
    assert load()["episodes"][0]["errors"] == [{"tool": "Bash", "message": ""}]
