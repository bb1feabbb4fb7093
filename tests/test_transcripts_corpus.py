"""The readers against real files, whose facts were counted independently."""

import json
from collections import Counter

import pytest

from rbank.transcripts.episode import episode_of
from rbank.transcripts.read import parse_transcripts, read_transcripts
from rbank.transcripts.requests import first_request, split_requests
from rbank.transcripts.step import steps_of

FORK = "transcripts/codex/long-compacted-0.118.jsonl"


@pytest.fixture
def files(corpus, tmp_path):
    expected = json.loads((corpus / "transcripts/expected.json").read_bytes())["files"]
    found = {corpus / "transcripts" / name: facts for name, facts in expected.items()}
    # A fork's facts count its parent's work too. Without its own header it reads as one thread.
    whole = tmp_path / "fork-with-its-parent.jsonl"
    whole.write_bytes((corpus / FORK).read_bytes().partition(b"\n")[2])
    found[whole] = found.pop(corpus / FORK)
    return found


def spent(runs):
    return [message for run in runs for message in run.messages + run.abandoned]


def test_every_fact_matches(files):
    for path, expected in files.items():
        runs = read_transcripts(str(path))
        steps = [step for run in runs for step in run.steps + steps_of(run.abandoned, run.tools)]
        found = {
            "format": runs[0].format,
            "runs": len({episode_of(run)["id"] for run in runs}),
            "first_task": first_request(runs[0])[:60] or None,
            "tool_calls_by_name": Counter(name for run in runs for name in episode_of(run)["actions"]),
            "input_tokens": sum(run.input_tokens or 0 for run in runs) or None,
            "output_tokens": sum(run.output_tokens or 0 for run in runs) or None,
        }
        if expected["paths"] is not None:
            found["paths"] = sorted({path for step in steps for path in step.paths})
        if expected["edited_paths"] is not None:
            # The expected paths are those in arguments and patches, not the targets of shell commands.
            found["edited_paths"] = sorted(
                {path for step in steps if step.paths for path in step.edited_paths}
            )
        assert found == {key: expected[key] for key in found}, path.name


def test_failures_are_the_flagged_ones_and_those_that_the_text_shows(files):
    for path, expected in files.items():
        extra = expected["extra"]
        flagged = extra.get("failed_in_step_extra", expected["failed_tool_results"])
        if flagged is not None:
            # Codex's end events also have the commands that were never polled to their end.
            wanted = extra.get("failed_exec_command_end_events", flagged) + extra.get("failed_text_only", 0)
            assert (
                sum(m.failed or m.refused or m.rejection for m in spent(read_transcripts(str(path))))
                == wanted
            ), path.name


def test_a_fork_and_its_parent_add_up(corpus):
    lines = (corpus / FORK).read_bytes().splitlines(keepends=True)
    spawned = next(at for at, line in enumerate(lines) if b"You are the newly spawned agent" in line)
    (parent,) = parse_transcripts(b"".join(lines[1 : spawned + 1]), "parent")
    (whole,) = parse_transcripts(b"".join(lines[1:]), "whole")
    (fork,) = read_transcripts(str(corpus / FORK))
    assert fork.is_subagent and first_request(fork).startswith("Review the latest changes")
    assert parent.input_tokens + fork.input_tokens == whole.input_tokens
    assert episode_of(parent)["actions"] + episode_of(fork)["actions"] == episode_of(whole)["actions"]


def test_requests_cover_every_message(files):
    for path in files:
        for run in read_transcripts(str(path)):
            requests = split_requests(run)
            assert requests[0].text == first_request(run)
            assert [message for request in requests for message in request.messages] == run.messages


def test_a_session_cut_short_keeps_its_id(files):
    for path in files:
        if path.suffix == ".jsonl":
            data = path.read_bytes()
            earlier = parse_transcripts(data[: len(data) * 19 // 20], "copy")
            assert earlier[0].run_id == read_transcripts(str(path))[0].run_id, path.name


def test_scored_runs(corpus):
    path = corpus / "runs/tau-bench-airline.json"
    runs = read_transcripts(str(path))
    episodes = [episode_of(run) for run in runs]
    assert len({episode["id"] for episode in episodes}) == 100
    assert Counter(episode["outcome"] for episode in episodes) == {"success": 49, "failure": 51}
    assert sum(len(episode["actions"]) for episode in episodes) == 577
    assert Counter(e["task_id"] for e in episodes) == {f"tau-bench/airline/{n}": 4 for n in range(0, 50, 2)}
    assert len({(episode["task_id"], episode["outcome"]) for episode in episodes}) == 25 + 9
    assert {(e["occurred_at"], e["duration_seconds"], e["tokens_used"]) for e in episodes} == {(None,) * 3}
    for saved, run in zip(json.loads(path.read_bytes()), runs, strict=True):
        assert not any(saved["info"]["task"]["instruction"] in message.text for message in run.messages)


def test_replies_and_banks_are_not_transcripts(corpus):
    for path in (*corpus.glob("replies/*"), *corpus.glob("banks/*.*")):
        assert parse_transcripts(path.read_bytes(), path.name) is None, path.name
