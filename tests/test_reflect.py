"""What `reflect` finds in episodes, and what it declines to claim."""

from pathlib import Path

import pytest

from tests.episode_makers import lines, named, report_on, runs

SAMPLE = Path(__file__).parent.parent / "sample_pools" / "episodes.jsonl"


def skipped(report):
    return {skip["analysis"]: skip["reason"] for skip in report["skipped"]}


def test_unknown_is_left_out_and_partial_is_neither(rbank):
    report = report_on(rbank, runs(6, 2) + runs(2, outcome="partial") + runs(30, outcome="unknown"))
    assert (report["episodes_analyzed"], report["success_rate"], report["health"]) == (40, 0.6, 60)
    assert report["overview"]["outcomes"] == {"success": 6, "failure": 2, "partial": 2, "unknown": 30}
    assert skipped(report)["failure spike"] == "no episode has occurred_at"
    assert report_on(rbank, runs(5, outcome="unknown"))["success_rate"] is None


def test_pass_k_averages_over_tasks_with_enough_trials(rbank):
    report = report_on(rbank, runs(2, 1, task_id="a") + runs(2, task_id="b"))
    assert report["pass_k"] == pytest.approx({"1": 5 / 6, "2": 2 / 3, "3": 0})
    assert report["overview"]["pass_k_tasks"] == {"1": 2, "2": 2, "3": 1}


def test_tau_bench(rbank, corpus):
    report = rbank("reflect", corpus / "runs" / "tau-bench-airline.json", "--json").json
    assert (report["episodes_analyzed"], report["success_rate"]) == (100, 0.49)
    assert report["pass_k"] == pytest.approx({"1": 0.49, "2": 0.387, "3": 0.34, "4": 0.32}, abs=0.001)
    assert [each["counts"]["tasks"] for each in named(report["patterns"], "flaky_tasks").values()] == [9]


def test_the_sample_gives_what_was_planted_in_it(rbank):
    report = rbank("reflect", SAMPLE, "--json").json
    assert list(named(report["factors"], "tool_factor")) == ["WebFetch"]
    assert "Psql" in named(report["associations"], "association")
    assert [each["type"] for each in report["anomalies"]] == ["failure_spike", "unusual_tokens"]
    assert [each["verdict"] for each in report["lessons"]] == ["hurts", "not enough evidence"]
    assert [report["insights"][0]["severity"], report["insights"][-1]["type"]] == ["critical", "trend"]
    assert [each["call"] for each in report["repeated_mistakes"]] == ["Edit", "WebFetch", "Bash"]
    assert report["health"] == round(100 * report["success_rate"] * (1 - 0.2 - 0.05))
    keys = ("patterns", "factors", "associations", "anomalies", "lessons")
    findings = [report["trend"], report["memory"], *(each for key in keys for each in report[key])]
    for finding in findings:
        assert finding["counts"] and finding["examples"] and finding["first_seen"] <= finding["last_seen"]
        assert finding["size"]["low"] <= finding["size"]["value"] <= finding["size"]["high"]
    known = [{"type": finding["type"], "name": finding["name"]} for finding in findings]
    assert all(each in known for insight in report["insights"] for each in insight["findings"])
    assert len(rbank("reflect", SAMPLE, "--json", "--max-insights", 3).json["insights"]) == 3


def test_a_pattern_needs_three_runs_and_an_insight_needs_more(rbank):
    others = runs(7, 3, task_type="fix") + runs(0, 2, task_type="rare")
    few = report_on(rbank, others + runs(1, 2, task_type="deploy"))
    assert list(named(few["patterns"], "recurring_failure")) == ["deploy"]
    assert list(named(few["patterns"], "recurring_success")) == ["fix"]
    assert [insight["type"] for insight in few["insights"]] == ["trend"]
    many = report_on(rbank, others + runs(1, 19, task_type="deploy"))
    assert many["insights"][0]["name"] == "deploy keeps failing"
    assert "rare" in named(report_on(rbank, others, "--min-samples", 2)["patterns"], "recurring_failure")


def test_descriptions(rbank):
    opening = ["Read", "Grep", "Edit"]
    episodes = runs(9, actions=opening, duration_seconds=10, tokens_used=1000, hours_ago=0.5)
    episodes += runs(1, actions=["Bash"], duration_seconds=10, tokens_used=100, hours_ago=5)
    episodes += runs(0, 3, actions=[], duration_seconds=20, hours_ago=0.5)
    patterns = report_on(rbank, episodes)["patterns"]
    assert list(named(patterns, "common_opening")) == ["Read → Grep → Edit"]
    assert list(named(patterns, "peak_hour")) == ["11:00 to 11:59 UTC"]
    assert named(patterns, "slow_failures")["slow failures"]["size"]["value"] == pytest.approx(2)
    assert named(patterns, "cheap_successes")["cheap successes"]["examples"] == [episodes[9]["id"]]


