"""Work that learning from a long history must not do twice, and its sharing between processes."""

import re
import subprocess
import sys
from contextlib import closing

import pytest

from rbank.learn.processes import AHEAD, in_processes
from rbank.text.rules.find import find_lasting_rules, find_rules
from rbank.text.rules.grade import Grade
from rbank.transcripts.error_lines import MOST_FAILURES, ErrorOutput, failure_in
from rbank.transcripts.failure import UNFORMATTED, says_unformatted
from tests.histories import claude_session


def test_shared_work_comes_back_in_order():
    numbers = range(5 * AHEAD)
    assert list(in_processes(str, numbers, others=1)) == list(map(str, numbers))


def test_shares_are_taken_only_a_little_ahead():
    numbers = iter(range(1000))
    with closing(in_processes(str, numbers, others=1)) as results:
        assert next(results) == "0"
    assert next(numbers) == 2 * AHEAD


@pytest.mark.parametrize("place", [0, 20])
def test_an_error_in_any_process_reaches_the_caller(place):
    texts = ["1"] * 30
    texts[place] = "one"
    with pytest.raises(ValueError, match="one"):
        list(in_processes(int, texts, others=1))


@pytest.mark.parametrize(
    "line",
    [
        "Would reformat: cart.py",
        "File is not properly formatted",
        "cart.go: file is not `gofmt`-ed",
        "Formatter would have printed the following content",
        "Code style issues found in 2 files.",
        "Diff in /shop/src/cart.rs at line 3:",
        "cart.ex should be auto-formatted",
        "The following files had format violations",
    ],
)
def test_each_wording_of_bad_formatting_passes_the_quick_test(line):
    assert re.search(UNFORMATTED, line) and says_unformatted(line)


def test_the_first_finding_is_among_the_failures_whichever_is_asked_for_first():
    output = "\n".join(f"cart.py:{n}:1: E{500 + n} something is wrong" for n in range(1, 20))
    errors = ErrorOutput(output)
    assert [failure.rule for failure in errors.failures] == [f"E{501 + n}" for n in range(MOST_FAILURES)]
    assert errors.failure.line == failure_in(output).line == errors.failures[0].line


def test_the_lasting_rules_are_those_among_all_rules():
    text = "Fix the cart. Do not touch the tests for now. From now on, use pnpm, not npm."
    rules = list(find_rules(text))
    assert [rule.grade for rule in rules] == [Grade.SESSION, Grade.LASTING]
    assert list(find_lasting_rules(text)) == rules[1:]


def test_a_run_with_no_failure_is_read_without_rapidfuzz(project):
    path = claude_session("a", project, fails=False)
    script = "import sys, rbank; print(rbank.Bank('pool.json').learn_new(sys.argv[1]).runs, *sys.modules)"
    runs, *modules = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert runs == "1" and "rapidfuzz" not in modules
