"""Which pool each command uses in a project that is set up."""

from pathlib import Path

import pytest

from rbank import Bank
from tests.pools import ROOT, contents, line, states, tagged

PERSONAL, GLOBAL = ("--pool", ":personal"), ("--pool", ":global")


@pytest.fixture(autouse=True)
def team(rbank, project, monkeypatch):
    """The team's pool, which does not exist yet. The tests run in a subfolder."""
    assert rbank("setup", "claude-code").code == 0
    (project / "apps/web").mkdir(parents=True)
    monkeypatch.chdir(project / "apps/web")
    return project / "pool.json"


@pytest.fixture
def three_pools(rbank):
    for task, flags in (("team", ()), ("personal", PERSONAL), ("global", GLOBAL)):
        rbank("bank", *flags, stdin=tagged(task, f"The {task} rule.", always=True))


def pools_by_text(rbank, *flags):
    return [(each["content"], each.get("pool")) for each in rbank("list", "--json", *flags).json]


def test_the_first_day_is_empty_and_no_error(rbank):
    assert rbank("list", "--json") == (0, "[]\n", "")
    assert rbank("review").code == 0
    injected = rbank("inject", "anything")
    assert (injected.code, injected.out, len(injected.err.splitlines())) == (0, "", 1)
    assert rbank("inject", "anything", "--require-pool").code == 2
    assert "no lesson has the id" in rbank("show", "a#0").err


def test_reading_commands_read_every_pool_and_say_which(rbank, three_pools):
    labels = ("team", "personal", "global")
    assert pools_by_text(rbank) == [(f"The {label} rule.", label) for label in labels]
    assert rbank("list").out.splitlines()[2].endswith("\tpersonal")
    assert "pool\tglobal" in rbank("show", "global#0").out
    assert set(rbank("inject", "--standing", "--json").json["used"]) == {f"{label}#0" for label in labels}


def test_a_personal_pool_alone_is_searched_without_complaint(rbank):
    rbank("bank", *PERSONAL, stdin=line("login", "Wait.", query="fix the flaky login test"))
    found = rbank("retrieve", "the login test is flaky", "--json", "--require-pool")
    assert (found.json["hits"][0]["task_id"], found.err) == ("login", "")


def test_a_named_pool_stands_alone(rbank, three_pools, team, monkeypatch):
    assert pools_by_text(rbank, *PERSONAL) == [("The personal rule.", None)]
    assert rbank("list", "--pool", "pool.json").code == 2
    monkeypatch.setenv("RBANK_POOL", str(team))
    assert pools_by_text(rbank) == [("The team rule.", None)]


def test_a_shared_file_gets_only_the_teams_lessons(rbank, three_pools):
    assert rbank("inject", "--all", "--into", "AGENTS.md", "--json").json["used"] == ["team#0"]
    assert Bank.for_project().inject(standing=True, into="CLAUDE.md").text.count(" rule.") == 1


def test_a_lesson_is_changed_where_it_lives(rbank, three_pools, team):
    before = team.read_bytes()
    rbank("edit", "personal#0", "Reworded.")
    rbank("feedback", "personal#0", "helpful")
    rbank("forget", "global#0")
    rbank("bank", *PERSONAL, stdin=tagged("new", "Proposed.", always=True, proposed=True))
    assert [each["content"] for each in rbank("review", "--json").json] == ["Proposed."]
    rbank("review", "--accept", "new#0")
    assert states(":personal") == {"Reworded.": "live", "Proposed.": "live"}
    assert rbank("show", "personal#0", "--json").json["helpful"] == 1
    assert (states(":global"), team.read_bytes()) == ({}, before)
    assert rbank("forget", "--lift", "global#0").code == 0


def test_a_published_lesson_is_changed_in_both_of_its_pools(rbank, team):
    rbank("bank", *PERSONAL, stdin=line("a", "One."))
    rbank("publish", "--yes")
    assert rbank("show", "a#0", "--json").json["pool"] == "team and personal"
    rbank("edit", "a#0", "Uno.")
    assert states(team) == states(":personal") == {"Uno.": "live"}
    assert rbank("forget", "a#0", "--json").json["forgotten"] == ["a#0"]
    assert states(team) == states(":personal") == {}


def test_one_id_for_two_lessons_needs_a_key(rbank, team):
    rbank("bank", stdin=line("a", "One."))
    rbank("bank", *PERSONAL, stdin=line("a", "Two."))
    key = rbank("list", "--json").json[1]["key"]
    refused = rbank("forget", "a#0")
    assert refused.code == 2
    assert f"{key} (personal)" in refused.err
    rbank("forget", key)
    assert (states(team), states(":personal")) == ({"One.": "live"}, {})


def test_a_change_that_one_pool_refuses_is_made_in_none(rbank, three_pools):
    rbank("forget", "team#0")
    assert rbank("forget", "--lift", "team#0", "personal#0").code == 2
    assert len(rbank("list", "--state", "forgotten", "--json").json) == 1


def test_writes_go_to_the_teams_pool_and_say_so(rbank, team):
    assert str(team) in rbank("add", "One.").out
    assert str(team) in rbank("bank", stdin=line("a", "Two.")).out
    for command in ("context add blockers Down.", "consolidate", "validate"):
        assert str(team) in rbank(*command.split()).err
    assert list(contents(team).values()) == ["One.", "Two."]
    assert not Path("pool.json").exists()


def test_a_pool_in_this_folder_takes_the_write_with_a_warning(rbank, team):
    rbank("add", "One.", "--pool", "pool.json")
    assert "hooks do not read" in rbank("add", "Two.").out
    assert (len(contents()), team.exists()) == (2, False)


def test_learning_writes_where_the_hooks_write(rbank, team):
    session = ROOT / "sample_pools/runs/session.jsonl"
    assert Bank.for_project().learn(session).added
    assert (bool(states(":personal")), team.exists()) == (True, False)
    rbank("setup", "claude-code", "--shared")
    rbank("learn", session)
    assert states(team)


def test_python_chooses_a_project_by_its_folder(three_pools, project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Bank.for_project(project / "apps").list().total == 3
    assert Bank(project / "pool.json").list().total == 1
    Bank.for_project("home").add("One.")
    assert list(contents("home/pool.json").values()) == ["One."]


def test_reflect_turns_to_the_hooks_runs_while_the_team_has_none(rbank):
    rbank("bank", *PERSONAL, stdin='{"id": "a", "outcome": "success"}\n{"id": "b", "outcome": "failure"}')
    rbank("add", "One.")
    report = rbank("reflect", "--json")
    assert (report.json["episodes_analyzed"], "the hooks have learned from" in report.err) == (2, True)
    rbank("bank", stdin='{"id": "c", "outcome": "success"}')
    assert rbank("reflect", "--json").json["episodes_analyzed"] == 1


def test_publishing_leaves_out_the_home_folder_and_a_standing_lessons_request(rbank, team):
    seed = f"Run {Path.home()}/bin/seed first."
    rbank("add", seed, "--always", "-q", "Fix the view before I see my doctor", *PERSONAL)
    rbank("publish", "--yes")
    assert states(team) == {"Run ~/bin/seed first.": "live"}
    assert "doctor" not in team.read_text()
    assert str(Path.home()) not in team.read_text()
    assert "Nothing new" in rbank("publish", "--yes").err
