"""One lesson for each obstacle, however many runs meet it."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest

from tests.made_up_runs import agent, edit, fail, ok, save, tool, user

NO_PYTEST = "bash: pytest: command not found"
BY_UV = [fail("pytest", NO_PYTEST), ok("uv run pytest")]
OLD_FAILURE = "FAILED tests/test_mail.py::test_send_in_utf8 - ValueError: unknown charset for the locale"
_numbers = count()


@pytest.fixture
def learn(rbank):
    """Bank one run of a new task, and return its file."""

    def run(*turns, project="shop", pool="pool.json"):
        number = next(_numbers)
        path = save(f"runs/{number}.json", user(f"Build feature number {number} {'x' * number}"), *turns)
        rbank("bank", "-p", pool, stdin=rbank("extract", path, "--task-type", project).out)
        return path

    return run


@pytest.fixture
def standing(rbank):
    return lambda *flags: [
        each["content"] for each in rbank("inject", "--standing", "--json", *flags).json["lessons"]
    ]


def items():
    return json.loads(Path("pool.json").read_text())["items"]


def listed(rbank, state):
    return [each["content"] for each in rbank("list", "--state", state, "--json").json]


def test_meeting_an_obstacle_again_adds_support_and_no_lesson(learn, standing):
    learn(*BY_UV)
    learn(fail("python -m pytest a.py", "/usr/bin/python: No module named pytest"), ok("uv run pytest a.py"))
    learn(*BY_UV)
    (item,) = items()
    assert len(item["tags"]["support"]) == 3
    assert standing() == [
        "Use `uv run pytest` in place of `pytest`, which fails with “pytest: command not found”."
    ]


def test_banking_or_merging_again_changes_nothing(rbank, learn):
    paths = [learn(*BY_UV), learn(*BY_UV)]
    before = Path("pool.json").read_bytes()
    shutil.copy("pool.json", "copy.json")
    rbank("bank", stdin=rbank("extract", *paths, "--task-type", "shop").out)
    rbank("merge", "copy.json")
    assert Path("pool.json").read_bytes() == before


def test_two_pools_together_prove_what_neither_did(rbank, learn, standing):
    turns = [
        tool("Edit", {"file_path": "a"}, "File has not been read yet.", True),
        tool("Read", {"file_path": "a"}),
    ]
    learn(*turns, edit("a"))
    learn(*turns, edit("a"), pool="theirs.json")
    assert standing() == []
    rbank("merge", "theirs.json")
    assert standing()[0].startswith("Call `Read` on a file before `Edit`")


def test_the_key_and_a_ban_outlast_a_change_of_remedy(rbank, learn, standing):
    learn(fail("pytest", NO_PYTEST), ok("python -m pytest"))
    key = items()[0]["tags"]["lesson_key"]
    learn(*BY_UV)
    assert [item["tags"]["lesson_key"] for item in items()] == [key]
    assert "uv run pytest" in standing()[0]
    assert "python -m pytest" in listed(rbank, "outdated")[0]
    rbank("forget", key)
    learn(fail("pytest", NO_PYTEST), ok("poetry run pytest"))
    assert standing() == []


def test_a_reworded_lesson_keeps_its_words(rbank, learn, standing):
    learn(*BY_UV)
    rbank("edit", items()[0]["memory_id"], "Tests run through uv.")
    learn(*BY_UV)
    assert standing() == ["Tests run through uv."]
    assert len(items()[0]["tags"]["support"]) == 2


def test_each_project_has_its_own_lessons(learn, standing):
    learn(*BY_UV)
    learn(fail("pytest", NO_PYTEST), ok("poetry run pytest"), project="blog")
    assert "uv run" in standing("--task-type", "shop")[0]
    assert "poetry run" in standing("--task-type", "blog")[0]


def test_a_lesson_comes_at_its_error_and_no_other(rbank, learn):
    learn(fail("pytest", "E   ModuleNotFoundError: No module named 'boto3'"), ok("uv sync"), ok("pytest"))
    assert "uv sync" in rbank("inject", "--error", "a.py:3\nModuleNotFoundError: No module named 'boto3'").out
    assert rbank("inject", "--error", "ModuleNotFoundError: No module named 'psycopg2'").out == ""


def test_two_errors_with_one_remedy_make_one_point(rbank, learn, standing):
    for module in ("yaml", "boto3") * 2:
        learn(fail("pytest", f"ModuleNotFoundError: No module named '{module}'"), ok("uv sync"), ok("pytest"))
    assert len(standing()) == 1
    for module in ("yaml", "boto3"):
        assert "uv sync" in rbank("inject", "--error", f"ModuleNotFoundError: No module named '{module}'").out


def test_a_test_that_fails_before_any_change_takes_two_tasks(learn, standing):
    learn(fail("pytest", OLD_FAILURE))
    assert standing() == []
    learn(edit(), fail("pytest", OLD_FAILURE))
    (lesson,) = standing()
    assert "test_send_in_utf8" in lesson
    assert "already fails before any change" in lesson
    learn(fail("pytest", OLD_FAILURE), edit(), ok("pytest"))
    assert standing() == []


def test_what_follows_an_error_in_several_runs_is_its_remedy(learn, standing):
    error = "error: the editing API for old boards is not available"
    for _ in range(3):
        learn(edit(), ok("make docs"))
    learn(fail("board edit 12", error), ok("make docs"), ok("httpie patch boards/12"))
    assert standing() == []
    learn(fail("board edit 31", error), ok("make docs"), ok("httpie patch boards/31"))
    (lesson,) = standing()
    assert "go on with `httpie patch boards/<id>`" in lesson


def test_the_line_that_several_scripts_lacked(learn, standing):
    error = "app.errors.NotReady: the registry is not configured"
    for name in ("tax", "cart"):
        script = f"from shop import {name}\nprint({name}.total())\nprint({name}.count())"
        mended = f"import app\napp.setup(debug=True)\nimport {name}_data\n{name}_data.load()\n{script}"
        learn(fail(f"python - <<E\n{script}\nE", error), ok(f"python - <<E\n{mended}\nE"))
    assert "`app.setup(debug=True)`" in standing()[0]


def test_a_risky_remedy_stays_proposed_however_often_it_recurs(rbank, learn, standing):
    for _ in range(4):
        learn(
            fail("git commit -m x", "error: the hook declined the commit"), ok("git commit -m x --no-verify")
        )
    assert (items(), standing()) == ([], [])
    assert "--no-verify" in listed(rbank, "proposed")[0]


def test_a_lesson_goes_stale_when_the_failing_command_works_unaided(rbank, learn, standing):
    learn(*BY_UV)
    block = rbank("inject", "--standing").out
    for _ in range(3):
        learn(ok("uv run pytest"))
        learn(user(block), agent("Noted."), ok("pytest"))
    learn(ok("pytest -q"))
    learn(ok("pytest tests"))
    assert len(standing()) == 1
    learn(ok("pytest"))
    assert (standing(), len(listed(rbank, "stale"))) == ([], 1)
    learn(*BY_UV)
    assert len(standing()) == 1


def test_prune_takes_an_accepted_lesson_whose_obstacle_has_gone(rbank, learn, standing):
    learn(*BY_UV)
    name = items()[0]["memory_id"]
    rbank("review", "--accept", name)
    assert rbank("prune", "--json").json["pruned"] == []
    for _ in range(4):
        learn(ok("pytest"))
    assert rbank("prune", "--json").json["pruned"] == [name]
    learn(*BY_UV)
    assert standing() == []


def test_an_evaluations_runs_are_no_evidence_of_an_obstacle(rbank, learn):
    learn(*BY_UV)
    learn(*BY_UV)
    before = rbank("reflect", "--json").json["repeated_mistakes"], items()
    task = json.dumps({"id": "t", "prompt": "Go."})
    assert rbank("eval", "-", "--agent-command", "true", "--task-type", "shop", stdin=task).code == 0
    assert (rbank("reflect", "--json").json["repeated_mistakes"], items()) == before


def test_runs_that_apply_the_remedy_do_not_make_it_stale(learn, standing):
    learn(
        fail("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432"),
        ok("docker compose up -d"),
        ok("npm test"),
    )
    for _ in range(3):
        learn(ok("docker compose up -d"), ok("npm test"))
    assert len(standing()) == 1


def test_a_remedy_that_fails_in_its_turn_is_outdated(rbank, learn, standing):
    learn(fail("npm install", "npm: command not found"), ok("yarn install"))
    learn(fail("yarn install", "yarn: command not found"), ok("pnpm install"))
    assert [lesson.split("`")[1] for lesson in standing()] == ["pnpm install"]
    assert "Use `yarn install`" in listed(rbank, "outdated")[0]


def test_the_record_of_a_run_is_capped(rbank):
    turns = [
        fail(f"deploy {name}", f"{name}: command not found")
        for name in (f"tool{'x' * n}" for n in range(150))
    ]
    episode = rbank("extract", save("run.json", user("Deploy"), *turns)).lines[0]["episodes"][0]
    assert len(episode["obstacles"]) == 24


def test_one_failure_that_prints_several_errors_is_one_obstacle(learn):
    output = "ERROR: test_tax\nImportError: Failed to import it\nKeyError: 'SHOP_REGION'\nFAILED (errors=1)"
    learn(fail("python -m unittest", output), ok("SHOP_REGION=eu python -m unittest"))
    (item,) = items()
    assert "KeyError: 'SHOP_REGION'" in item["tags"]["content"]


def test_an_evaluations_run_is_banked_and_teaches_nothing(rbank):
    line = rbank("extract", save("run.json", user("Run the tests"), *BY_UV)).lines[0]
    result = rbank("bank", "--json", stdin=json.dumps({**line["episodes"][0], "evaluation": "first"}))
    assert (result.code, result.json["episodes"], items()) == (0, 1, [])
