"""From a run to its episode and its requests."""

import json

import pytest

from rbank.pool.episodes import parse_episode
from rbank.pool.lessons import task_id_for
from rbank.text.bare_reply import is_bare_reply
from rbank.text.memory_tag import CLOSE, Marker, opening_tag
from rbank.transcripts.episode import episode_of
from rbank.transcripts.requests import first_request, split_requests
from tests.pools import are_one_run
from tests.transcript_samples import (
    GEMINI_HEADER,
    OPENAI,
    SAMPLES,
    TASK,
    Lines,
    assistant,
    claude,
    codex_says,
    one,
    saved,
    tool_result,
    tool_use,
    user,
)

SHOWN = f"{opening_tag(Marker({'build#0': 'k0'}, {}, 0.2))}\nRun configure first.\n{CLOSE}"
WITHHELD = opening_tag(Marker({}, {"build#0": "k0", "build#1": "k1"}, 0.2)) + CLOSE


def episode(content, **options):
    return episode_of(one(content), **options)


def after_call(tool, output, **arguments):
    return [user(TASK), assistant([tool_use("c1", tool, **arguments)]), user([tool_result("c1", output)])]


def requests(*entries):
    return [request.text for request in split_requests(one(list(entries)))]


def test_a_session_gives_every_field():
    found = episode(SAMPLES["claude-code"])
    assert found == parse_episode(found)
    assert found | {"id": ""} == {
        "id": "",
        "task_id": task_id_for(TASK),
        "task_type": "shop",
        "agent": "claude-code/m",
        "outcome": "unknown",
        "occurred_at": "2026-12-01T10:00:00+00:00",
        "duration_seconds": 30,
        "tokens_used": 107,
        "context_chars": len(TASK),
        "actions": ["Bash"],
        "errors": [{"tool": "Bash", "message": "make: *** No rule to make target 'all'. Stop."}],
        "lessons_used": [],
        "lessons_withheld": [],
        "lesson_keys": None,
        "holdout": None,
    }


def test_what_is_unknown_is_null():
    found = episode(f"User: {TASK}\nAssistant: Done.")
    assert {found[key] for key in ("occurred_at", "duration_seconds", "tokens_used", "actions", "agent")} == {
        None
    }


def test_flags_stand_over_the_file_and_leave_the_id():
    flags = {"outcome": "partial", "task_id": "t", "task_type": "k", "agent": "a"}
    assert episode(SAMPLES["tau2"], **flags) == episode(SAMPLES["tau2"]) | flags


def test_secrets_are_masked_and_refusals_are_no_errors():
    secret = "ghp_" + "a1B2" * 9
    run = after_call("Bash", f"Error: {'x' * 180} {secret} was refused")
    run[0] = user(f"{secret} is the token")
    run += after_call("Bash", "The user doesn't want to proceed with this tool use.")[1:]
    found = episode(run)
    assert len(found["errors"]) == 1 and "ghp" not in json.dumps(found)
    assert one(run).messages[-1].refused


@pytest.mark.parametrize(
    "name", ["claude-code", "codex", "gemini-log", "openhands", "openhands-sdk", "plain-list"]
)
def test_a_growing_file_keeps_its_id(name):
    sample = SAMPLES[name]
    longer = type(sample)([*sample, *sample[1:], user("Add a test")])
    assert are_one_run(episode(sample), episode(longer))


def test_a_growing_chat_keeps_its_id():
    chat = f"User: {TASK}\nAssistant: Done.\n"
    assert are_one_run(episode(chat), episode(chat + "User: Add a test\nAssistant: Added."))


def test_other_runs_of_a_task_are_other_episodes():
    def changed(name, old, new):
        return saved(SAMPLES[name]).decode().replace(old, new)

    pairs = [
        (episode(SAMPLES["tau2"]), episode(changed("tau2", '"llm": "m"', '"llm": "n"'))),
        (episode(SAMPLES["tau2"]), episode(changed("tau2", '"s1"', '"s2"'))),
        (episode(SAMPLES["tau-bench"]), episode(changed("tau-bench", "No rule", "No way"))),
        (episode(SAMPLES["tau-bench"], agent="a"), episode(SAMPLES["tau-bench"], agent="b")),
        (episode(SAMPLES["claude-code"]), episode(changed("claude-code", '"s1"', '"s2"'))),
        (episode(OPENAI), episode(changed("openai", '"c1"', '"c2"'))),
        (episode(SAMPLES["plain-list"]), episode(changed("plain-list", "No rule", "No way"))),
        (episode([user(TASK), assistant("One")]), episode([user(TASK), assistant("Two")])),
    ]
    for first, second in pairs:
        assert first["task_id"] == second["task_id"] and first["id"] != second["id"]


