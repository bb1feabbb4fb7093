"""A project's conventions as its hooks and checks enforce them, and what must not outlive one task."""

from itertools import count

import pytest

from rbank import Bank
from tests.made_up_runs import edit, fail, messages, ok, tool, user

ON_MAIN = "Direct commits to main are not allowed."
BAD_MESSAGE = "The commit message must start with feat: or fix:"
UNSORTED = "I001 [*] Import block is un-sorted\n --> a.py:1:1"
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
FLAKE = "E   AssertionError: the socket closed early"
_pools = count()


def banked(*runs):
    bank = Bank(f"{next(_pools)}.json")
    for number, turns in enumerate(runs):
        bank.learn(messages(user(f"Build feature {number} {'x' * number}"), *turns), task_type="shop")
    return bank


def standing(*runs):
    return advice_in(banked(*runs).inject(standing=True))


def advice_in(block):
    return [line[2:] for line in block.text.splitlines() if line.startswith("- ")]


def commit(subject):
    return f"git commit -m \"$(cat <<'EOF'\n{subject}\n\nMore words.\nEOF\n)\""


AFTER_ONE_RUN = {
    "Run `git switch -c <branch>` before `git commit`.": [
        fail('git commit -m "Add a form"', ON_MAIN),
        ok('git switch -c login-form && git commit -m "Add the form"'),
    ],
    "Word the message of `git commit` like `feat: add a form`.": [
        fail(commit("Add a form"), BAD_MESSAGE),
        ok(commit("feat: add a form")),
    ],
    "Run `git commit` with `-s`": [
        fail('git commit -m "Add a form"', "The hook found no Signed-off-by line"),
        ok('git commit -s -m "Add a form"'),
    ],
    "Run `ruff check --fix .` after editing and before `ruff check .`.": [
        fail("ruff check .", UNSORTED),
        ok("ruff check --fix ."),
    ],
    "Run `make gen` before `make verify`.": [
        fail("make verify", "docs/api.md is out of date.\nmake: *** [Makefile:4: verify] Error 1"),
        ok("make gen"),
        ok("make verify"),
    ],
    "Run `cmake -S . -B out` before `cmake --build out`.": [
        fail("cmake --build out", "Error: could not load the cache of this folder"),
        ok("cmake -S . -B out"),
        ok("cmake --build out"),
    ],
    "Update `CHANGELOG.md` before `git commit`.": [
        fail(commit("Add a form"), "error: the code changed but CHANGELOG.md did not"),
        tool("Edit", {"file_path": "CHANGELOG.md", "old_string": "# Log", "new_string": "# Log\n- A form"}),
        ok(commit("Add a form")),
    ],
    "Use `yarn install --immutable` in place of `npm install`, which fails with “This project is for Yarn": [
        fail("npm install", "> node check.js\nThis project is for Yarn alone.\nnpm error command failed"),
        ok("yarn install --immutable"),
    ],
    "Use `npm test -w @shop/core`": [
        fail("npm test", 'npm error Missing script: "test"'),
        ok("npm test -w @shop/core"),
    ],
    "Use `python manage.py test` in place of `pytest`": [
        ok("pytest shop/test_cart.py | tail", "django.core.exceptions.ImproperlyConfigured: no settings"),
        ok("python manage.py test shop.test_cart"),
    ],
    "Use `cd backend && pytest tests/a.py`": [
        fail("pytest backend/tests/a.py", "FileNotFoundError: No such file or directory: 'data/rates.json'"),
        ok("cd backend && pytest tests/a.py"),
    ],
    "Run `npx mocha` with `-r`": [
        fail("npx mocha test/a.spec.js", "ReferenceError: factory is not defined"),
        ok("npx mocha -r test/setup.js test/a.spec.js"),
    ],
    "Use `cargo +nightly check` in place of `cargo check`": [
        fail("cargo check", "error[E0554]: `#![feature]` may not be used on the stable release channel"),
        ok("cargo +nightly check"),
    ],
    "Run `javac` with `-cp`": [
        fail("javac src/A.java && java A", "src/A.java:1: error: package money does not exist"),
        ok("javac -cp lib/money.jar src/A.java && java A"),
    ],
    "Run `npm run build` before `npm test`.": [
        ok("npm test | tail", "# Error: Cannot find package 'shop'\n# pass 0\n# fail 1"),
        ok("npm run build && npm test", "# pass 1"),
    ],
    "Use `cargo check --manifest-path engine/Cargo.toml` in place of `cargo check`": [
        fail("cargo check", "error: could not find `Cargo.toml` here or in any parent directory"),
        ok("cargo check --manifest-path engine/Cargo.toml"),
    ],
}


