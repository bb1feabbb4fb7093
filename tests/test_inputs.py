"""What kind of file a command was given: refusals, bystanders, compression and imports."""

import gzip
import json
import sys
from pathlib import Path

import pytest

from rbank.system import files
from tests.pools import contents, line, load, reply

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMMANDS = ["extract", "bank", "distill", "reflect"]
FIVE = [{"title": f"Tip {n}", "content": f"Step {n}."} for n in range(5)]


def session(request="Fix the build"):
    turns = [{"role": "user", "content": request}, {"role": "assistant", "content": "Done."}]
    return "".join(json.dumps(turn) + "\n" for turn in turns)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("runs.csv", "id,outcome\nr1,success\n", "CSV"),
        ("export", "id;outcome\nr1;success\n", "CSV"),
        ("shot", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff", "PNG"),
        ("core", b"\x7fELF\x02\x01\x01\0\0\xff", "binary"),
        ("a.json", '{\n  "name": "shop"\n]', "line 3, column 1: not JSON"),
        ("a.json", '{"name": "shop"}', "JSON of no known kind"),
        ("a.md", "# Chat\n\n> Me\n\nHello\n\n> Copilot (auto)\n\nHi\n", "a chat"),
        ("a.txt", "You said:\nHello\nChatGPT said:\nHi\n", "a chat"),
        ("a.gz", gzip.compress(session().encode(), mtime=0)[:-12], "cannot be decompressed"),
        ("README.md", "# Runs\n\n- Always keep them.\n", "a README"),
    ],
)
def test_a_refusal_names_the_cause_and_blames_no_model(rbank, command, name, content, cause):
    result = rbank(command, write(name, content))
    assert result.code == 2
    assert cause in result.err.splitlines()[0]
    assert "model" not in result.err.splitlines()[0]
    assert len(result.err.splitlines()) <= 2


@pytest.mark.parametrize("command", ["extract", "distill", "reflect"])
def test_a_log_line_above_a_transcript_is_named(rbank, command):
    result = rbank(command, write("a.jsonl", "10:00:01 INFO export started\n" + session()))
    assert "a.jsonl: line 1" in result.err
    assert "not JSON" in result.err


@pytest.mark.parametrize("command", ["extract", "bank"])
def test_only_a_reply_is_blamed_on_a_model(rbank, command):
    enveloped = json.dumps({"choices": [{"message": {"content": "All done."}}]})
    results = [rbank(command, stdin=text) for text in ("All done.", enveloped)]
    assert [result.code for result in results] == [1, 1]
    assert ["model" in result.err for result in results] == [False, True]


@pytest.mark.parametrize("command", ["extract", "distill", "reflect"])
def test_bystanders_in_a_folder_are_no_failure(rbank, command):
    write("runs/session.jsonl", session())
    write("runs/README.md", "Our runs.")
    write("runs/AGENTS.md", "- Never push.")
    write("runs/config.yaml", "prompt: short\nagent: ours\nmodel: small\n")
    write("runs/agent-a1.meta.json", '{"agentType": "Explore", "description": "Look"}')
    write("runs/schema.json", '{"title": "Run", "description": "One run"}')
    write("runs/results.json", '{"simulation_index": [{"id": "s", "task_id": "1", "reward": 1}]}')
    write("runs/plot.png", b"\x89PNG\r\n")
    result = rbank(command, "runs")
    assert result.code == 0, result.err
    assert command == "distill" or "ignored 5 files" in result.err
    assert "meta.json" not in result.err


def test_a_readme_among_replies_is_no_failure(rbank):
    write("replies/one.md", reply(("Pin", "Pin it.")))
    write("replies/README.md", "# Rules\n\n- Always keep replies here.")
    assert rbank("bank", "replies").code == 0
    assert list(contents().values()) == ["Pin it."]


@pytest.mark.parametrize("command", ["extract", "reflect"])
def test_a_damaged_file_in_a_folder_is_a_failure(rbank, command):
    write("runs/a.jsonl", session())
    write("runs/b.json", '{\n  "steps": [')
    result = rbank(command, "runs")
    assert result.code == 1
    assert "b.json: line 2" in result.err


@pytest.mark.parametrize("command", COMMANDS)
def test_a_folder_of_nothing_but_bystanders_is_an_error(rbank, command):
    write("runs/plot.png", b"\x89PNG\r\n")
    assert rbank(command, "runs").code == 2


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
def test_compressed_files_are_read(rbank, compress):
    # A log that is appended to has one frame for each write.
    packed = b"".join(compress(each.encode()) for each in session().splitlines(keepends=True))
    assert rbank("extract", stdin=packed).out == rbank("extract", stdin=session()).out
    assert "Fix the build" in rbank("distill", write("run", packed)).out
    assert rbank("reflect", "run", "--json").json["episodes_analyzed"] == 1
    assert rbank("bank", "--json", stdin=compress(line("a", "One.").encode())).json["added"] == 1


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
def test_the_size_limit_is_on_what_a_file_expands_to(rbank, monkeypatch, compress):
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    assert "larger than the limit" in rbank("extract", stdin=compress(b" " * 20_000)).err


