"""OpenHands: branches, slow commands, other agents' calls, and replies that it turns down."""

from rbank.transcripts.episode import episode_of
from rbank.transcripts.step import Status
from rbank.transcripts.tools import ToolKind
from rbank.transcripts.user_turns import user_turns
from tests.transcript_samples import ERROR, EVENTS, TASK, Lines, one


def event(kind, id, source="agent", **more):
    return {"kind": kind, "id": id, "source": source, **more}


def asks(id, text, source="user", **more):
    return event("MessageEvent", id, source, llm_message={"content": text}, **more)


def runs(id, command, code):
    named = {"tool_name": "terminal", "tool_call_id": id}
    return [
        event("ActionEvent", id, action={"command": command}, **named),
        event("ObservationEvent", f"{id}-seen", observation={"content": "text", "exit_code": code}, **named),
    ]


def session(*events):
    return one(Lines([asks("task", TASK), *events]))


def outcomes(run):
    return [(step.command.text, step.status) for step in run.steps]


def test_only_the_last_branch_is_learned_from():
    run = session(
        *runs("a", "ls", 0),
        asks("left", "Never use make."),
        *runs("b", "just", 1),
        asks("again", "Add a test", parent_id="a-seen"),
        event("ConversationStateUpdateEvent", "state", parent_id="b-seen"),
    )
    assert [turn.text for turn in user_turns(run)] == [TASK, "Add a test"]
    assert outcomes(run) == [("ls", Status.OK)] and len(episode_of(run)["actions"]) == 2


def test_a_new_root_leaves_all_before_it():
    run = session(asks("again", "Add a test", parent_id="__root__"))
    assert [turn.text for turn in user_turns(run)] == ["Add a test"]


def test_a_command_that_outlasts_the_wait_ends_in_a_poll():
    run = session(*runs("a", "make", -1), *runs("b", "", -1), *runs("c", "", 2))
    assert outcomes(run) == [("make", Status.PENDING), ("make", Status.PENDING), ("make", Status.FAILED)]


def test_an_acp_call_counts_once_in_its_last_state():
    make = {"tool_call_id": "a", "tool_kind": "execute", "title": "make"}
    run = session(
        event("ACPToolCallEvent", "1", status="in_progress", **make),
        event("ACPToolCallEvent", "2", status="failed", raw_output=ERROR, **make),
        event("ACPToolCallEvent", "3", status="pending", **make | {"tool_call_id": "b", "title": "just"}),
    )
    assert outcomes(run) == [("make", Status.FAILED), ("just", Status.PENDING)]
    assert run.steps[0].result.text == ERROR


def test_a_reply_that_is_no_action_is_turned_down():
    nudge = asks("1", "Your last response did not include a function call or a message.", "environment")
    error = {"id": 1, "source": "agent", "observation": "error", "content": "Missing required argument"}
    for run in (session(nudge), one([EVENTS[0], error])):
        assert [(step.kind, step.failed) for step in run.steps] == [(ToolKind.REPLY, True)]
        episode = episode_of(run)
        assert (episode["actions"], episode["errors"]) == ([], [])
