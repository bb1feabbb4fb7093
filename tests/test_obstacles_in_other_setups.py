"""Obstacles as many kinds of tool word them, and the work around them that must teach nothing."""

import json
from itertools import count
from pathlib import Path

import pytest

from rbank.transcripts.error_lines import failure_in
from rbank.transcripts.read import parse_transcripts
from rbank.transcripts.step import Status
from tests.made_up_runs import edit, fail, messages, ok, save, tool, user

NO_DATABASE = "Error: connect ECONNREFUSED 127.0.0.1:5432"
NO_HOST = "fatal: unable to access the remote: Could not resolve host: example.test"
NO_PYTEST = "bash: pytest: command not found"
_numbers = count()


@pytest.fixture
def standing_after(rbank):
    """Bank each run as a task of its own, and return the standing lessons."""

    def bank(*runs):
        for turns in runs:
            number = next(_numbers)
            path = save(f"runs/{number}.json", user(f"Build feature {number} {'x' * number}"), *turns)
            rbank("bank", stdin=rbank("extract", path, "--task-type", "shop").out)
        return [each["content"] for each in rbank("inject", "--standing", "--json").json["lessons"]]

    return bank


def filled(turns, name):
    return json.loads(json.dumps(turns).replace("NAME", name))


CHANGED = {
    "Use `uv add` in place of `pip install`": (
        "pip install NAME",
        "error: externally-managed-environment",
        "uv add NAME",
    ),
    "Use `pnpm add` in place of `npm install`": (
        "npm install NAME",
        'npm error code EUNSUPPORTEDPROTOCOL\nnpm error Unsupported URL Type "workspace:"',
        "pnpm add NAME",
    ),
    "Use `python` in place of `/usr/bin/python3`": (
        "/usr/bin/python3 NAME.py",
        "ModuleNotFoundError: No module named 'yaml'",
        "python NAME.py",
    ),
    "Use `python tests/runtests.py` in place of `python -m pytest`": (
        "python -m pytest tests/NAME_app/tests.py",
        "/usr/bin/python: No module named pytest",
        "python tests/runtests.py NAME_app",
    ),
    "Use `python runtests.py` in place of `python manage.py test`": (
        "python manage.py test NAME_app",
        "python: can't open file 'manage.py': [Errno 2] No such file or directory",
        "python runtests.py NAME_app",
    ),
    "Use `./mvnw` in place of `mvn`": ("mvn test -pl NAME", "mvn: command not found", "./mvnw test -pl NAME"),
    "Use `docker compose` in place of `docker-compose`": (
        "docker-compose logs NAME",
        "docker-compose: command not found",
        "docker compose logs NAME",
    ),
    "Use `make check` in place of `make lint`": ("make lint", "No rule to make target 'lint'.", "make check"),
    "Use `npm run test` in place of `npm run tests`": (
        "npm run tests",
        'npm error Missing script: "tests"',
        "npm run test",
    ),
    "Run `pytest` without `-n`": (
        "pytest -n 4 t/NAME.py",
        "ERROR: usage: pytest [options]\npytest: error: unrecognized arguments: -n",
        "pytest t/NAME.py -q",
    ),
    "Run `docker exec` without `-it`": (
        "docker exec -it db psql NAME",
        "the input device is not a TTY",
        "docker exec db psql NAME",
    ),
    "Run `go test` with `-tags`": (
        "go test ./e2e/NAME",
        "package shop/e2e/NAME: build constraints exclude all Go files",
        "go test -tags e2e ./e2e/NAME",
    ),
    "Use `dotnet test Shop.sln`": (
        "dotnet test",
        "MSBUILD : error MSB1011: Specify which project or solution file to use",
        "dotnet test Shop.sln",
    ),
    "Use `bin/box` in place of `php`": (
        "php artisan migrate",
        "getaddrinfo for db failed: Name or service not known",
        "bin/box artisan migrate",
    ),
    "Use `./gradlew :app:testDebugUnit": (
        "./gradlew :app:testUnit --tests NAME",
        "FAILURE: Build failed with an exception.\nCannot locate tasks that match ':app:testUnit'",
        "./gradlew :app:testDebugUnit --tests NAME",
    ),
    "Use `analyse --memory=1G`": (
        "analyse src/NAME.php",
        "Fatal error: the allowed memory size is exhausted",
        "analyse --memory=1G",
    ),
    "Run `ctest` as in `cd build && ctest": (
        "ctest -R NAME",
        "No test configuration file found!",
        "cd build && ctest -R NAME --output-on-failure",
    ),
    "Run `kubectl get pods` with `-n`": (
        "kubectl get pods",
        "Error from server (Forbidden): pods is forbidden",
        "kubectl get pods -n staging",
    ),
    "Keep such files in `$TMPDIR/`, not in `/tmp/`": (
        "bin/export > /tmp/NAME.csv",
        "zsh: operation not permitted: /tmp/NAME.csv",
        "bin/export > $TMPDIR/NAME.csv",
    ),
}


