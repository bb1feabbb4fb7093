"""The shortcuts that spare ordinary text the rules must never hide a secret from them."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbank.text.redact import MASK, redact_all
from rbank.text.secret_rules import HINT_SEARCH, MODULES, commands
from rbank.text.secret_rules.runs import LongRuns

HINTS = sorted({hint for module in MODULES for hint in module.HINTS})


@given(st.lists(st.sampled_from(HINTS) | st.text("aesp _-", max_size=3)).map("".join))
def test_every_hint_in_a_text_is_found(text):
    assert HINT_SEARCH.found_in(text) == {hint for hint in HINTS if hint in text}


@given(st.lists(st.sampled_from("ab é密?\ud800")).map("".join))
def test_long_runs_are_those_that_a_pattern_finds(text):
    assert LongRuns("ab", 3).find(text) == [run.span() for run in re.finditer("[ab]{3,}", text)]


@pytest.mark.parametrize("flag", commands.PASSWORD_FLAGS.values())
def test_each_password_flag_is_a_short_one(flag):
    spellings = [f"sshpass {sign}{letter} x" for sign in "-/" for letter in "pPawkNt"]
    matching = [text for text in spellings if re.search(rf"(?<=\s)(?:{flag})", text)]
    assert matching
    assert all(re.search(commands.SHORT_FLAG, text) for text in matching)


def test_records_with_the_same_keys_are_judged_each_by_its_values():
    records = [{"name": name, "value": "hunter22"} for name in ("DB_USER", "DB_PASSWORD", "DB_HOST")]
    assert [each["value"] for each in redact_all(records)] == ["hunter22", MASK, "hunter22"]
