"""`rbank eval`, with shell scripts as agents."""

import asyncio
import json
import os
import signal
import subprocess
import time
from collections import Counter
from random import Random

import pytest

from benchmarks.eval_power import BAD, GOOD, claims, simulate
from rbank import Bank, RbankError
from rbank.system.program import rbank_command

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the agents are shell scripts")

# It keeps what it was given, and says in `calls` that it ran.
RECORD = 'cat > "seen/$RBANK_RUN_ID"; echo "$RBANK_TASK_ID $RBANK_TRIAL $RBANK_RUN_ID" >> calls\n'
HAS = 'grep -q {} "seen/$RBANK_RUN_ID"'


@pytest.fixture
def evaluate(rbank, project):
    (project / "seen").mkdir()
    for word in ("alpha", "bravo", "charlie"):
        rbank("add", "--always", f"Remember {word}.", "--task-id", word)

    def call(script, *flags, tasks=8):
        write(project, script, tasks)
        return rbank("eval", "tasks.jsonl", "--agent-command", "sh agent.sh", *flags)

    return call


def write(project, script, tasks):
    (project / "agent.sh").write_text(RECORD + script)
    lines = (json.dumps({"id": f"t{n}", "prompt": f"Do job {n}."}) + "\n" for n in range(tasks))
    (project / "tasks.jsonl").write_text("".join(lines))


def calls(project):
    """Each run's task, trial and standard input."""
    log = project / "calls"
    rows = [line.split() for line in log.read_text().splitlines()] if log.exists() else []
    return [(task, int(trial), (project / "seen" / run).read_text()) for task, trial, run in rows]


def pool(project):
    return json.loads((project / "pool.json").read_text())


def verdicts(record):
    return {lesson["memory_id"]: lesson["verdict"] for lesson in record["lessons"]}


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def test_runs_are_paired_and_one_side_has_nothing_but_the_prompt(evaluate, rbank, project):
    before = pool(project)["items"]
    result = evaluate(HAS.format("alpha"), "--trials", 2, "--seed", 1, "--json")
    record = result.json
    assert [record[name] for name in ("runs", "with", "without", "verdict")] == [32, 1, 0, "helps"]
    assert record["interval"][0] < record["difference"] == 1
    assert "32 runs" in result.err
    made = calls(project)
    assert Counter(Counter((task, trial) for task, trial, _ in made).values()) == {2: 16}
    assert [text for _, _, text in made if "alpha" not in text and "job 3" in text] == ["Do job 3.\n"] * 2
    assert {"alpha" in text for _, _, text in made[::2]} == {True, False}
    assert pool(project)["items"] == before
    assert Counter(run["arm"] for run in pool(project)["episodes"]) == {"with": 16, "without": 16}
    assert rbank("reflect", "--json").json["memory"]["size"]["low"] == record["interval"][0]
    assert rbank("validate", "--strict").code == 0


def test_per_lesson_tells_lessons_apart_even_after_they_hurt_together(evaluate, rbank, project):
    script = "! " + HAS.format("bravo")
    together = evaluate(script, "--json").json
    assert together["verdict"] == "hurts" and not any(each["is_its_own"] for each in together["lessons"])
    assert rbank("prune", "--yes", "--json").json["pruned"] == []

    apart = evaluate(script, "--per-lesson", "--seed", 1, "--json").json
    expected = {"bravo#0": "hurts", "alpha#0": "not enough evidence", "charlie#0": "not enough evidence"}
    assert verdicts(apart) == verdicts(rbank("reflect", "--json").json) == expected
    assert all(each["runs_with"] == each["runs_without"] == 32 for each in apart["lessons"])
    listed = rbank("list", "--sort", "evidence", "--json").json
    assert listed[-1]["evidence"]["verdict"] == "hurts" and listed[0]["evidence"]["runs_needed"] > 64
    assert rbank("prune", "--yes", "--json").json["pruned"] == ["bravo#0"]


