"""A pool that was cut short."""

import json
from pathlib import Path

import pytest

from rbank.validate.run import validate
from tests.pools import contents, line, load

POOL = Path("pool.json")


@pytest.fixture
def whole(rbank):
    episodes = [{"id": "e", "outcome": "success", "duration_seconds": 1.5, "agent": None}]
    rbank("bank", stdin=line("a", "Pin it.", 'Say "café" \x01.', "Drop it.", episodes=episodes))
    rbank("forget", "a#2")
    return POOL.read_bytes()


def test_a_cut_at_any_byte_keeps_each_whole_record(whole, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)
    items = json.loads(whole)["items"]
    for size in range(whole.index(b"[") + 1, len(whole) - 1):
        POOL.write_bytes(whole[:size])
        assert "error" not in [each.severity for each in validate("pool.json", fix=True).problems], size
        kept = load()["items"]
        assert kept == items[: len(kept)]
        assert len(kept) == min(whole[:size].count(b"\n    }"), len(items))
        assert Path("pool.json.damaged").read_bytes() == whole[:size]
        Path("pool.json.damaged").unlink()


@pytest.mark.parametrize("tail", [b"", b"\0" * 50])
def test_other_commands_point_to_the_repair(rbank, whole, tail):
    POOL.write_bytes(whole[:-3] + tail)
    assert "`rbank validate --fix`" in rbank("list").err
    assert rbank("validate").code == 1
    assert "recovered 2 lessons and 1 episode" in rbank("validate", "--fix").out
    assert load()["curation"] == json.loads(whole)["curation"]
    assert len(contents()) == 2


def test_an_earlier_damaged_copy_is_kept(rbank, whole):
    Path("pool.json.damaged").write_text("earlier")
    POOL.write_bytes(whole[:-40])
    assert "pool.json.damaged1" in rbank("validate", "--fix").out
    assert Path("pool.json.damaged").read_text() == "earlier"


@pytest.mark.parametrize(
    "text", ['{"format_version": 99, "items": [', '{"name": "other', '[{"items": [', '{"items": [{} {}]}']
)
def test_anything_else_is_left_alone(rbank, text):
    POOL.write_text(text)
    assert rbank("validate", "--fix").code != 0
    assert POOL.read_text() == text
    assert not Path("pool.json.damaged").exists()