@pytest.mark.parametrize(
    "content",
    [
        [user(f"{SHOWN}\n\n{TASK}")],
        [user(SHOWN), user(TASK)],
        [{"role": "system", "content": SHOWN}, user(TASK)],
        after_call("Bash", SHOWN, command="cd shop && rbank inject 'Fix the build'"),
        after_call("mcp__rbank__recall", SHOWN),
        f"{SHOWN}\nUser: {TASK}\nAssistant: Done.",
        Lines([*SAMPLES["codex"], codex_says("developer", SHOWN)]),
        Lines(
            [
                *SAMPLES["claude-code"],
                claude("6", "5", None, attachment={"type": "hook_success", "stdout": SHOWN}),
            ]
        ),
        Lines(
            [
                *SAMPLES["claude-code"],
                claude("6", "5", None, attachment={"type": "hook_additional_context", "content": [SHOWN]}),
            ]
        ),
        Lines(
            [
                GEMINI_HEADER,
                {
                    "type": "user",
                    "content": f"{TASK}\n<hook_context>{SHOWN.replace('<', '&lt;')}</hook_context>",
                },
            ]
        ),
    ],
)
def test_an_injected_block_is_found_and_is_no_part_of_the_request(content):
    found = episode(content)
    assert (found["lessons_used"], found["lesson_keys"], found["holdout"]) == (
        ["build#0"],
        {"build#0": "k0"},
        0.2,
    )
    assert (found["task_id"], found["context_chars"]) == (task_id_for(TASK), len(TASK))


@pytest.mark.parametrize(
    "content",
    [
        [user(TASK), assistant(SHOWN)],
        after_call("Write", "Saved.", content=SHOWN),
        after_call("Bash", SHOWN, command="cat old-run.txt"),
    ],
)
def test_a_quoted_block_was_not_injected(content):
    assert episode(content)["lessons_used"] == []


def test_withheld_lessons():
    found = episode([user(WITHHELD + TASK)])
    assert (found["lessons_used"], found["lessons_withheld"], found["holdout"]) == (
        [],
        ["build#0", "build#1"],
        0.2,
    )
    assert episode([user(WITHHELD + TASK), user(SHOWN)])["lessons_withheld"] == ["build#1"]
    assert episode([user(WITHHELD + TASK), user(SHOWN.replace(" holdout=0.2", ""))])["holdout"] is None


@pytest.mark.parametrize(
    "text",
    [
        "yes, go on",
        "OK!",
        "Thanks a lot 🙏",
        "please continue",
        "2",
        "好的，继续",
        "谢谢你",
        "はい、お願いします",
        "続けて",
    ],
)
def test_bare_replies(text):
    assert is_bare_reply(text)


@pytest.mark.parametrize(
    "text", ["go test", "no tests run", "ok, add a test", "修复登录", "ビルドを直して", "2 + 2"]
)
def test_requests_are_not_bare(text):
    assert not is_bare_reply(text)


@pytest.mark.parametrize(
    "text",
    [
        "yes, go on",
        "Yes please, and make it quick",
        "ok, let's use ninja",
        "No, use pnpm here, not npm.",
        "Don’t touch the schema",
        "That's wrong: the target is called dist",
        "it still fails",
        "Actually, use the debug target",
        "the second one",
        "不对，用 pnpm",
    ],
)
def test_follow_ups_stay_with_the_request(text):
    assert requests(user(TASK), assistant("Shall I go on?"), user(text)) == [TASK]


@pytest.mark.parametrize(
    "text",
    [
        "Add a test",
        "Thanks. Now write the changelog",
        "Yes. Next, tag a release",
        "Why is CI slow?",
        "Stop the server",
    ],
)
def test_new_work_is_a_new_request(text):
    assert requests(user(TASK), assistant("Anything else?"), user(text)) == [TASK, text]


@pytest.mark.parametrize("opener", ["ugh, ", "btw ", "hey, sorry, ", "wait, ", "no wait, "])
def test_an_opener_hides_neither_a_correction_nor_new_work(opener):
    assert requests(user(TASK), assistant("Done."), user(f"{opener}you forgot the docs")) == [TASK]
    work = f"{opener}add a footer"
    assert requests(user(TASK), assistant("Anything else?"), user(work)) == [TASK, work]


def test_also_opens_new_work():
    assert requests(user(TASK), assistant("Anything else?"), user("ok, also the footer"))[1:] == [
        "ok, also the footer"
    ]


def test_a_word_after_an_interruption_is_a_correction():
    assert requests(user(TASK), user("[Request interrupted by user]"), user("pnpm is what we have")) == [TASK]


def test_a_slash_command_is_a_request_only_if_it_starts_work():
    def command(name, arguments=""):
        return user(f"<command-name>{name}</command-name><command-args>{arguments}</command-args>")

    work = [command("/fix", "the login"), assistant("Fixed.")]
    assert requests(command("/clear"), user("hi"), user(TASK), command("/model"), *work)[0] == TASK
    assert requests(user(TASK), *work, command("/exit")) == [TASK, "/fix the login"]
    assert first_request(one([*work, user("yes")])) == "/fix the login"


def test_a_benchmark_run_is_one_request():
    run = one([{"task_id": 1, "reward": 1, "traj": [user(TASK), assistant("Done."), user("Add a test")]}])
    assert [request.text for request in split_requests(run)] == [TASK]


@pytest.mark.parametrize(
    "odd", ["2026-12-01T10:00:05Z", "2026-12-01T11:00:05+01:00", "zzzzzzzzzzzzzzzzzzzZ", None]
)
def test_a_run_lasts_until_its_latest_time_wherever_that_stands(odd):
    stamps = ["2026-12-01T10:00:00Z", "2026-12-01T10:00:30Z", odd, "2026-12-01T10:00:10Z"]
    assert episode_of(one([user(TASK, timestamp=stamp) for stamp in stamps]))["duration_seconds"] == 30
