"""The less usual files of tau2-bench, DAEDALUS and SWE-agent."""

import pytest

from rbank.transcripts.episode import episode_of
from rbank.transcripts.read import read_transcripts
from tests.transcript_samples import ERROR, SAMPLES, TASK, assistant, one, parse, saved, user

SIMULATION = SAMPLES["tau2"]["simulations"][0] | {"termination_reason": "user_stop"}
INDEX = {
    "info": SAMPLES["tau2"]["info"],
    "tasks": SAMPLES["tau2"]["tasks"],
    "simulation_index": [{"id": "s1"}],
}


def spoken(run):
    return [(m.role, m.text) for m in run.messages if m.role in ("user", "assistant")]


def test_a_simulation_in_its_own_file_is_the_same_run(tmp_path):
    (tmp_path / "simulations").mkdir()
    path = tmp_path / "simulations" / "s1.json"
    path.write_bytes(saved(SIMULATION))
    (tmp_path / "results.json").write_bytes(saved(INDEX))
    (run,) = read_transcripts(str(path))
    assert episode_of(run) == episode_of(one(SAMPLES["tau2"]))
    assert parse(INDEX) == []


def test_a_simulation_that_the_index_does_not_list_has_no_domain(tmp_path):
    (tmp_path / "simulations").mkdir()
    path = tmp_path / "simulations" / "s2.json"
    path.write_bytes(saved(SIMULATION | {"id": "s2"}))
    (tmp_path / "results.json").write_bytes(saved(INDEX))
    episode = episode_of(read_transcripts(str(path))[0])
    assert (episode["task_id"], episode["outcome"], episode["actions"]) == ("tau2/3", "success", ["bash"])


def test_a_voice_run_is_joined_up_from_its_ticks():
    ticks = [
        {"user_chunk": user("Cancel my")},
        {"user_chunk": user(" booking"), "agent_chunk": assistant("Su")},
        {"user_chunk": user(", please"), "agent_chunk": assistant("re.")},
        {"user_tool_calls": [{"id": "u", "name": "reboot"}]},
        {"agent_chunk": assistant("One moment."), "agent_tool_calls": [{"id": "a", "name": "cancel"}]},
        {"agent_tool_results": [{"id": "a", "content": "No such booking", "error": True}]},
    ]
    run = one(SIMULATION | {"messages": None, "ticks": ticks})
    assert spoken(run) == [("user", "Cancel my booking, please"), ("assistant", "Sure. One moment.")]
    assert [(step.tool, step.failed) for step in run.steps] == [("cancel", True)]


def test_a_daedalus_conversation_has_tools_a_user_and_lessons():
    turns = [
        {"thought": "Your id?", "code": "", "execution_output": "User: It is 7."},
        {
            "code": 'get_user({"id": 7})\nget_booking({})',
            "execution_output": '{"name": "Ann"}\nError: not found',
            "execution_success": False,
            "retrieved_memories": [{"memory_id": "t#0", "text": "Check the id"}],
        },
        {"code": 'print({"id": 7})', "retrieved_memories": [{"memory_id": "t#0"}]},
    ]
    run = one(SAMPLES["daedalus"] | {"turns": turns})
    episode = episode_of(run)
    assert spoken(run) == [("user", TASK), ("assistant", "Your id?"), ("user", "It is 7.")]
    assert episode["actions"] == ["get_user", "get_booking", "execute_code"]
    assert episode["errors"] == [{"tool": "get_booking", "message": "Error: not found"}]
    assert episode["lessons_used"] == ["t#0"]


@pytest.mark.parametrize(
    ("verdict", "outcome"), [({}, "unknown"), ({"tests_total": 3}, "failure"), ({"reward": 0.0}, "failure")]
)
def test_a_daedalus_trace_has_not_failed_until_it_is_judged(verdict, outcome):
    blank = {"success": False, "tests_passed": 0, "tests_total": 0, "details": "", "reward": None}
    assert one(SAMPLES["daedalus"] | {"evaluation": blank | verdict}).outcome == outcome


def test_a_swe_agent_file_with_only_its_history():
    history = [
        assistant("Look.", action="ls", is_demo=True, agent="main"),
        user(TASK, agent="main"),
        assistant("Build.\n```\nmake\n```", thought="Build.", action="make\n", agent="main"),
        user(f"{ERROR}\n(Open file: n/a)\n(Current directory: /shop)\nbash-$", agent="main"),
        assistant("Done.", action="submit", agent="main"),
    ]
    run = one({"history": history})
    assert spoken(run) == [("user", TASK), ("assistant", "Build."), ("assistant", "Done.")]
    assert [(step.name, step.status.value) for step in run.steps] == [
        ("make", "failed"),
        ("submit", "pending"),
    ]


@pytest.mark.parametrize("chosen", [{}, SAMPLES["swe-agent"]])
def test_each_attempt_of_a_retry_is_a_run(chosen):
    other = SAMPLES["swe-agent"] | {"trajectory": [{"action": "ls", "observation": "Makefile"}]}
    runs = parse(chosen | {"attempts": [other, SAMPLES["swe-agent"]]})
    assert [[step.name for step in run.steps] for run in runs] == [["ls"], ["make"]]
    assert runs[1].run_id == one(SAMPLES["swe-agent"]).run_id
