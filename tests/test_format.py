"""Each fixture is a pool that used the features of its format version. It must never be edited."""

import shutil

import pytest
from jsonschema import validate

from tests.pools import ROOT, contents, line, load, states, tagged

FIXTURE = ROOT / "tests/fixtures/pool-v1.json"
VERSION_2 = ROOT / "tests/fixtures/pool-v2.json"
SCHEMA = load(ROOT / "docs/pool.schema.json")


@pytest.fixture(autouse=True)
def pool(project):
    shutil.copy(FIXTURE, "pool.json")


def test_a_version_1_pool_opens_whole(rbank):
    def ids(*flags):
        return [each["memory_id"] for each in rbank("list", "--json", *flags).json]

    stored = load()
    assert rbank("validate", "--strict").code == 0
    assert ids() == [item["memory_id"] for item in stored["items"]]
    assert (len(ids("--state", "merged")), ids("--state", "forgotten")) == (4, ["docker-build#0"])
    assert ids("--state", "blocked") == ["add-column#1"]
    assert "Wait until the URL" in rbank("inject", "the login test is flaky again").out
    assert (
        rbank("context", "show", "--json").json["constraints"] == stored["contexts"]["default"]["constraints"]
    )
    assert rbank("reflect", "--json").json["episodes_analyzed"] == len(stored["episodes"])
    assert rbank("show", "fix-login#0", "--json").json["evidence"]["basis"]


def test_its_bans_and_consolidations_still_hold(rbank):
    assert rbank("bank", ROOT / "sample_pools/coding.json", "--json").json["added"] == 0
    assert [len(rbank("consolidate", "--undo", "--json").json["restored"]) for _ in range(2)] == [3, 1]


def test_a_write_keeps_all_of_it(rbank):
    rbank("bank", stdin=line("new", "Something else."))
    rbank("merge", FIXTURE)
    written = load()
    assert list(contents())[-1] == written["items"].pop()["memory_id"] == "new#0"
    assert written == {**load(FIXTURE), "format_version": 2}


def test_a_version_2_pool_opens_whole(rbank):
    shutil.copy(VERSION_2, "pool.json")
    assert states() == {
        "Work on a branch, never on main.": "live",
        "Run python3; there is no python here.": "live",
        "Install with pnpm.": "live",
        "Run the tests with unittest.": "live",
        "Wait until the URL has changed.": "live",
        "wait until the URL has changed": "merged",
        "Keep commits small.": "proposed",
        "Install with npm.": "outdated",
        "Start the proxy first.": "stale",
    }
    assert "Run python3" in rbank("inject", "--error", "sh: python: command not found").out
    gone = tagged("x", "Skip the hooks.", always=True, project="shop") + line("login", "Sleep a second.")
    assert rbank("bank", "--json", stdin=gone).json["added"] == 0
    rbank("merge", VERSION_2)
    assert load() == load(VERSION_2)


def test_what_we_write_fits_the_schema(rbank):
    samples = ROOT / "sample_pools"
    rbank("bank", stdin=rbank("extract", samples / "runs").out)
    rbank("bank", samples / "replies", samples / "episodes.jsonl", samples / "heuristics.json")
    rbank("distill", samples / "runs/session.jsonl", "--context", "session")
    for step in (
        ["consolidate", "--undo"],
        ["forget", "fix-login#0"],
        ["feedback", "add-column#0", "helpful"],
    ):
        assert rbank(*step).code == 0
    for path in ("pool.json", FIXTURE, VERSION_2, *samples.glob("*.json")):
        validate(load(path), SCHEMA)
        assert rbank("validate", "--strict", path).code == 0
