"""rbank as a real process, and as it is installed."""

import contextlib
import os
import re
import subprocess
import sys

import pytest

from rbank.cli.app import COMMANDS
from tests.pools import RBANK, line

posix = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")


def test_the_demo_runs_the_loop_and_leaves_nothing(project):
    done = subprocess.run([*RBANK, "demo"], capture_output=True, text=True, check=True)
    standing, at_error, for_task = done.stdout.split("<rbank-memory")[1:]
    assert "- Don't use floats for money. Always use Decimal, with two places.\n" in standing
    assert "Use `python -m pytest`" in standing
    assert "Use `python -m pytest`" in at_error
    assert "Wait for the redirect" in for_task
    assert list(project.iterdir()) == []


@pytest.mark.parametrize(
    "arguments", [["nope"], ["bank", "--nope"], ["show"], ["bank", "absent.txt"], ["list"]]
)
def test_a_wrong_call_is_exit_2_in_two_lines_at_most(rbank, arguments):
    result = rbank(*arguments)
    assert (result.code, result.out) == (2, "") and 1 <= len(result.err.splitlines()) <= 2


def test_the_help_starts_with_the_core_commands_and_lists_each_once(rbank):
    _, listing = rbank("--help").out.split("Core commands:\n")
    names = re.findall(r"(?m)^  (\S+)", listing)
    assert names[:7] == ["extract", "bank", "retrieve", "inject", "reflect", "distill", "validate"]
    assert sorted(names) == sorted(COMMANDS)


def test_nothing_is_loaded_before_ctrl_c_is_caught():
    program = (
        "import gc, sys; before = {*sys.modules}; import rbank.__main__; print(*{*sys.modules} - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert sorted(loaded) == ["rbank", "rbank.__main__"]


def test_completion():
    asked = {"_RBANK_COMPLETE": "complete_bash", "COMP_WORDS": "rbank inj", "COMP_CWORD": "1"}
    assert subprocess.run(RBANK, env=os.environ | asked, capture_output=True, text=True).stdout.split() == [
        "inject"
    ]


def test_a_closed_pipe_ends_quietly(rbank):
    rbank("bank", stdin=line("a", "One."))
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*RBANK, "list"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def in_terminal(*arguments, **variables):
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [*RBANK, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | variables
    ):
        os.close(theirs)
        output = b""
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while chunk := terminal.read(4096):
                output += chunk
    return output.decode()


@posix
def test_with_nothing_piped_it_does_not_wait():
    assert "nothing is piped" in in_terminal("bank")


@posix
def test_a_terminal_gets_a_table_in_which_text_stays_text(rbank):
    rbank("add", "[/x] [red]a \x1b]0;owned\x07")
    shown = in_terminal("list", COLUMNS="160", NO_COLOR="1", TERM="xterm")
    assert "[/x] [red]a" in shown and "─" in shown
    assert "\x1b]" not in shown and "\x1b[3" not in shown