def test_a_reworded_lesson_starts_afresh(evaluate, rbank):
    evaluate("! " + HAS.format("bravo"), "--per-lesson", "--seed", 1)
    Bank().edit("bravo#0", "Remember delta.")
    assert rbank("prune", "--yes", "--json").json["pruned"] == []


def test_an_agent_that_ignores_memory_shows_no_effect(evaluate):
    script = 'test "$RBANK_TASK_ID" = t0'
    few = evaluate(script, "--trials", 1, "--json").json
    assert few["verdict"] == "not enough evidence" and few["runs_needed"] > 100
    assert evaluate(script, "--trials", 10, "--jobs", 2, "--json").json["verdict"] == "no effect"


def test_a_task_never_gets_its_own_lesson(evaluate, rbank, project):
    rbank("add", "--always", "By its id.", "--task-id", "t0")
    rbank("add", "By its prompt.", "-q", "Do job 1.", "--task-id", "elsewhere")
    lesson = {"content": "By its run.", "tags": {"always": True, "support": ["r"]}}
    run = {"id": "r", "outcome": "failure", "task_id": "t2"}
    rbank("bank", stdin=json.dumps({"task_id": "x", "items": [lesson], "episodes": [run]}))
    evaluate("true", "--trials", 1, "--all", tasks=4)
    for own, text in (("t0", "By its id"), ("t1", "By its prompt"), ("t2", "By its run")):
        assert {task for task, _, seen in calls(project) if text in seen} == {"t0", "t1", "t2", "t3"} - {own}


def test_the_check_decides_from_the_agents_output(evaluate):
    script = HAS.format("alpha") + " && echo right && exit 1; echo wrong"
    record = evaluate(script, "--check-command", "grep -q right", "--trials", 1, "--json").json
    assert (record["with"], record["without"]) == (1, 0)


def test_crashes_and_timeouts_are_counted_apart_and_leave_no_process(evaluate, project):
    script = f"""sleep 60 & echo $! >> pids
        if {HAS.format("alpha")}; then test $RBANK_TASK_ID = t0 && echo broken >&2 && exit 3
        else test $RBANK_TASK_ID = t1 && wait; fi; exit 0"""
    result = evaluate(script, "--trials", 1, "--timeout", 3, "--json", "--fail-on", "errors")
    assert result.code == 1
    assert result.json["sides"] == {
        "with": {"runs": 8, "successes": 7, "failures": 0, "crashes": 1, "timeouts": 0},
        "without": {"runs": 8, "successes": 7, "failures": 0, "crashes": 0, "timeouts": 1},
    }
    assert result.json["faults"]["the agent exited with 3: broken"] == 1
    wait_for(lambda: not any(map(is_running, (project / "pids").read_text().split())))


def test_a_transcript_gives_costs_and_teaches_nothing(evaluate, project):
    def session(steps):
        messages = [{"role": "user", "content": "Go."}]
        for number in range(steps):
            call = {"id": f"c{number}", "function": {"name": "bash", "arguments": '{"command": "pytest"}'}}
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": "sh: pytest: not found"})
        return json.dumps(messages)

    (project / "short").write_text(session(1))
    (project / "long").write_text(session(4))
    steps = evaluate(HAS.format("alpha") + " && cat short || cat long", "--json").json["costs"]["steps"]
    assert (steps["with"], steps["without"], steps["ratio"]["value"]) == (1, 4, pytest.approx(0.25))
    assert len(pool(project)["items"]) == 3
    assert not any(run.get("obstacles") for run in pool(project)["episodes"])


def test_rbank_is_silent_inside_the_agent(evaluate, rbank, monkeypatch):
    assert evaluate('test -n "$RBANK_SILENT"', "--trials", 1, "--json").json["without"] == 1
    assert "alpha" in rbank("inject", "--standing").out
    monkeypatch.setenv("RBANK_SILENT", "1")
    assert rbank("inject", "--standing").out == ""
    messages = [{"role": "user", "content": "Go."}, {"role": "assistant", "content": "Done."}]
    assert Bank().learn(messages, outcome="success").episodes == 0


