"""What a person changed, by command or by hand, outlasts merges and old inputs."""

import shutil
from pathlib import Path

import pytest

from rbank.system import files
from tests.pools import ROOT, contents, line, load, save, states

PNPM, YARN, BUN = "Use pnpm here.", "Use yarn here.", "Use bun here."


@pytest.fixture(autouse=True)
def banked(rbank):
    rbank("add", PNPM, "--title", "Installing", "--task-id", "t", "-q", "install deps")
    shutil.copy("pool.json", "old.json")


def lessons(path="pool.json"):
    return [
        (item["memory_id"], item["tags"]["content"], item["tags"]["query"]) for item in load(path)["items"]
    ]


def sync(rbank):
    for _ in range(2):
        rbank("merge", "old.json")
        rbank("merge", "pool.json", "-p", "old.json")
    assert contents() == contents("old.json")


@pytest.mark.parametrize("command", ["merge", "bank"])
@pytest.mark.parametrize("text", [PNPM, YARN])
def test_a_new_query_survives_an_older_copy(rbank, command, text):
    rbank("edit", "t#0", text, "-q", "add the packages")
    rbank(command, "old.json")
    assert lessons() == [("t#0", text, "add the packages")]


def test_edits_of_different_parts_on_two_clones_both_hold(rbank):
    rbank("edit", "t#0", YARN)
    rbank("edit", "t#0", "-q", "add the packages", "--always", "--description", "In JS.", "-p", "old.json")
    sync(rbank)
    assert lessons() == [("t#0", YARN, "add the packages")]
    shown = rbank("show", "t#0", "--json").json
    assert (shown["kind"], shown["description"]) == ("standing", "In JS.")
    assert rbank("validate", "--strict").code == 0


def test_an_edit_and_back_is_a_rival_to_a_further_edit(rbank):
    rbank("edit", "t#0", YARN)
    shutil.copy("pool.json", "old.json")
    rbank("edit", "t#0", PNPM)
    rbank("edit", "t#0", BUN, "-p", "old.json")
    sync(rbank)
    assert sorted(contents().values()) == [BUN, PNPM]


@pytest.mark.parametrize("also_here", [False, True])
@pytest.mark.parametrize(("mine", "theirs"), [(YARN, BUN), (BUN, YARN)])
def test_a_rival_wording_that_its_author_forgets_goes_everywhere(rbank, mine, theirs, also_here):
    rbank("edit", "t#0", mine)
    rbank("edit", "t#0", theirs, "-p", "old.json")
    rbank("merge", "old.json")
    rbank("edit", "t#1", "--always")
    rbank("forget", "t#0", "-p", "old.json")
    if also_here:
        rbank("forget", "t#0")
    sync(rbank)
    assert theirs not in states()


def test_two_ways_to_one_text_make_one_lesson(rbank):
    rbank("edit", "t#0", YARN)
    rbank("edit", "t#0", BUN)
    rbank("edit", "t#0", BUN, "-p", "old.json")
    sync(rbank)
    assert contents() == {"t#0": BUN}


@pytest.mark.parametrize("command", ["merge", "bank"])
def test_a_forgotten_lesson_stays_gone_when_its_task_has_a_new_query(rbank, command):
    rbank("forget", "t#0")
    rbank("add", YARN, "--task-id", "t", "-q", "install the deps")
    rbank(command, "old.json")
    assert contents() == {"t#1": YARN}


@pytest.mark.parametrize("forget", [False, True])
def test_no_former_wording_is_banked_again(rbank, forget):
    rbank("edit", "t#0", YARN)
    rbank("edit", "t#0", BUN)
    if forget:
        rbank("forget", "t#0")
    assert rbank("bank", "--json", stdin=line("t", PNPM[:-1], YARN.lower())).json["added"] == 0


def test_add_says_that_a_text_was_replaced(rbank):
    rbank("edit", "t#0", YARN)
    assert "t#0 had this text" in rbank("add", PNPM, "--task-id", "t").out


def test_an_edit_cannot_bring_back_a_forgotten_text(rbank):
    rbank("add", YARN, "--task-id", "t")
    rbank("forget", "t#0")
    result = rbank("edit", "t#1", PNPM)
    assert result.code == 2
    assert "t#0, which is forgotten" in result.err