@pytest.mark.parametrize("advice", CHANGED)
def test_runs_agree_on_a_changed_command_whatever_it_works_on(standing_after, advice):
    failed, error, worked = CHANGED[advice]
    turns = [fail(failed, error), ok("ls"), ok(worked)]
    (lesson,) = standing_after(filled(turns, "cart"), filled(turns, "invoice"))
    assert lesson.startswith(advice)


OTHER_REMEDIES = {
    "Run `docker compose up -d` before `pytest`": [
        fail("pytest t/NAME.py", NO_DATABASE),
        ok("docker compose up -d"),
        ok("pytest t/"),
    ],
    "Run `npm run dev &` before": [
        fail("curl localhost/NAME", "curl: (7) Failed to connect to localhost"),
        ok("npm run dev &"),
        ok("curl localhost/NAME"),
    ],
    "Run `pnpm generate` before `pnpm typecheck`": [
        fail("pnpm typecheck", "src/a.ts(1,10): error TS2305: Module 'db' has no exported member 'NAME'."),
        ok("pnpm generate"),
        ok("pnpm typecheck"),
    ],
    "Run `cargo fmt` after editing and before `cargo fmt --check`": [
        fail("cargo fmt --check", "Diff in src/NAME.rs:3:"),
        ok("cargo fmt"),
    ],
    "Run `tidy -i <files>` after editing and before `tidy --dry-run <files>`": [
        fail("tidy --dry-run NAME.c", "error: code should be tidy-formatted"),
        ok("tidy -i NAME.c"),
    ],
    "with `CI=true`": [fail("yarn test NAME", "Command timed out after 2m"), ok("CI=true yarn test NAME")],
    "stage those again with `git add`": [
        fail("git commit -m 'Add NAME'", "format.....Failed\n2 files reformatted"),
        ok("git add -u && git commit -m 'Add NAME'"),
    ],
    "Write it like `feat: add ": [
        fail(
            "git commit -m 'Add NAME'",
            "✖   subject may not be empty [subject-empty]\n✖   type may not be empty [type-empty]",
        ),
        ok("git commit -m 'feat: add NAME'"),
    ],
}


@pytest.mark.parametrize("advice", OTHER_REMEDIES)
def test_other_remedies_stand_once(standing_after, advice):
    turns = OTHER_REMEDIES[advice]
    (lesson,) = standing_after(filled(turns, "cart"), filled(turns, "invoice"))
    assert advice in lesson


@pytest.mark.parametrize(
    ("output", "rule"),
    [
        ("src/A.cs(4,9): error CA2007: Consider calling ConfigureAwait [/shop/A.csproj]", "CA2007"),
        ("src/A.cs(4,9): error CS0103: The name 'x' does not exist [/shop/A.csproj]", ""),
        (
            "error: needless return\n --> src/a.rs:4:5\n  |\n4 |     return 1;\n  |\n"
            "  = help: for more, visit https://lints.example/index.html#needless_return",
            "needless_return",
        ),
        ("src/a.css\n  3:7  ✖  Expected a short colour  hex-length", "hex-length"),
        ("web:lint: src/a.ts\nweb:lint:   3:7  error  Unexpected var, use let  no-var", "no-var"),
    ],
)
def test_a_linters_rule_is_found(output, rule):
    assert failure_in(output).rule == rule


def test_a_long_error_is_the_same_wherever_it_is_cut():
    error = "error: the module a/{}.go is required by the manifest " + "and is not in the vendor folder " * 6
    assert failure_in(error.format("b")).signature == failure_in(error.format("invoices")).signature


NOTHING_STANDS = {
    "a failure that comes and goes": [
        [fail("git fetch", NO_HOST), ok(between), ok("git fetch")]
        for between in ("go build", "sleep 5", "go build", "go vet", "go vet")
    ],
    "unrelated bugs in the same words": [
        [edit(), fail("npm test", f"AssertionError: expected {number} to be 7 // same value")]
        for number in range(4)
    ],
    "other work that came later": [
        [fail("make lint", "No rule to make target 'lint'."), ok("npm install"), ok("go vet ./...")]
    ],
    "another check after a broken test": [
        [fail("bun run test", "error: Cannot find module 'kit' from 'a/test/b.ts'"), ok("bun run lint")]
    ],
    "a typo made once": [[fail("npm run tests", 'Missing script: "tests"'), ok("npm run test")]],
}


@pytest.mark.parametrize("case", NOTHING_STANDS)
def test_chance_is_no_standing_lesson(standing_after, case):
    assert standing_after(*NOTHING_STANDS[case]) == []