def test_every_command_leaves_out_rbanks_own_calls(rbank):
    prompt = rbank("extract", write("runs/b.jsonl", session()), "--print-prompt").out
    write("runs/a.jsonl", session(prompt))
    assert [each["query"] for each in rbank("extract", "runs", "--only", 1).lines] == ["Fix the build"]
    assert rbank("reflect", "runs", "--json").json["episodes_analyzed"] == 1
    assert rbank("distill", "runs").out == rbank("distill", "runs/b.jsonl").out
    assert "own model calls" in rbank("distill", "runs/a.jsonl").err


def test_extract_and_distill_choose_a_run_by_the_same_names(rbank):
    write("runs/a.jsonl", session("Paint the wall"))
    write("runs/b.jsonl", session())
    wanted = rbank("extract", "runs/b.jsonl").json
    for name in ("2", wanted["task_id"], wanted["episodes"][0]["id"]):
        assert rbank("extract", "runs", "--only", name).json == wanted
        assert "Fix the build" in rbank("distill", "runs", "--only", name).out


@pytest.mark.parametrize(
    "text",
    [
        "Our lessons\n" + json.dumps(FIVE, indent=2),
        "Our lessons\n" + json.dumps(FIVE, indent=0),
        "Our lessons\n" + json.dumps(FIVE) + "\nThat is all.",
        "\n".join(json.dumps(each, indent=2) for each in FIVE),
        "".join(json.dumps(each) for each in FIVE),
        json.dumps({"team": {each["title"]: each for each in FIVE}}),
        json.dumps(FIVE[:2], indent=1) + "\n" + json.dumps(FIVE[2:], indent=1),
    ],
)
def test_lessons_are_imported_whole_in_any_layout(rbank, text):
    assert rbank("bank", stdin=text).code == 0
    assert list(contents().values()) == [each["content"] for each in FIVE]


def test_indented_records_are_read_whole_and_a_broken_one_is_named(rbank):
    records = [line(f"t{n}", f"Step {n}.", episodes=[{"id": n, "outcome": "success"}]) for n in range(5)]
    pretty = [json.dumps(json.loads(each), indent=2) for each in records]
    pretty[1] = pretty[1].replace('",', '"', 1)
    result = rbank("bank", stdin="\n".join(pretty))
    assert (result.code, len(result.err.splitlines())) == (1, 1)
    assert list(contents()) == ["t0#0", "t2#0", "t3#0", "t4#0"]
    assert len(load()["episodes"]) == 4


@pytest.mark.parametrize("title", ["", "Our lessons\n"])
@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("ending", [",\n]", ""])
def test_a_broken_list_is_refused_as_broken_json(rbank, title, indent, ending):
    result = rbank("bank", stdin=title + json.dumps(FIVE, indent=indent)[:-1].rstrip() + ending)
    assert result.code == 2
    assert "not JSON" in result.err
    assert not Path("pool.json").exists()


def test_extract_does_not_cut_a_bank_to_three_lessons(rbank):
    rbank("bank", stdin=json.dumps(FIVE))
    result = rbank("extract", "pool.json")
    assert (result.code, result.out) == (2, "")
    assert "`rbank bank`" in result.err


@pytest.mark.parametrize("command", ["extract", "bank"])
def test_the_cap_on_a_reply_is_announced(rbank, command):
    result = rbank(command, stdin=reply(*((each["title"], each["content"]) for each in FIVE)))
    assert result.code == 0
    assert "the first 3 of the reply's 5" in result.err


def test_a_verdict_beside_json_lessons_is_kept(rbank):
    rbank("bank", stdin="Status: failure\n" + json.dumps(FIVE[:1]))
    assert load()["items"][0]["tags"]["judged_outcome"] == "failure"


def test_a_zero_in_text_does_not_make_it_binary(rbank):
    assert rbank("extract", stdin="User: List them\nAssistant: a\0b\0").json["query"] == "List them"


@pytest.mark.parametrize("name", ["readme-fix.txt", "changelog.txt"])
def test_a_run_named_after_its_task_is_read(rbank, name):
    write(f"runs/{name}", "User: Fix it\nAssistant: Done.")
    assert rbank("extract", "runs").json["query"] == "Fix it"


@pytest.mark.parametrize("text", ["[" * 100_000, "{\n" * 50_000, "Title\n" + '{"a":' * 50_000], ids=len)
def test_deep_or_endless_openings_are_refused(rbank, text):
    assert rbank("bank", stdin=text).code in (1, 2)
