"""A pool is read and written in pieces, and a large one is held only once. Neither may show in the file."""

import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbank import Bank
from rbank.curate.merge import merge_for_git
from rbank.errors import RbankError
from rbank.pool import document, serialize
from rbank.pool.document import Pool
from rbank.pool.items import Source, new_item
from rbank.pool.lessons import Lesson
from rbank.pool.local import LocalStore
from rbank.pool.wordings import first_words
from rbank.system import files
from rbank.text.identity import canonical
from rbank.validate.check import check_pool

SIZE = 2 * serialize.BATCH + 7


def item(number):
    lesson = Lesson(f"Step {number}", "", f"Wait {number} seconds for the café to open. " * 10)
    source = Source(f"task-{number}", f"order {number} coffees", "success")
    return new_item(lesson, f"task-{number}#0", source, "2026-01-01T00:00:00+00:00")


def pool_text(numbers=range(SIZE)):
    pool = Pool()
    pool.items.extend(map(item, numbers))
    pool.episodes.extend({"id": f"run-{number}", "outcome": "success"} for number in numbers)
    return pool.to_bytes()


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(document, "LARGE", 1000)


def test_items_are_laid_out_as_if_written_at_once():
    expected = json.dumps({"items": list(map(item, range(SIZE)))}, indent=2, ensure_ascii=False)
    assert expected[1:-2] in pool_text().decode()


def test_the_text_of_a_large_section_is_freed_once_it_is_parsed(monkeypatch):
    def held():
        tracemalloc.start()
        pool = Pool(pool_text())
        assert len(pool.items) == SIZE
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size

    with_text = held()
    monkeypatch.setattr(document, "LARGE", 1000)
    assert held() < with_text - 0.8 * len(pool_text())


@pytest.mark.parametrize("place", [0, serialize.BATCH, SIZE - 1])
def test_a_change_anywhere_in_a_large_pool_is_written(large, place):
    pool = Pool(pool_text())
    assert pool.items
    assert pool.episodes
    assert not pool.has_changed()
    assert pool.to_bytes() == pool_text()
    pool.items[place]["source_trajectory_success"] = 1
    assert pool.has_changed()
    assert json.loads(pool.to_bytes())["items"][place]["source_trajectory_success"] is not True


def test_a_large_section_that_did_not_change_keeps_another_tools_layout(large):
    items = json.dumps(list(map(item, range(SIZE)))).encode()
    pool = Pool(b'{"items": %b}' % items)
    assert pool.items
    pool.contexts["default"] = {}
    assert items in pool.to_bytes()


@pytest.mark.parametrize("is_read_again", [False, True])
def test_records_put_into_an_unparsed_list_are_written_as_in_a_parsed_one(is_read_again):
    def changed(pool):
        pool.put("episodes", {serialize.BATCH: {"id": "other", "outcome": "failure"}})
        pool.extend("episodes", [{"id": "new", "outcome": "failure"}])
        pool.extend("episodes", [{"id": "newer", "outcome": "failure"}])
        if is_read_again:
            assert [run["id"] for run in pool.pick("episodes", [serialize.BATCH, SIZE])] == ["other", "new"]
        assert pool.has_changed()
        return pool.to_bytes()

    parsed = Pool(pool_text())
    assert len(parsed.episodes) == SIZE
    assert changed(Pool(pool_text())) == changed(parsed)


def test_a_write_that_passes_the_limit_midway_leaves_the_pool_as_it_was(monkeypatch):
    Path("pool.json").write_bytes(pool_text())
    monkeypatch.setattr(files, "MAX_BYTES", len(pool_text()) + 100)
    with pytest.raises(RbankError, match="nothing was written"):
        LocalStore(Path("pool.json")).change(lambda pool: pool.items.append(item(SIZE)))
    assert Path("pool.json").read_bytes() == pool_text()
    assert not list(Path().glob(".*.tmp"))


def test_pools_that_share_their_records_merge_as_those_that_do_not(monkeypatch):
    def merged():
        texts = {"base": pool_text(), "ours": pool_text(range(SIZE + 1)), "theirs": pool_text(range(3, 300))}
        for name, text in texts.items():
            Path(name).write_bytes(text)
        merge_for_git(*map(Path, texts), None)
        Path("base").write_bytes(texts["ours"])
        Bank("base").merge("theirs")
        return Path("ours").read_bytes(), Path("base").read_bytes()

    apart = merged()
    assert len(json.loads(apart[0])["items"]) == 300
    monkeypatch.setattr(document, "LARGE", 1000)
    assert merged() == apart


def test_importing_record_by_record_gives_the_same_pool():
    Path("other.json").write_bytes(pool_text())
    assert len(Bank().bank(files=["other.json"]).added) == SIZE
    assert Path("pool.json").read_bytes() == pool_text()
    assert Bank().bank(files=["other.json"]).duplicates == SIZE


def test_faults_deep_in_a_pool_are_named_by_their_place():
    text = pool_text().replace(b'"title": "Step 205",', b'"title": "x", "title": "Step 205",')
    text = text.replace(b'"id":"run-101"', b'"id":"run-101","password":"hunter22"')
    found = [(problem.code, problem.where) for problem in check_pool(text)]
    assert found == [("duplicate-key", "items[205].tags.title"), ("secret", "episodes[101].password")]


@pytest.mark.parametrize("text", [b'{"items":[],"a":1,"a":2}', b'{"a":1,"items":[],"a":1}'])
def test_a_repeated_key_is_refused_however_short(text):
    with pytest.raises(RbankError, match="stands twice"):
        Pool(text)


@given(st.lists(st.sampled_from(["Use", "é", "e\u0301", "İs", "`a  b`", ".", "!", "。", " ", "\n"])))
def test_the_same_text_has_the_same_first_words(parts):
    text = "".join(parts)
    assert first_words(text) == first_words(canonical(text))