@pytest.mark.parametrize("advice", AFTER_ONE_RUN)
def test_what_stops_a_usual_command_is_told_to_the_very_next_task(advice):
    (lesson,) = standing(AFTER_ONE_RUN[advice])
    assert lesson.startswith(advice)


AFTER_TWO_RUNS = {
    "Use `git checkout main` in place of `git checkout master`": [
        fail("git checkout master", "error: pathspec 'master' did not match any file(s) known to git"),
        ok("git checkout main"),
    ],
    "Use `python -m app.main` in place of `python app/main.py`": [
        fail("python app/main.py", "ImportError: attempted relative import with no known parent package"),
        ok("python -m app.main"),
    ],
    "Run `make codegen` before `make verify`. Otherwise it fails.": [
        fail("make verify", "3a4\n> a new field\nthe two differ"),
        edit("schema/fields.txt"),
        ok("make codegen && make verify"),
    ],
    "Run `npm test` without `--runInBand`": [
        ok("npm test -- --runInBand | tail", "CliError: Unknown option `--runInBand`\n    at cli.js:8:13"),
        ok("npm test"),
    ],
    "Use `npx tsx` in place of `node`": [
        fail("node jobs/report.ts", 'TypeError [ERR_UNKNOWN_FILE_EXTENSION]: Unknown file extension ".ts"'),
        ok("npx tsx jobs/report.ts"),
    ],
    "Run `pytest` without `-n`": [
        ok(
            "pytest -n 4 | tail",
            "ERROR: usage: pytest\npytest: error: unrecognized arguments: -n\n  rootdir: .",
        ),
        ok("pytest"),
    ],
    "Run `npx jest` without `--reporter=dot`": [
        fail("npx jest --reporter=dot", "Error: unknown option --reporter"),
        ok("npx jest"),
    ],
    "Use `bash` in place of `sh`": [
        fail("sh ci/all.sh", 'ci/all.sh: 1: Syntax error: "(" unexpected'),
        ok("bash ci/all.sh"),
    ],
}


@pytest.mark.parametrize("advice", AFTER_TWO_RUNS)
def test_what_looks_like_a_slip_stands_once_it_recurs(advice):
    turns = AFTER_TWO_RUNS[advice]
    assert standing(turns) == []
    (lesson,) = standing(turns, turns)
    assert lesson.startswith(advice)


def test_a_branch_of_one_task_is_neither_advised_nor_needed_to_know_the_error():
    error = "fatal: The current branch {} has no upstream branch."
    bank = banked([fail("git push", error.format("fix-cart")), ok("git push -u origin fix-cart")])
    assert "Use `git push -u origin <branch>`" in bank.inject(error=error.format("dark-theme")).text


def test_a_push_that_is_refused_for_another_reason_is_not_told_to_pull():
    last_line = "\nerror: failed to push some refs to 'origin'"
    behind = " ! [rejected]        {0} -> {0} (non-fast-forward)" + last_line
    bank = banked([fail("git push", behind.format("cart")), ok("git pull --rebase"), ok("git push")])
    assert "git pull --rebase" in bank.inject(error=behind.format("theme")).text
    assert bank.inject(error="The hook cannot accept this branch's name" + last_line).text == ""


def test_a_second_run_that_spells_the_remedy_otherwise_does_not_unseat_it():
    unsigned = fail("git commit -m Add", "The hook found no Signed-off-by line")
    short, long = ok("git commit -s -m Add"), ok("git commit --signoff -m Add")
    assert len(standing([unsigned, short], [unsigned, long])) == 1


def test_a_line_that_each_new_file_needs_is_learned_from_two_files():
    def run(path):
        change = {"file_path": path, "old_string": "import os", "new_string": "# SPDX: MIT\nimport os"}
        return [fail("make lint", f"missing licence header: {path}"), tool("Edit", change), ok("make lint")]

    (lesson,) = standing(run("shop/cart.py"), run("shop/tax.py"))
    assert lesson.startswith("Give each such file the line `# SPDX: MIT`")


def test_one_flag_that_gets_past_different_tests_is_one_lesson():
    def run(name):
        error = f"FAILED t/test_a.py::test_{name} - async functions are not supported"
        return [edit(), fail("pytest", error), ok("pytest --asyncio-mode=auto")]

    assert standing(run("cart")) == []
    (lesson,) = standing(run("cart"), run("tax"))
    assert "`pytest --asyncio-mode=auto`" in lesson


