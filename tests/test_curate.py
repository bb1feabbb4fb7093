import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.pools import contents, line, load, rewritten, save

PAGE = "Keep asking for the next page of results until an empty page comes back."
AGAIN = "keep asking for the next page of results  until an empty page comes back"
ALIKE = "Keep asking for the next page of results until the cursor comes back blank."
POOL = Path("pool.json")
STREAM = (
    line("songs", PAGE, "Log in first.", query="count the songs in my playlists")
    + line("bills", AGAIN, query="add up last month's electricity bills")
    + line("mail", PAGE, query="archive old email threads", outcome="failure")
)


@pytest.fixture(autouse=True)
def banked(rbank):
    rbank("bank", stdin=STREAM)


def model(text):
    Path("reply.txt").write_text(text)
    script = "import sys; open('prompt.txt', 'w').write(sys.stdin.read()); print(open('reply.txt').read())"
    return "--model-command", shlex.join([sys.executable, "-c", script])


def anywhere(text, project):
    files = (path for path in project.parent.rglob("*") if path.is_file() and path.suffix != ".txt")
    return [path.name for path in files if text.encode() in path.read_bytes()]


def test_repeats_merge_and_are_found_from_every_task(rbank):
    assert rbank("consolidate", "--json").json["after"] == 2
    assert contents() == {"songs#0": PAGE, "songs#1": "Log in first."}
    for query in ("add up last month's electricity bills", "archive old email threads"):
        assert "songs#0" in rbank("inject", query, "--json").json["used"]
    assert rbank("inject", "--all", "--json").json["used"][0] == "songs#0"
    assert rbank("validate", "--strict").code == 0


def test_consolidating_is_idempotent_and_can_be_undone(rbank):
    original = POOL.read_bytes()
    rbank("consolidate", "--dry-run")
    assert POOL.read_bytes() == original
    rbank("consolidate")
    merged = POOL.read_bytes()
    rbank("consolidate")
    rbank("bank", stdin=STREAM)
    assert POOL.read_bytes() == merged
    assert rbank("consolidate", "--undo").code == 0
    assert load()["items"] == json.loads(original)["items"]
    assert rbank("consolidate", "--undo").code == 2


def test_opposites_stay_apart_and_are_listed(rbank):
    rbank(
        "bank",
        stdin=line("x", "Always squash commits on release branches.")
        + line("y", "Never squash commits on release branches."),
    )
    (contradiction,) = rbank("consolidate", "--json").json["contradictions"]
    assert [each["memory_id"] for each in contradiction["lessons"]] == ["x#0", "y#0"]
    assert {"x#0", "y#0"} <= contents().keys()


def test_another_methods_pool_of_one_task_id(rbank):
    items = [
        {"memory_id": f"h{n}", "type": "heuristic", "text": PAGE, "source_task_id": "all", "tags": {}}
        for n in range(3)
    ]
    save({"items": items})
    rbank("consolidate")
    assert len(contents()) == 1
    rbank("consolidate", "--undo")
    assert list(contents()) == ["h0", "h1", "h2"]


def test_a_model_rewrites_a_cluster(rbank):
    rbank("bank", stdin=line("feed", ALIKE))
    before, flags = load()["items"], model(rewritten(("Read every page.", [1, 2])))
    assert rbank("consolidate", *flags).code == 0
    assert sorted(contents().values()) == ["Log in first.", "Read every page."]
    (written,) = rbank("list", "every page", "--json").json
    assert {source["task_id"] for source in written["sources"]} == {"songs", "bills", "mail", "feed"}
    merged = POOL.read_bytes()
    rbank("consolidate", *flags)
    assert POOL.read_bytes() == merged
    rbank("consolidate", "--undo")
    assert load()["items"] == before


@pytest.mark.parametrize(("text", "code"), [("Delete them all.", 1), ("No lessons.", 0), ("", 1)])
def test_nothing_is_deleted_on_a_models_word(rbank, text, code):
    rbank("bank", stdin=line("feed", ALIKE))
    assert rbank("consolidate", *model(text)).code == code
    assert {ALIKE, PAGE} <= set(contents().values())


@pytest.mark.parametrize("name", ["bills#0", "mail#0"])
def test_forget_removes_the_text_from_everywhere_for_good(rbank, project, name):
    old = load()
    rbank("consolidate")
    rbank("inject", "archive old email threads")
    assert len(rbank("forget", name, "--json").json["forgotten"]) == 3
    assert anywhere("empty page", project) == []
    save(old, "old.txt")
    rbank("bank", stdin=STREAM)
    rbank("merge", "old.txt")
    assert list(contents()) == ["songs#1"]
    rbank("forget", "--lift", name)
    rbank("bank", stdin=STREAM)
    assert set(contents()) == {"songs#1", "songs#2", "bills#1", "mail#1"}


