"""mini-swe-agent: what the harness and the user say between the commands."""

import pytest

from rbank.transcripts.episode import episode_of
from rbank.transcripts.requests import split_requests
from rbank.transcripts.step import Status
from rbank.transcripts.tools import ToolKind
from rbank.transcripts.user_turns import user_turns
from tests.transcript_samples import FUNCTION, TASK, assistant, one, user

COMPLAINT = "Give exactly one action."
MAKE = "```bash\nmake\n```"
BUILT = user("<returncode>0</returncode>\n<output>\nbuilt</output>")


def run_of(*entries):
    return one({"trajectory_format": "mini-swe-agent-1.1", "messages": [user(TASK), *entries]})


def format_error(**extra):
    return user(COMPLAINT, extra={"interrupt_type": "FormatError", **extra})


@pytest.mark.parametrize(
    ("entries", "reply"),
    [
        ([assistant(f"{MAKE}\n{MAKE}"), user(COMPLAINT)], f"{MAKE}\n{MAKE}"),
        ([assistant(""), user(COMPLAINT)], ""),
        ([format_error(model_response="I will build it.")], "I will build it."),
        ([format_error()], ""),
    ],
)
def test_a_reply_turned_down_is_a_failed_step_but_no_action(entries, reply):
    run = run_of(*entries, assistant(MAKE), BUILT, *entries)
    rejected = (ToolKind.REPLY, Status.FAILED)
    assert [(step.kind, step.status) for step in run.steps] == [
        rejected,
        (ToolKind.SHELL, Status.OK),
        rejected,
    ]
    for step in run.steps[::2]:
        assert (step.call.role, step.call.text, step.failure.line) == ("assistant", reply, COMPLAINT)
    episode = episode_of(run)
    assert (episode["actions"], episode["errors"]) == (["bash"], [])
    assert [turn.text for turn in user_turns(run)] == [TASK]


NOT_RUN = {"returncode": -1, "exception_info": "action was not executed"}


@pytest.mark.parametrize(
    "entries",
    [
        [
            assistant(MAKE),
            user(
                "Command not executed. The user rejected your command with the following message: Use just."
            ),
        ],
        [
            assistant("", tool_calls=[FUNCTION]),
            {"role": "tool", "tool_call_id": "c1", "content": "{}", "extra": NOT_RUN},
            user(
                "Commands not executed. The user rejected your commands with the following message: Use just."
            ),
        ],
    ],
)
def test_a_command_that_the_user_turned_down_is_refused(entries):
    run = run_of(*entries)
    assert [step.status for step in run.steps] == [Status.REFUSED]
    last = user_turns(run)[-1]
    assert (last.text, last.stopped_agent) == ("Use just.", True)


def test_the_user_can_interrupt_and_add_a_task():
    run = run_of(
        assistant(MAKE),
        user("Interrupted by user: Temporary interruption caught."),
        assistant(MAKE),
        user("Interrupted by user: No, use just."),
        assistant(MAKE),
        user("The user added a new task: Write the release notes"),
    )
    assert [turn.text for turn in user_turns(run)] == [TASK, "No, use just.", "Write the release notes"]
    assert [request.text for request in split_requests(run)] == [TASK, "Write the release notes"]


def test_a_timeout_keeps_its_reason():
    extra = {
        "returncode": -1,
        "raw_output": "",
        "exception_info": "Command 'make' timed out after 30 seconds",
    }
    run = run_of(assistant("", tool_calls=[FUNCTION]), {"role": "tool", "content": "{}", "extra": extra})
    assert "timed out" in run.steps[0].failure.line