def test_errors_are_grouped_with_numbers_and_ids_masked(rbank):
    messages = [
        "order 17 of user_4: paid 3.50",
        "order 9f3c-77ab of user_12: paid 20",
        "order W5310937 of user_9: paid 1,200",
    ]
    episodes = [run for text in messages for run in runs(0, 1, errors=[{"tool": "pay", "message": text}] * 2)]
    episodes += runs(0, 1, errors=[{"tool": "pay", "message": "declined"}] * 5)
    found = named(report_on(rbank, episodes)["patterns"], "recurring_error")
    assert list(found) == ["pay: order # of user_#: paid #"]
    assert [(each["counts"]["runs"], each["counts"]["occurrences"]) for each in found.values()] == [(3, 6)]


@pytest.mark.parametrize("field", ["task_type", "task_id", "agent"])
def test_a_tool_is_not_blamed_for_where_it_is_used(rbank, field):
    easy, hard = {field: "easy"}, {field: "hard"}
    episodes = runs(81, 9, actions=["Read"], **easy) + runs(9, 1, actions=["Psql"], **easy)
    episodes += runs(3, 7, actions=["Read"], **hard) + runs(27, 63, actions=["Psql"], **hard)
    report = report_on(rbank, episodes)
    assert report["factors"] == []
    assert "across the mix" in named(report["associations"], "association")["Psql"]["message"]


def test_a_tool_that_does_not_follow_the_task_is_judged_on_all_runs(rbank):
    def trials(tasks, *pair):
        return [
            run
            for task in tasks
            for won, tool in pair
            for run in runs(won, 1 - won, task_id=task, actions=[tool])
        ]

    # Within tasks this is 15 to 4, which is p = 0.02 and too little alone.
    within = trials(range(15), (1, "Read"), (0, "Psql")) + trials(range(15, 19), (0, "Read"), (1, "Psql"))

    def factors(count):
        easy = trials(range(100, 100 + count), (1, "Read"), (1, "Read"))
        hard = trials(range(200, 200 + count), (0, "Psql"), (0, "Psql"))
        return named(report_on(rbank, within + easy + hard)["factors"], "tool_factor")

    assert "Psql" in factors(8)
    assert not factors(40)


def test_a_task_that_only_one_agent_passes_is_not_flaky(rbank):
    episodes = runs(2, task_id="t", agent="strong") + runs(0, 2, task_id="t", agent="weak")
    assert not named(report_on(rbank, episodes)["patterns"], "flaky_tasks")


def test_numbers_as_ids_and_objects_as_actions_read_as_names(rbank):
    plain = [
        {"id": str(n), "task_id": str(n % 2), "outcome": "success", "actions": ["a", "b"]} for n in range(6)
    ]
    loose = [
        run | {"id": n, "task_id": n % 2, "actions": ["a", {"type": "b"}]} for n, run in enumerate(plain)
    ]
    assert report_on(rbank, loose + plain[:1]) == report_on(rbank, plain)


def test_a_tool_is_not_blamed_for_its_agent_when_two_share_the_tasks(rbank):
    episodes = []
    for task in range(60):
        episodes += runs(1, task_id=task, agent="strong", actions=["Psql" if task < 5 else "Read"])
        episodes += runs(0, 1, task_id=task, agent="weak", actions=["Read" if task < 5 else "Psql"])
    assert report_on(rbank, episodes)["factors"] == []


def test_a_factor_counts_runs_and_claims_no_cause(rbank):
    episodes = runs(10, 30, actions=["Fetch"] * 3, tokens_used=900) + runs(
        50, 10, actions=["Read"] * 3, tokens_used=90
    )
    report = report_on(rbank, episodes)
    factor = named(report["factors"], "tool_factor")["Fetch"]
    assert factor["counts"] == {
        "runs_with": 40,
        "successes_with": 10,
        "runs_without": 60,
        "successes_without": 50,
    }
    assert factor["size"]["value"] == pytest.approx(10 / 40 - 50 / 60)
    assert named(report["factors"], "token_factor")["tokens"]["size"]["high"] < 0
    assert "once a run is in trouble" in report["insights"][0]["next_step"]
    assert "never differs" in skipped(report)["action factor"]


def test_spike_and_its_windows(rbank):
    episodes = runs(45, 5, hours_ago=72, task_type="fix") + runs(2, 8, hours_ago=0, task_type="fix")
    report = report_on(rbank, episodes)
    assert report["now"] == "2027-03-10T12:00:00+00:00"
    assert [(each["type"], each["severity"]) for each in report["anomalies"]] == [
        ("failure_spike", "critical"),
        ("unexpected_failure", "critical"),
    ]
    for flags in (("--now", "2027-04-01"), ("--recent-hours", 100), ("--baseline-days", 1)):
        assert "failure spike" in skipped(report_on(rbank, episodes, *flags))