@pytest.mark.parametrize("design", [(), ("--per-lesson",)])
def test_a_raised_limit_goes_on_with_the_same_lessons(evaluate, rbank, project, design):
    assert evaluate("true", "--max-runs", 21, "--json", *design).json["runs"] == 20
    assert len({task for task, _, _ in calls(project)}) == 8
    rbank("add", "--always", "Learned in between.")
    assert evaluate("true", "--json", *design).json["runs"] == 64
    made = calls(project)
    assert len(made) == len(pool(project)["episodes"]) == 64
    assert set(Counter(task for task, _, text in made if "alpha" in text).values()) == {4}
    assert not any("between" in text for _, _, text in made)


def test_runs_of_other_lessons_are_not_mixed_in(evaluate, rbank, project):
    evaluate("true", "--max-runs", 10)
    rbank("forget", "alpha#0")
    assert "begins anew" in evaluate("true").err
    assert len(calls(project)) == 10 + 64


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_it_resumes_without_paying_twice(evaluate, project, how):
    script = 'if [ ! -e go ] && [ "$(wc -l < calls)" -eq 6 ]; then echo $$ > new; mv new pid; sleep 60; fi'
    write(project, script, 8)
    line = [*rbank_command(), "eval", "tasks.jsonl", "--agent-command", "sh agent.sh"]
    # A test run that was started in the background ignores Ctrl-C, and would hand that on.
    process = subprocess.Popen(line, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for((project / "pid").exists)
    process.send_signal(how)
    assert process.wait() != 0
    wait_for(lambda: not is_running((project / "pid").read_text().strip()))
    (project / "go").touch()
    record = evaluate(script, "--json").json
    # Only the run that was cut short is made again.
    assert (record["runs"], record["faults"], len(calls(project))) == (64, {}, 65)


def test_gates(evaluate):
    hurts = "! " + HAS.format("alpha")
    assert evaluate(hurts, "--trials", 1, "--fail-on", "hurts").code == 1
    assert evaluate(HAS.format("alpha"), "--trials", 1, "--fail-on", "hurts,no-effect").code == 0
    assert evaluate("true", "--trials", 1, "--fail-on", "not enough evidence").code == 1
    assert evaluate("exit 5", "--trials", 1, "--fail-on", "hurts").code == 2
    assert evaluate("exit 5", "--trials", 1).code == 1


def test_reports_keep_text_as_text(evaluate, rbank, project):
    rbank("add", "--always", "<script>alert(1)</script> | now")
    result = evaluate("true", "--per-lesson", "--trials", 1, "--markdown", "--html", "page.html")
    for text in (result.out, (project / "page.html").read_text()):
        assert "&lt;script&gt;" in text and "<script" not in text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no tasks"),
        ("{", "line 1 is not JSON"),
        ('{"prompt": "p"}', "line 1 has no id"),
        ('{"id": "a\\u0000", "prompt": "p"}', "cannot be printed"),
        ('{"id": 1, "prompt": "p"}\n{"id": 2}', "line 2 has no prompt"),
        ('{"id": 1, "prompt": "p"}\n{"id": "1", "prompt": "q"}', "line 2: another task"),
    ],
)
def test_bad_tasks_are_refused_before_any_run(evaluate, rbank, project, text, cause):
    result = rbank("eval", "-", "--agent-command", "touch ran", stdin=text)
    assert result.code == 2 and cause in result.err and not (project / "ran").exists()


def test_nothing_is_run_that_cannot_tell_anything(evaluate, rbank, project):
    assert evaluate("true", "--dry-run", "--json").json["to_make"] == 64
    assert "cannot fail on" in evaluate("true", "--fail-on", "rain").err
    assert "check the command" in rbank("eval", "tasks.jsonl", "--agent-command", "./missing.sh").err
    assert calls(project) == [] and not pool(project).get("episodes")
    rbank("forget", "alpha#0", "bravo#0")
    with pytest.raises(RbankError, match="nothing to measure"):
        Bank().eval([{"id": "charlie", "prompt": "Go."}], "true")