def test_forgetting_a_part_takes_the_models_rewrite_but_not_the_other_parts(rbank, project):
    rbank("bank", stdin=line("feed", ALIKE))
    rbank("consolidate", *model(rewritten(("Page until the cursor comes back blank.", [1, 2]))))
    assert PAGE not in contents().values()
    rbank("forget", "feed#0")
    assert contents() == {"songs#0": PAGE, "songs#1": "Log in first."}
    assert anywhere("cursor", project) == []


def test_a_typed_lesson_leaves_no_word_behind(rbank, project):
    name = rbank("add", "Use pnpm here", "--json").json["memory_id"]
    assert "Use pnpm here" in rbank("inject", "should I use pnpm?").out
    rbank("forget", name)
    assert anywhere("pnpm", project) == []
    assert [each["memory_id"] for each in rbank("list", "--state", "forgotten", "--json").json] == [name]


def test_old_episodes_are_pruned_and_stay_so(rbank):
    dates = {"old": "2026-01-01", "new": "2026-06-01", "undated": None}
    rbank(
        "bank",
        stdin=json.dumps(
            [{"id": name, "outcome": "success", "occurred_at": at} for name, at in dates.items()]
        ),
    )
    save(load(), "old.json")
    assert rbank("forget", "--episodes-before", "1 March 2026", "--json").json["episodes"] == 1
    rbank("merge", "old.json")
    assert [episode["id"] for episode in load()["episodes"]] == ["new", "undated"]


def test_an_edit_keeps_id_and_votes_and_the_old_wording_stays_away(rbank):
    save(load(), "old.json")
    rbank("feedback", "songs#1", "helpful")
    rbank("edit", "songs#1", "Refresh the session.")
    rbank("bank", stdin=STREAM)
    rbank("bank", "old.json")
    rbank("merge", "old.json")
    shown = rbank("show", "songs#1", "--json").json
    assert (shown["content"], shown["helpful"], len(contents())) == ("Refresh the session.", 1, 4)
    assert "Log in" not in POOL.read_text()
    assert rbank("validate", "--strict").code == 0


def test_a_harmful_lesson_is_not_injected_and_list_says_so(rbank):
    rbank("feedback", "songs#1", "harmful")
    assert rbank("inject", "count the songs in my playlists", "--json").json["used"] == ["songs#0"]
    assert "not injected" in rbank("list", "--state", "blocked").out
    rbank("feedback", "songs#1", "helpful")
    assert rbank("list", "--state", "blocked", "--json").json == []


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        (["ELECTRICITY"], ["bills#0"]),
        (["--task-id", "songs", "--limit", "1"], ["songs#0"]),
        (["--outcome", "failure"], ["mail#0"]),
        (["--since", "2999-01-01"], []),
    ],
)
def test_list_filters(rbank, flags, ids):
    assert [each["memory_id"] for each in rbank("list", "--json", *flags).json] == ids


@pytest.mark.parametrize(
    "arguments",
    [["add", "New."], ["edit", "mail#0", "New."], ["forget", "mail#0"], ["feedback", "mail#0", "harmful"]],
)
def test_a_dry_run_changes_nothing(rbank, arguments):
    before = POOL.read_bytes()
    assert (rbank(*arguments, "--dry-run").code, POOL.read_bytes()) == (0, before)


def test_one_unknown_id_stops_the_whole_forget(rbank):
    result = rbank("forget", "mail#0", "nope#0")
    assert (result.code, len(contents())) == (2, 4)
    assert "nope#0" in result.err


def test_a_ban_covers_the_latest_wording(rbank):
    rbank("edit", "songs#1", "Refresh the session.")
    rbank("forget", "songs#1")
    result = rbank("add", "refresh the session", "--task-id", "songs", "--json")
    assert result.json["added"] == 0


def test_a_playbook_leads_with_a_shared_theme_and_says_it_once(rbank):
    save({"items": []})
    rbank("bank", stdin=line("a", "Log in first.") + line("b", PAGE) + line("c", ALIKE))
    first, second, last = rbank("inject", "--all", "--json").json["used"]
    assert ({first, last}, second) == ({"b#0", "c#0"}, "a#0")


def test_an_edit_replaces_a_title_that_quoted_the_old_text_and_can_refile(rbank):
    name = rbank("add", "The user said: use pnpm", "--title", "Use pnpm", "--json").json["memory_id"]
    rbank("edit", name, "Use yarn.", "-q", "install the dependencies")
    block = rbank("inject", "install the dependencies").out
    assert "Use yarn." in block
    assert "pnpm" not in block


def test_show_finds_a_run_and_suggests_a_tasks_lessons(rbank):
    rbank(
        "bank", stdin='{"id": "r1", "outcome": "failure", "errors": [{"tool": "Bash", "message": "no disk"}]}'
    )
    assert "Bash: no disk" in rbank("show", "r1").out
    assert "songs#0 or songs#1" in rbank("show", "songs").err
