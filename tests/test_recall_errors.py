"""Error lessons: given for the same error, and for no other."""

import subprocess
import sys

import pytest

from rbank import Bank, RbankError
from rbank.retrieve import triggers, triggers_build
from tests import made_up_runs as made_up
from tests.pools import item, save

NO_BOTO = "ModuleNotFoundError: No module named 'boto3'"
TRACEBACK = (
    'Traceback (most recent call last):\n  File "/srv/app/main.py", line 3, in <module>\n    import x\n'
)
ONE_ACTION = "Please always provide EXACTLY ONE action in triple backticks, found 2 actions."


def lesson(error, call="", name="a", content="Do this.", found="offline", **tags):
    return item(name, content, on_error=[{"error": error, "call": call}], found=found, **tags)


def used(output, **flags):
    return [each.memory_id.removesuffix("#0") for each in Bank().inject(error=output, **flags).used]


@pytest.mark.parametrize(
    ("error", "output", "same"),
    [
        (NO_BOTO, TRACEBACK + NO_BOTO, True),
        (NO_BOTO, TRACEBACK + NO_BOTO.replace("boto3", "psycopg2"), False),
        (NO_BOTO, "", False),
        (
            "error: cannot write to /tmp/a/out.log after 3 tries",
            "error: cannot write to /var/b.log after 12 tries",
            True,
        ),
        (
            "error: cannot write to /tmp/a/out.log after 3 tries",
            "error: cannot read from /tmp/a/out.log",
            False,
        ),
        (
            "a.py:3:80: E501 line too long (88 > 79)",
            "b.py:1:1: F401 unused\nb.py:9:80: E501 line too long (91 > 79)",
            True,
        ),
        ("a.py:3:80: E501 line too long (88 > 79)", "b.py:1:1: F401 unused", False),
    ],
)
@pytest.mark.parametrize("found", ["offline", "typed"])
def test_paths_and_numbers_may_differ_and_nothing_else(error, output, same, found):
    save({"items": [lesson(error, found=found)]})
    assert used(output) == ["a"] * same


@pytest.mark.parametrize(
    ("fragment", "output", "same"),
    [
        ("ECONNREFUSED", "Error: connect ECONNREFUSED 127.0.0.1:5432\n    at connect (net.js:1:2)", True),
        ("database is locked", TRACEBACK + "sqlite3.OperationalError: Database is \x1b[1mlocked", True),
        ("database is locked", "error: the database is lockedown", False),
        ("database is locked", "error: database is\nlocked", False),
        ("port 3000 is in use", "building\nError: port 8080 is in use, giving up", True),
        ("boto3", "error: no distribution for boto3-stubs", False),
        ("exit code 137", "Exit code 137\nKilled", True),
        ("exit code 137", "Exit code 1", False),
        ("HTTP 429", "error: got HTTP 429 from the server", True),
        ("HTTP 429", "error: got HTTP 404 from the server", False),
        ("5432", "error: nothing listens on 5432", True),
        ("5432", "error: nothing listens on 6379", False),
        ("conf/local.yaml", "error: bad indent in conf/local.yaml", True),
        ("conf/local.yaml", "error: bad indent in src/main.py", False),
        ("数据库已锁定", "错误：数据库已锁定，请重试", True),
        (TRACEBACK + NO_BOTO, f"E   {NO_BOTO}", True),
    ],
)
def test_a_typed_trigger_may_be_a_fragment(fragment, output, same):
    save({"items": [lesson(fragment, found="typed")]})
    assert used(output) == ["a"] * same


@pytest.mark.parametrize(
    ("call", "called", "same"),
    [
        ("npm run build", {"command": "cd web && CI=1 npm test | tail"}, True),
        ("npm run build", {"command": "cargo build"}, False),
        ("npm run build", {"tool": "Edit"}, False),
        ("npm run build", {"tool": "Bash"}, True),
        ("npm run build", {}, True),
        ("python -m build", {"command": "/usr/bin/python3 -m build"}, True),
        ("Edit", {"tool": "Edit"}, True),
        ("Edit", {"command": "npm test"}, False),
        ("", {"command": "cargo build"}, True),
    ],
)
def test_a_vague_error_must_be_of_the_same_program(call, called, same):
    save({"items": [lesson("Permission denied", call), lesson(NO_BOTO, call, "b", "Do that.")]})
    assert used("Permission denied", **called) == ["a"] * same
    assert used(NO_BOTO, **called) == ["b"]


