"""What a person reads in a narrow terminal, and after a common slip."""

from pathlib import Path

import pytest

from tests.pools import line, tagged
from tests.test_program import in_terminal, posix

PERSONAL = ("--pool", ":personal")
LONG_ID = "debug-manual-commit-stra-0d5ed64b"
RULE = "Run the migrations before the tests."


def on_screen(*arguments):
    return in_terminal(*arguments, COLUMNS="80", NO_COLOR="1", TERM="xterm")


@pytest.fixture
def learned(rbank):
    rbank("setup", "claude-code")
    rbank("bank", *PERSONAL, stdin=tagged(LONG_ID, RULE, always=True))


@posix
def test_a_list_leaves_room_for_the_lesson(learned):
    shown = on_screen("list")
    assert RULE in shown and "standing" in shown and "personal" in shown
    assert "No lesson matches." in on_screen("list", "deploy")


def test_a_published_lesson_is_listed_once(rbank, learned):
    assert "Published 1 lesson to" in rbank("publish", "--yes").err
    _, row = rbank("list").out.splitlines()
    assert row.endswith("\tteam and personal")
    assert [each["pool"] for each in rbank("list", "--json").json] == ["team", "personal"]


@posix
def test_publish_shows_all_that_it_would_share_once(rbank, learned):
    rbank("add", "Wait for the redirect.", "--title", "No sleeps", "-q", "fix login", *PERSONAL)
    shown = on_screen("publish", "--dry-run")
    assert shown.count(RULE) == 1
    assert all(part in shown for part in ("No sleeps", "Wait for the redirect.", "request: fix login"))


@posix
def test_forget_says_which_lesson_it_was(learned):
    assert f"{LONG_ID}#0  {RULE}" in on_screen("forget", f"{LONG_ID}#0")


def test_a_command_on_the_teams_pool_names_the_personal_one(rbank, learned):
    assert "--pool :personal" in rbank("consolidate").err
    assert "add `--pool" not in rbank("consolidate", *PERSONAL).err


def test_validate_checks_the_personal_pool_before_there_is_a_teams(rbank):
    rbank("setup", "claude-code")
    rbank("add", "Use pnpm.", "--pool", ":personal")
    result = rbank("validate")
    assert (result.code, result.out) == (0, "0 errors and 0 warnings in 1 pool.\n")


@pytest.mark.parametrize("arguments", [["list"], ["review"], ["show", "a#0"], ["forget", "a#0"]])
def test_the_wrong_folder_is_named(rbank, arguments):
    result = rbank(*arguments)
    assert result.code == 2
    assert str(Path.cwd()) in result.err and "rbank setup" in result.err


def test_a_misspelt_pool_is_not_made(rbank):
    result = rbank("bank", "--pool", ":persnal", stdin=line("a", "One."))
    assert result.code == 2 and ":personal and :global" in result.err
    assert not Path(":persnal").exists()
    assert "did you mean :personal?" in rbank("list", "--pool", "personal").err


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["init"], "rbank setup"),
        (["delete", "a#0"], "rbank forget"),
        (["search", "login"], "rbank list"),
        (["review", "--accept"], "rbank review --help"),
        (["setup"], "claude-code, codex, gemini, git"),
    ],
)
def test_a_wrong_call_gets_two_lines_that_lead_on(rbank, arguments, hint):
    result = rbank(*arguments)
    assert (result.code, len(result.err.splitlines())) == (2, 2)
    assert hint in result.err and "Did you mean" not in result.err