def test_one_failure_is_a_note(rbank):
    report = report_on(
        rbank, runs(18, 2, hours_ago=72, task_type="a") + runs(3, 1, hours_ago=0, task_type="a")
    )
    assert report["anomalies"] == []
    assert [(each["type"], each["severity"]) for each in report["notes"]] == [("unexpected_failure", "note")]


def test_a_change_of_mix_or_one_retried_task_is_no_spike(rbank):
    before = runs(45, 5, hours_ago=72, task_type="easy") + runs(3, 7, hours_ago=72, task_type="hard")
    assert report_on(rbank, before + runs(6, 14, hours_ago=0, task_type="hard"))["anomalies"] == []
    assert (
        report_on(rbank, before + runs(0, 12, hours_ago=0, task_type="easy", task_id="x"))["anomalies"] == []
    )


def test_outliers_and_shifts(rbank):
    before = [run for at in range(30) for run in runs(1, hours_ago=50 + at, duration_seconds=50 + at)]
    odd = runs(1, hours_ago=0, duration_seconds=900)
    found = report_on(rbank, before + odd + runs(3, hours_ago=2, duration_seconds=70))["anomalies"]
    assert list(named(found, "unusual_duration")) == [odd[0]["id"]]
    slower = report_on(rbank, before + runs(10, hours_ago=0, duration_seconds=105))["anomalies"]
    assert list(named(slower, "unusual_duration")) == ["recent duration"]


def test_trend(rbank):
    report = report_on(rbank, [run for day in range(10) for run in runs(day, 9 - day, hours_ago=48 * day)])
    assert (report["trend"]["type"], report["insights"][-1]["type"]) == ("declining_trend", "trend")


def test_compare_pairs_by_task(rbank):
    episodes = runs(0, 50, agent="memory", task_id="only-one-agent")
    for task in range(20):
        episodes += runs(2, agent="memory", task_id=task) + runs(
            1 + (task < 8), task >= 8, agent="none", task_id=task
        )
    comparison = report_on(rbank, episodes, "--compare", "Memory", "none")["comparison"]
    assert (comparison["type"], comparison["size"]["value"]) == ("agent_better", pytest.approx(0.3))
    assert comparison["counts"] == {"tasks": 20, "first_better": 12, "second_better": 0, "unpaired_tasks": 1}
    wrong = rbank("reflect", "-", "--compare", "memory", "nne", stdin=lines(episodes))
    assert wrong.code == 2 and "they have memory, none" in wrong.err
    unpaired = report_on(rbank, runs(3, agent="a") + runs(3, agent="b"), "--compare", "a", "b")
    assert "in common" in skipped(unpaired)["comparison"]


@pytest.mark.parametrize(
    ("flags", "count"),
    [
        ((), 15),
        (("--since", "2027-03-10"), 1),
        (("--since", "2d"), 3),
        (("--until", "2027-03-09"), 6),
        (("--until", "2027-03-09T00:00:00Z"), 4),
        (("--task-type", "FIX"), 2),
        (("--agent", "a"), 4),
        (("--agent", "nobody"), 0),
    ],
)
def test_selection(rbank, flags, count):
    episodes = (
        runs(1, hours_ago=0) + runs(2, hours_ago=24, task_type="fix") + runs(4, hours_ago=9000, agent="a")
    )
    assert report_on(rbank, episodes + runs(8), *flags)["episodes_analyzed"] == count


@pytest.mark.parametrize(
    ("gate", "code", "said"),
    [
        ("failure_spike", 1, "Failures rose"),
        ("unusual-duration,declining_trend", 0, ""),
        ("success-rate=0.8", 1, "0.675 is below 0.8"),
        ("success-rate=67.5%", 0, ""),
        ("lesson_hurts", 1, "ci-timeout#0"),
        ("context_factor", 2, "no episode has context_chars"),
        ("agent_worse", 2, "two agents to compare"),
        ("spike", 2, "--help"),
        ("success-rate=80", 2, "from 0 to 1"),
        ("success-rate=0,8", 2, "from 0 to 1"),
    ],
)
def test_gates(rbank, gate, code, said):
    result = rbank("reflect", SAMPLE, "--json", "--fail-on", gate)
    assert result.code == code and said in result.err


@pytest.mark.parametrize(
    "gate", ["success-rate=0", "failure_spike", "tool_factor", "lesson_hurts", "leakage"]
)
@pytest.mark.parametrize("episodes", [[], runs(9, outcome="unknown", hours_ago=0, actions=["Read"])])
def test_a_gate_never_passes_on_nothing(rbank, gate, episodes):
    assert rbank("reflect", "-", "--fail-on", gate, stdin=lines(episodes)).code == 2