def test_a_harness_may_complain_of_a_command(rbank):
    save({"items": [lesson(ONE_ACTION, "reply")]})
    output = ONE_ACTION.replace("2", "3") + "\nIf you cannot go on because of an error, say so."
    assert "- Do this.\n" in rbank("inject", "--error", "-", "--command", "ls", stdin=output).out
    assert rbank("inject", "--error", "-", "--command", "ls", stdin="ls: no such file") == (0, "", "")


def test_an_error_gets_its_best_supported_lessons_within_800_characters(rbank):
    items = [
        lesson(NO_BOTO, name=f"t{runs}", content=f"Advice {runs}. " * 28, found="typed", support=["r"] * runs)
        for runs in (1, 5, 3, 2)
    ]
    save({"items": [*items, item("rule", "Be brief.", always=True)]})
    result = rbank("inject", "--error", NO_BOTO, "--json").json
    assert (result["used"], result["dropped"]) == (["t5#0", "t3#0"], ["t2#0", "t1#0"])
    assert len(result["text"]) <= 800


def test_a_long_error_lesson_is_cut_only_if_no_other_has_room():
    long = lesson(NO_BOTO, content="Install it. " * 90, support=["1", "2"])
    save({"items": [long]})
    assert "[shortened]" in Bank().inject(error=NO_BOTO).text
    save({"items": [long, lesson(NO_BOTO, name="b", found="typed")]})
    assert used(NO_BOTO) == ["b"]


def test_a_named_project_gets_no_other_projects_remedy():
    save({"items": [lesson(NO_BOTO, project="shop")]})
    assert used(NO_BOTO) == used(NO_BOTO, task_type="shop") == ["a"]
    assert used(NO_BOTO, task_type="blog") == []


def test_an_error_lesson_is_a_task_lesson_only_if_it_has_a_task(rbank):
    advice = "Upload the report to the bucket with the command line tool."
    save({"items": [lesson(NO_BOTO, content=advice)]})
    assert rbank("inject", advice, "--require-pool") == rbank("inject", "--all") == (0, "", "")
    save({"items": [lesson(NO_BOTO, content=advice, query="upload the report")]})
    assert advice in rbank("inject", "upload the report").out


@pytest.mark.parametrize(
    "flags", [{"command": "ls"}, {"error": "x", "query": "y"}, {"error": "x", "all": True}]
)
def test_an_error_and_a_task_are_asked_for_apart(flags):
    with pytest.raises(RbankError, match="error"):
        Bank().inject(**flags)


def test_a_write_costs_only_its_new_lessons_and_a_new_release_starts_afresh(monkeypatch):
    read, filings = [], triggers_build._filings
    monkeypatch.setattr(triggers_build, "_filings", lambda each: read.append(each.memory_id) or filings(each))
    old, bank = lesson(NO_BOTO), Bank()
    save({"items": [old]})
    assert bank.inject(error=NO_BOTO).used
    save({"items": [lesson("disk full", name="b"), item("plain", "No trigger."), old]})
    assert bank.inject(error=NO_BOTO).used
    assert read == ["a#0", "b#0"]
    monkeypatch.setattr(triggers, "file_name", lambda: "other.triggers")
    assert used(NO_BOTO) == ["a"]
    assert read[2:] == ["b#0", "a#0"]


def test_a_lookup_never_embeds_and_a_warm_one_does_not_parse_the_pool():
    save({"items": [lesson(NO_BOTO, always=True)]})
    script = (
        f"import sys, rbank; bank = rbank.Bank(); assert bank.inject(error={NO_BOTO!r}).used;"
        "assert bank.inject(standing=True).used; print(*sys.modules)"
    )
    cold, warm = (
        subprocess.check_output([sys.executable, "-c", script], text=True).split() for _ in range(2)
    )
    assert "numpy" not in cold
    assert not {"numpy", "jinja2", "rbank.retrieve.catalogue"} & set(warm)


def test_a_commands_obstacle_comes_only_with_nearly_the_same_request(rbank):
    task, related = "Fix the colour bar of the contour plot", "The legend of the bar chart has a wrong colour"
    failed = made_up.fail("./plot.sh", "bash: ./plot.sh: Permission denied")
    rbank("learn", made_up.save("run.json", made_up.user(task), failed, made_up.ok("bash plot.sh")))
    assert rbank("retrieve", related, "--json").json
    assert "bash plot.sh" in rbank("inject", task).out
    assert rbank("inject", related).out == ""
    assert "bash plot.sh" in rbank("inject", related, "--min-score", 0.3).out

    rbank("add", "Take colours from the theme.", "-q", "Change the colours in a chart")
    assert "from the theme" in rbank("inject", related).out