def test_the_same_error_behind_a_pipe_is_no_pass():
    error = "ERROR: No matching distribution found for shop"
    again = ok("pip install shop | tail", f"{error}\nA new pip is out")
    assert banked([fail("pip install shop", error), ok("pip install wheel"), again]).list().entries == []


def test_one_flag_for_two_programs_is_two_lessons():
    def run(program):
        failed = fail(f"npx {program}", f"Error: {program} could not find its settings here")
        return [failed, ok(f"npx {program} --config tools/{program}.config.js")]

    assert len(standing(run("eslint"), run("vitest"))) == 2


def test_a_test_runners_marker_is_kept():
    turns = [fail("pytest", "Command timed out after 2m"), ok('pytest -m "not slow"')]
    assert '`pytest -m "not slow"`' in standing(turns, turns)[0]


NO_LESSON = {
    "a flag that only shows more": [edit(), fail("pytest", FLAKE), ok("pytest --showlocals")],
    "a variable that only shows more": [fail("npm test", "error: the sum is not 0"), ok("DEBUG=1 npm test")],
    "a check that is switched off": [
        fail("mypy shop", 'a.py:3: error: Incompatible return value type (got "str") [return-value]'),
        ok("mypy shop --disable-error-code return-value"),
    ],
    "another branch": [
        fail("git push origin cart", "Branch cart is not allowed"),
        ok("git push origin carts"),
    ],
    "a server that was down": [
        fail("curl -f localhost/a", "curl: (22) The requested URL returned error: 503"),
        ok("curl -f --http1.1 localhost/a"),
    ],
    "a forgotten import": [
        fail("flake8", "a.py:3:1: F821 undefined name 'math'"),
        tool(
            "Edit", {"file_path": "a.py", "old_string": "import os", "new_string": "import math\nimport os"}
        ),
        ok("flake8"),
    ],
    "a file that the agent had broken": [
        edit("package.json"),
        fail("npm test", "npm error Invalid package.json: a comma was expected"),
        edit("package.json"),
        ok("npm test"),
    ],
    "another runner on other tests": [
        fail("pytest tests/test_cart.py", "Error: connect ECONNREFUSED 127.0.0.1:5432"),
        ok("npm test -- tests/theme.test.js"),
    ],
    "the same file in another checkout": [
        tool("Read", {"file_path": "/w/one/cmd/shop/cli/a.go"}, "File does not exist.", failed=True),
        tool("Read", {"file_path": "/w/two/cmd/shop/cli/a.go"}),
    ],
    "the unit tests in place of those in a browser": [
        fail("npm run test:e2e -- basket", "Error: the browser could not be started here"),
        ok("npm run test:unit -- basket"),
    ],
    "a look at the program": [fail("./app", "./app: cannot open shared object file"), ok("ldd app")],
    "a step that the failed command had run too": [
        fail("make tools && ./ci/go.sh", "error: the lease could not be had"),
        ok("make tools"),
        ok("./ci/go.sh"),
    ],
    "a formatter between a finding and its edit": [
        fail("ruff check .", UNSORTED),
        ok("shfmt -l ."),
        tool("Read", {"file_path": "a.py"}),
    ],
}


@pytest.mark.parametrize("case", NO_LESSON)
def test_what_mended_nothing_gives_no_lesson(case):
    assert banked(NO_LESSON[case], NO_LESSON[case]).list().entries == []


def test_another_throwaway_script_proves_no_cure():
    first = fail("python -c 'import yaml'", NO_YAML)
    assert banked([first, ok("pip uninstall -y shop"), ok("python -c 'print(1)'")]).list().entries == []
    assert banked([first, ok("uv sync"), ok("python -c 'import yaml'")]).list().entries


def test_an_install_is_no_proven_cure_for_a_service_that_was_down():
    down = fail("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432")
    assert banked([down, ok("npm install dayjs"), ok("npm test")]).list().entries == []


def test_a_flag_is_no_cure_for_a_test_that_as_often_passes_by_itself():
    with_flag = [edit(), fail("pytest", FLAKE), ok("pytest -n0")]
    by_itself = [edit(), fail("pytest", FLAKE), ok("pytest")]
    assert len(standing(with_flag, with_flag)) == 1
    assert standing(by_itself, with_flag, by_itself, with_flag) == []