def test_forgetting_a_repeat_spares_the_lesson_that_was_reworded_since(rbank):
    rbank("add", PNPM, "--title", "Installing", "--task-id", "u")
    rbank("consolidate")
    rbank("edit", "t#0", YARN)
    rbank("forget", "u#0")
    assert states() == {YARN: "live"}


def test_a_lesson_edited_by_version_1_can_be_edited_and_merged(rbank):
    fixture = ROOT / "tests/fixtures/pool-v1.json"
    shutil.copy(fixture, "pool.json")
    name = next(item["memory_id"] for item in load()["items"] if "former_wordings" in item["tags"])
    rbank("edit", name, BUN, "-q", "something else")
    edited = lessons()
    rbank("merge", fixture)
    rbank("bank", fixture)
    assert lessons() == edited


def edit_by_hand(text=None, content=None):
    pool = load()
    item = pool["items"][0]
    if text:
        item["text"] = item["text"].replace(item["tags"]["content"], text)
    if content:
        item["tags"]["content"] = content
    save(pool)


@pytest.mark.parametrize("edited_before", [False, True])
@pytest.mark.parametrize("sides", [("text",), ("content",), ("text", "content")])
def test_a_hand_edit_is_honoured(rbank, sides, edited_before):
    if edited_before:
        rbank("edit", "t#0", "Use zpm here.")
        shutil.copy("pool.json", "old.json")
    edit_by_hand(**dict.fromkeys(sides, BUN))
    assert BUN in rbank("inject", "install deps").out
    sync(rbank)
    rbank("edit", "t#0", "--title", "Installs")
    assert contents() == {"t#0": BUN}
    assert rbank("validate", "--strict").code == 0


def test_fix_makes_the_text_follow_a_hand_edit_of_the_tags(rbank):
    edit_by_hand(content=YARN)
    assert rbank("validate").code == 1
    assert rbank("validate", "--fix").code == 0
    assert YARN in load()["items"][0]["text"]


def test_two_different_hand_edits_are_reported_and_neither_is_erased(rbank):
    edit_by_hand(text=YARN, content=BUN)
    assert rbank("edit", "t#0", "--title", "Installs").code == 2
    rbank("edit", "t#0", "--always")
    rbank("feedback", "t#0", "helpful")
    rbank("merge", "old.json")
    assert rbank("validate", "--fix").code == 1
    assert (YARN in load()["items"][0]["text"], contents()["t#0"]) == (True, BUN)
    assert rbank("edit", "t#0", YARN).code == 0
    assert rbank("validate").code == 0


def test_add_and_edit_say_when_they_mask(rbank):
    secret = "Log in with password=hunter22"
    assert "[REDACTED]" in rbank("add", secret).err
    assert "[REDACTED]" in rbank("edit", "t#0", "--on-error", secret).err
    assert rbank("edit", "t#0", "Log in with password=[REDACTED]").err == ""
    assert "hunter22" not in Path("pool.json").read_text()


def test_a_pool_is_never_written_past_the_size_that_can_be_read(rbank, monkeypatch):
    before = Path("pool.json").read_bytes()
    monkeypatch.setattr(files, "MAX_BYTES", len(before) + 400)
    result = rbank("add", "A long lesson. " * 40)
    assert (result.code, Path("pool.json").read_bytes()) == (2, before)
    assert "limit" in result.err
    assert rbank("forget", "t#0").code == 0


def test_a_lesson_follows_its_runs_new_verdict(rbank):
    def run(name, outcome):
        episodes = [{"id": name, "outcome": outcome}]
        text = line("w", f"Wait for {name}.", outcome=outcome, episodes=episodes)
        return text.replace('"title"', f'"tags": {{"episode": "{name}"}}, "title"')

    rbank("bank", stdin=run("r1", "failure") + run("r2", "failure"))
    shutil.copy("pool.json", "old.json")
    rbank("bank", stdin=run("r1", "success"))
    rbank("bank", stdin=run("r2", "unknown"))
    rbank("merge", "old.json")
    assert [each["outcome"] for each in rbank("list", "--task-id", "w", "--json").json] == [
        "success",
        "failure",
    ]
    assert rbank("validate", "--strict").code == 0
