"""Chats from editors, and message lists that are given from Python."""

import json
from collections import deque
from types import MappingProxyType, SimpleNamespace

import pytest

from rbank import Bank, RbankError
from rbank.transcripts.episode import episode_of
from rbank.transcripts.user_turns import user_turns
from tests.pools import are_one_run
from tests.transcript_samples import OPENAI, TASK, assistant, one, user


def typed(run):
    return [turn.text for turn in user_turns(run)]


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def test_clines_results_are_not_the_users_words():
    denied = "The user denied this operation.\nThe user provided the following feedback:\n"
    run = one(
        [
            user(blocks(f"<task>\n{TASK}\n</task>", "<environment_details>zsh</environment_details>")),
            assistant("Looking.\n<read_file>\n<path>db.js</path>\n</read_file>"),
            user(blocks("[read_file for 'db.js'] Result:", "// <answer>Never connect twice</answer>")),
            assistant("<execute_command>\n<command>make</command>\n</execute_command>"),
            user(blocks("[execute_command for 'make'] Result:", "The tool execution failed: no make")),
            assistant("<execute_command>\n<command>npm i</command>\n</execute_command>"),
            user(
                blocks("[execute_command for 'npm i'] Result:", f"{denied}<feedback>\nUse pnpm\n</feedback>")
            ),
            assistant("Hm."),
            user(blocks("[ERROR] You did not use a tool in your previous response!")),
            assistant("<ask_followup_question>\n<question>Which port?</question>\n</ask_followup_question>"),
            user(blocks("[ask_followup_question for 'Which port?'] Result:", "<answer>\n8080\n</answer>")),
        ]
    )
    assert typed(run) == [TASK, "Use pnpm", "8080"]
    assert [(step.name, step.status.value) for step in run.steps[:3]] == [
        ("read_file", "ok"),
        ("make", "failed"),
        ("npm i", "refused"),
    ]
    assert [m.text for m in run.messages if m.role == "assistant"] == ["Looking.", "Hm.", "Which port?"]


def test_any_other_list_may_open_with_a_task_tag():
    run = one([user("<task>Sort it</task> Be brief."), assistant("Done."), user("Now test it")])
    assert run.format == "messages"
    assert typed(run) == ["<task>Sort it</task> Be brief.", "Now test it"]


def test_a_chat_saved_by_specstory():
    run = one(
        f"# A build\n\n_**User (2026-12-01 10:00Z)**_\n\n{TASK}\n\n---\n\n_**Agent (model m)**_\n\n"
        '<think>Hm.</think>\n<tool-use data-tool-name="read">\nUser: never\n</tool-use>\nFixed.\n\n---\n\n'
        "_**User - sidechain (2026-12-01 10:01Z)**_\n\nOnly look.\n\n---\n\n_**User**_\n\nNo, use just.\n"
    )
    assert [(m.role, m.text) for m in run.messages if not m.hidden] == [
        ("user", TASK),
        ("assistant", "Fixed."),
        ("user", "No, use just."),
    ]


def test_runs_that_open_alike_and_end_differently_are_different_episodes(tmp_path):
    bank = Bank(tmp_path / "pool.json")
    for number in [*range(10), 0]:
        bank.learn([*OPENAI, assistant(f"Answer {number}")], outcome="success" if number < 9 else "failure")
    report = bank.reflect()
    assert report["episodes_analyzed"] == 10
    assert report["success_rate"] == 0.9


def test_a_growing_run_stays_one_episode():
    grown = [*OPENAI, assistant("Done.")]
    assert are_one_run(episode_of(one(OPENAI)), episode_of(one(grown)))
    named = episode_of(one({"id": "r1", "messages": OPENAI}))
    assert named["id"] == episode_of(one({"id": "r1", "messages": grown}), outcome="success")["id"]


def test_a_corrected_verdict_updates_the_episode():
    run = one(OPENAI)
    assert episode_of(run, outcome="success")["id"] == episode_of(run, outcome="failure")["id"]


@pytest.mark.parametrize(
    "run",
    [
        {"messages": OPENAI},
        deque(MappingProxyType(message) for message in OPENAI),
        [user(TASK), SimpleNamespace(model_dump=lambda: assistant("Done."))],
    ],
)
def test_learn_takes_any_shape_of_a_message_list(tmp_path, run):
    bank = Bank(tmp_path / "pool.json")
    bank.learn(run)
    assert bank.reflect()["episodes_analyzed"] == 1


@pytest.mark.parametrize(
    "run", [None, 7, b"[]", [], {}, ["Hi", {}], [object()], [user(object())], {"messages": 7}]
)
def test_learn_refuses_what_is_no_run(tmp_path, run):
    with pytest.raises(RbankError, match="the messages"):
        Bank(tmp_path / "pool.json").learn(run)


def test_every_trial_of_a_benchmark_is_an_episode(tmp_path, corpus):
    bank = Bank(tmp_path / "pool.json")
    for trial in json.loads((corpus / "runs" / "tau-bench-airline.json").read_bytes()):
        bank.learn(trial["traj"], outcome="success" if trial["reward"] else "failure")
    assert bank.reflect()["episodes_analyzed"] == 100
