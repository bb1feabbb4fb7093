"""Commands, paths and errors of tool calls."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbank.transcripts.error_lines import failure_in
from rbank.transcripts.results import shows_failure
from rbank.transcripts.step import step_from_event

PATCH = (
    "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n+x > y\n*** Delete File: c.py\n*** End Patch"
)
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\n    raise KeyError(x)\nKeyError: 3'


def call(tool, **arguments):
    return step_from_event(tool, arguments, "")


@pytest.mark.parametrize(
    ("made", "command"),
    [
        (call("Bash", command="ls"), "ls"),
        (call("shell", command=["zsh", "-lc", "ls -a"]), "ls -a"),
        (call("shell", command=["cat", "a b"]), "cat 'a b'"),
        (call("exec", input='await tools.exec_command({cmd:"echo \\"a\\"", workdir:"/"})'), 'echo "a"'),
        (call("str_replace_editor", command="view"), ""),
    ],
)
def test_commands(made, command):
    assert (made.command.text if made.command else "") == command


@pytest.mark.parametrize(
    ("made", "named", "edited"),
    [
        (call("Read", file_path="a.py"), "a.py", ""),
        (call("NotebookEdit", notebook_path="a.ipynb"), "a.ipynb", "a.ipynb"),
        (call("Write", file_path="a.md", content=PATCH), "a.md", "a.md"),
        (call("file_editor", command="view", path="a.py"), "a.py", ""),
        (call("apply_patch", input=PATCH), "a.py b.py c.py", "a.py b.py c.py"),
        (call("shell", command=["apply_patch", PATCH]), "a.py b.py c.py", "a.py b.py c.py"),
        (call("exec", input=f"tools.apply_patch({PATCH!r})"), "a.py b.py c.py", "a.py b.py c.py"),
    ],
)
def test_paths(made, named, edited):
    assert (made.paths, made.edited_paths) == (named.split(), edited.split())
    assert made.changed_files == bool(edited)


def test_a_patch_that_failed_changed_nothing():
    arguments = {"command": ["apply_patch", PATCH]}
    assert not step_from_event("shell", arguments, "error: no such file", failed=True).changed_files


@pytest.mark.parametrize(
    ("command", "delivers"),
    [
        ("git add . && git commit -m x", True),
        ("gh pr create --fill", True),
        ("npm run deploy", True),
        ("git log --grep deploy", False),
        ("cat deploy.sh", False),
        ("git merge-base main HEAD", False),
    ],
)
def test_deliveries(command, delivers):
    assert call("Bash", command=command).command.delivers == delivers


@pytest.mark.parametrize(
    ("command", "output", "found_nothing"),
    [
        ("grep -r x src", "Exit code 1", True),
        ("make | rg x", "", True),
        ("grep x gone", "Exit code 2\ngrep: gone: No such file or directory", False),
        ("make", "Exit code 1", False),
    ],
)
def test_a_search_with_no_match(command, output, found_nothing):
    assert step_from_event("Bash", {"command": command}, output, failed=True).found_nothing == found_nothing


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("echo a > one && echo b >>'two b' 2>&1", ["one", "two b"]),
        ("cat <<'EOF' > a.py\nif x > y: rm z\nEOF\ntouch b", ["a.py", "b"]),
        ("make 2>/dev/null | sudo tee -a log", ["log"]),
        ("sed -i '' 's/a>b/c/' a.py b.py; sed -n 1p c.py", ["a.py", "b.py"]),
        ("sed -i.bak -e s/a/b/ \\\n  -e s/c/d/ a.py", ["a.py"]),
        ("cp -r a b; git mv c d; rm -f e", ["b", "c", "d", "e"]),
        ("python -c 'print(1 > 0)' # > no", []),
        ('echo > "$OUT"; rm *.pyc; sort < in; [[ a > b ]]', []),
    ],
)
def test_shell_edits(command, paths):
    assert call("Bash", command=command).edited_paths == paths


@pytest.mark.parametrize(
    "text",
    [
        "Error: user not found",
        '{"status": "error", "error": "no"}',
        "output\n\n(Command exited with code 1)",
        "bash: line 1: foo: command not found\n",
        "zsh: command not found: foo",
        "..F\n=== 1 failed, 2 passed in 0.12s ===",
        f"starting\n{TRACEBACK}",
    ],
)
def test_text_that_shows_a_failure(text):
    assert shows_failure(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "No error occurred",
        "Errors: 0",
        '{"error": null}',
        "Exit code: 0\nError: only a log line",
        'raise ValueError("Error: no")',
        "3 passed, 0 failed in 0.1s",
        TRACEBACK + "\nretrying" * 20,
    ],
)
def test_text_that_shows_none(text):
    assert not shows_failure(text)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"Exit code 1\n{TRACEBACK}", "KeyError: 3"),
        (
            "building\n" * 5000 + "\x1b[31merror[E0425]\x1b[0m: no value `x`\nstopped",
            "error[E0425]: no value `x`",
        ),
        ("<tool_use_error>File has not been read yet.</tool_use_error>", "File has not been read yet."),
        ('{\n "status": "error",\n "error": "No such text"\n}', "No such text"),
        ("Output: (empty)\nExit Code: 1", "Exit code 1"),
    ],
    ids=range(5),
)
def test_error_lines(text, line):
    assert failure_in(text).line == line


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([*"<>'\"\\|;# \n\x1b", "rm ", "sed -i ", "<<E", "E", "Error: ", "a" * 90])))
def test_any_text_gives_a_short_line_and_plain_paths(pieces):
    text = "".join(pieces)
    line = failure_in(text).line
    assert len(line) <= 200 and line.isprintable()
    assert all(path and "\n" not in path for path in call("Bash", command=text).edited_paths)