@pytest.mark.parametrize(
    ("failed", "error", "then"),
    [
        ("eslint . --max-warnings 0", "ESLint found too many warnings (maximum: 0).", ["eslint ."]),
        ("mvn package", "Tests run: 3, there are test failures", ["mvn package -DskipTests"]),
        ("pnpm test", NO_DATABASE, ["pnpm --filter web test"]),
        ("cargo test", NO_DATABASE, ["cargo test --lib"]),
        ("cd api && npm test", NO_DATABASE, ["cd web && npm test"]),
        ("make test", NO_DATABASE, ["make test-unit"]),
        ("pytest", NO_PYTEST, ["python -m pytest 2>&1 | grep -c passed"]),
        ("npm test", NO_DATABASE, ["npm test -- --headed &"]),
        ("npm test", NO_DATABASE, ["gh pr view 12", "npm test"]),
        ("cargo test", "thread panicked at a bad sum in the cart", ["RUST_BACKTRACE=1 cargo test"]),
        ("git rebase origin/topic", "error: could not apply the commit", ["git rebase --abort"]),
        ("git merge topic", "Automatic merge failed; fix conflicts", ["git merge --abort"]),
    ],
)
def test_a_pass_that_mends_nothing_is_no_remedy_however_often(standing_after, failed, error, then):
    turns = [edit(), fail(failed, error), *(ok(command, "0") for command in then)]
    assert standing_after(turns, turns) == []


def test_first_steps_that_differ_in_a_flag_stand_once(standing_after):
    error = "Error: the generated file for {} is out of date"
    runs = [
        [ok("yarn test | tail", f"{error.format(name)}\nerror Command failed with exit code 1."), ok(step)]
        for name, step in zip("abcd", ["yarn gen", "yarn gen -d"] * 2, strict=True)
    ]
    assert len(standing_after(*([*turns, ok("yarn test")] for turns in runs))) == 1


def test_tests_in_another_folder_do_not_make_a_lesson_stale(standing_after):
    met = [fail("pytest t/db/a.py", NO_DATABASE), ok("docker compose up -d"), ok("pytest t/db/a.py")]
    assert len(standing_after(met, *[[ok("pytest t/unit/a.py")]] * 4)) == 1
    assert standing_after(*[[ok("pytest t/db/b.py")]] * 3) == []


@pytest.mark.parametrize(
    "commands",
    [
        ["curl -so i.sh a.example/i", "chmod +x i.sh", "./i.sh", "npm test"],
        ["rm -rf data", "docker compose up -d", "npm test"],
        ["git reset --hard && make db", "npm test"],
        ["lsof -ti:5432 | xargs kill", "npm test"],
        ["find data -name '*.db' -delete", "npm test"],
        [f"ssh db 'echo {'restarting ' * 8}; sudo reboot'", "npm test"],
        ["npm test --'for'ce"],
    ],
)
def test_a_risk_that_the_advice_hides_is_only_proposed(rbank, standing_after, commands):
    turns = [fail("npm test", NO_DATABASE), *map(ok, commands)]
    assert standing_after(turns, turns) == []
    assert rbank("inject", "--error", NO_DATABASE).out == ""
    assert rbank("list", "--state", "proposed", "--json").json


@pytest.mark.parametrize(
    "text",
    [
        "PreToolUse:Bash hook error: [guard.sh]: not on this branch",
        "Hook PreToolUse:Bash denied this tool",
        "Bash operation blocked by hook:\n- [guard.sh]: not on this branch",
    ],
)
def test_a_hooks_denial_in_claude_code_is_a_refusal(text):
    turns = [user("Ship it"), tool("Bash", {"command": "git push"}, text, True), ok("cat hook.log", text)]
    (transcript,) = parse_transcripts(json.dumps(messages(*turns)).encode(), "run")
    assert [step.status for step in transcript.steps] == [Status.REFUSED, Status.OK]


MEETING = {"obstacle": "missing jq", "error": "jq: command not found", "call": "jq"}
REMEDY = {"how": "before", "keys": ["a"], "advice": "Run `a`", "proven": True}


@pytest.mark.parametrize(
    "fields",
    [
        {"obstacles": "none"},
        {"obstacles": [{"obstacle": 1}]},
        {"obstacles": [{**MEETING, "steps": -1}]},
        {"obstacles": [{**MEETING, "remedies": [{**REMEDY, "how": "magic"}]}]},
        {"obstacles": [{**MEETING, "remedies": [{**REMEDY, "advice": ""}]}]},
        {"commands": {"a": 1}},
        {"commands": [None, 3]},
    ],
)
def test_malformed_evidence_is_passed_over_and_reported(rbank, standing_after, fields):
    episode = {"id": "odd", "outcome": "unknown", "task_type": "shop", **fields}
    Path("pool.json").write_text(json.dumps({"items": [], "episodes": [episode]}))
    assert len(standing_after([fail("pytest", NO_PYTEST), ok("uv run pytest")])) == 1
    (problem,) = rbank("validate", "--json").json["problems"]
    assert problem["code"] == "bad-episode"
    assert next(iter(fields)) in problem["message"]


@pytest.mark.parametrize(
    "command", ["'' a.py", "pytest '", " | ".join(["uv run pytest"] * 3000)], ids=["empty", "open", "long"]
)
def test_odd_commands_teach_nothing(standing_after, command):
    assert standing_after([fail("jq a.py", "jq: command not found"), ok(command)]) == []