def test_simulated_effects_are_found_and_few_are_invented():
    random = Random(0)
    planted = [claims(simulate(random, "25% to 75%", {GOOD: 0.25, BAD: -0.25})) for _ in range(40)]
    assert sum((each.get(GOOD), each.get(BAD)) == ("helps", "hurts") for each in planted) >= 33
    assert sum(bool(claims(simulate(random, "25% to 75%", {}))) for _ in range(40)) <= 4


def test_a_silenced_mcp_server_has_no_lesson_and_keeps_none(evaluate, project):
    mcp = pytest.importorskip("mcp")
    program, *arguments = rbank_command()
    env = {**os.environ, "RBANK_SILENT": "1"}
    server = mcp.StdioServerParameters(command=program, args=[*arguments, "mcp"], env=env)

    async def talk(errors):
        async with mcp.stdio_client(server, errors) as streams, mcp.ClientSession(*streams) as session:
            await session.initialize()
            assert not (await session.call_tool("bank", {"content": "Remember echo."})).is_error
            return (await session.call_tool("retrieve", {"query": "Do job 1."})).content[0].text

    before = pool(project)
    with open("errors.txt", "w") as errors:
        assert "No lesson" in asyncio.run(talk(errors))
    assert pool(project) == before


@pytest.mark.parametrize(("flags", "blamed"), [((), "memory"), (("--per-lesson",), "alpha#0")])
def test_a_lesson_that_makes_the_agent_crash_trips_the_gate(evaluate, flags, blamed):
    result = evaluate(
        f"if {HAS.format('alpha')} && [ $RBANK_TRIAL != 1 ]; then exit 3; fi",
        "--fail-on",
        "hurts",
        "--seed",
        "1",
        "--json",
        *flags,
    )
    assert result.code == 1
    (reason,) = result.json["failed_on"]
    assert reason.startswith(f"hurts: With {blamed}, ") and reason.count("crashed") == 1


def test_a_task_that_always_crashes_is_no_lessons_fault(evaluate):
    assert evaluate("[ $RBANK_TASK_ID != t1 ] || exit 3", "--fail-on", "hurts").code == 0


def test_runs_that_were_denied_memory_judge_it_and_are_in_no_success_rate(evaluate, rbank):
    evaluate(HAS.format("alpha"))
    report = rbank("reflect", "--fail-on", "success-rate=0.8", "--json")
    assert (report.code, report.json["success_rate"], report.json["memory"]["verdict"]) == (0, 1, "helps")


def test_a_session_that_the_agent_saved_is_not_learned_later(evaluate, rbank, project):
    def save(name, time):
        line = {"type": "user", "uuid": name, "sessionId": name, "timestamp": time, "message": message}
        (project / "saved" / f"{name}.jsonl").write_text(json.dumps(line))

    (project / "saved").mkdir()
    evaluate("true", tasks=2)
    message = {"role": "user", "content": max(sent for task, _, sent in calls(project) if task == "t0")}
    run = next(run for run in pool(project)["episodes"] if run["task_id"] == "t0")
    save("evaluated", run["occurred_at"])
    save("earlier", "2020-01-01T00:00:00Z")
    assert rbank("learn", "saved", "--json").json["runs"] == 1
    assert pool(project)["episodes"][-1]["occurred_at"].startswith("2020")


def test_a_task_is_not_given_its_own_lesson_when_its_customer_was_hidden(rbank):
    prompt = "I am Ann Lee, please refund the blue kettle"
    run = [{"role": "user", "content": prompt}, {"role": "assistant", "content": "Done."}]
    Bank().learn(run, outcome="success", model=lambda _: "## Title T\n## Description D\n## Content Check it.")
    assert Bank().inject(prompt).used
    result = rbank("eval", "-", "--agent-command", "true", stdin=json.dumps({"id": "t", "prompt": prompt}))
    assert "no task would be given a lesson" in result.err
