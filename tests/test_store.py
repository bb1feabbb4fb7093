import json
import os
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbank.pool.document import Pool
from rbank.pool.local import LocalStore
from tests.pools import contents, line, load, quick, save, start

POOL = Path("pool.json")
posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and limits")


def test_many_writers_lose_nothing(project):
    writers = [start("bank", stdin=line(f"task{n}", f"Lesson {n}.")) for n in range(32)]
    assert [(writer.communicate()[1], writer.returncode) for writer in writers] == [("", 0)] * 32
    assert len(contents()) == 32
    assert {path.name for path in project.iterdir()} <= {"pool.json", ".pool.json.lock"}


@posix
def test_a_full_disk_leaves_the_old_pool(rbank):
    import resource

    rbank("bank", stdin=line("a", "First."))
    before = POOL.read_bytes()
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 10,) * 2)  # noqa: E731
    writer = start(
        "bank",
        stdin=line("b", "Second."),
        preexec_fn=limit,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert "cannot be written" in writer.communicate()[1]
    assert (writer.returncode, POOL.read_bytes()) == (2, before)
    assert not Path(".pool.json.tmp").exists()


@posix
def test_a_killed_writer_leaves_the_old_pool_and_no_lock(rbank):
    import subprocess
    import sys

    rbank("bank", stdin=line("a", "First."))
    script = (
        "import os; os.fsync = lambda _: os.kill(os.getpid(), 9); from rbank.__main__ import main; main()"
    )
    killed = subprocess.run([sys.executable, "-c", script, "bank"], input=line("b", "Second."), text=True)
    assert (killed.returncode, list(contents())) == (-9, ["a#0"])
    assert rbank("bank", stdin=line("c", "Third.")).code == 0
    assert not Path(".pool.json.tmp").exists()


@posix
def test_a_link_stays_a_link_and_the_mode_is_kept(rbank):
    save({"items": []}, "real.json")
    Path("real.json").chmod(0o640)
    POOL.symlink_to("real.json")
    rbank("bank", stdin=line("a", "First."))
    assert POOL.is_symlink()
    assert (stat.S_IMODE(POOL.stat().st_mode), list(contents("real.json"))) == (0o640, ["a#0"])


def test_an_editors_save_during_a_change_is_kept():
    save({"items": []})

    def edit(pool):
        if "note" not in pool.stored_names():
            save({"items": [], "note": "typed meanwhile"})
        pool.contexts["a"] = {}

    LocalStore(POOL).change(edit)
    assert (load()["note"], load()["contexts"]) == ("typed meanwhile", {"a": {}})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"items": [\n{"memory_id": ', "line 2"),
        ('{"items": [{"text": "café"}]}', "UTF-8"),
        ('{"name": "a package"}', "not a pool"),
        ('{"items": [7]}', "items[0]"),
        ('{"items": [], "format_version": 3}', "newer"),
        ('{"items": [{"memory_id": "a#0", "type": "x", "text": "Lost?"}], "items": []}', "twice"),
        ('{"items": [], "curation": {"marks": []}}', "curation.marks"),
    ],
)
def test_an_unreadable_pool_is_never_overwritten(rbank, text, cause):
    POOL.write_text(text, "latin-1")
    result = rbank("bank", stdin=line("a", "First."))
    assert (result.code, POOL.read_text("latin-1")) == (2, text)
    assert cause in result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("odd", ["123456789012345678901234567890", "NaN", '"\\ud83d"'])
def test_what_we_do_not_know_survives(rbank, encoding, odd):
    item = f'{{"memory_id": "x#0", "type": "heuristic", "text": "日本", "tags": {{"odd": {odd}}}}}'
    POOL.write_text(f'{{"theirs": {odd},\r\n"items": [{item}]}}', encoding)
    assert rbank("bank", stdin=line("a", "First.")).code == 0
    pool = json.loads(POOL.read_text("utf-8"))
    assert json.dumps(pool["theirs"]) == json.dumps(pool["items"][0]["tags"]["odd"]) == odd
    assert "日本" in POOL.read_text("utf-8")


def test_no_change_means_no_write_whatever_the_layout(rbank):
    rbank("bank", stdin=line("a", "First."))
    POOL.write_text(json.dumps(load(), indent=4))
    before = POOL.stat()
    rbank("bank", stdin=line("a", "First."))
    assert (POOL.stat().st_ino, POOL.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
records = st.lists(st.dictionaries(st.text(), values, max_size=3), max_size=3)


@quick
@given(records, records, values)
def test_saving_and_loading_loses_nothing(items, episodes, other):
    pool = Pool(json.dumps({"items": items, "episodes": episodes, "other": other}).encode())
    pool.items.append({})
    pool.episodes.append({})
    saved = json.loads(pool.to_bytes())
    assert (saved["items"], saved["episodes"], saved["other"]) == ([*items, {}], [*episodes, {}], other)


def test_adding_without_parsing_writes_what_a_full_rewrite_would(rbank):
    for task in "abb":
        rbank(
            "bank",
            stdin=line(
                task,
                f"Size {len(POOL.read_text()) if POOL.exists() else 0}.",
                episodes=[{"id": task, "outcome": "success"}],
            ),
        )
    rewritten = Pool(json.dumps(load()).encode())
    rewritten.items.append({})
    rewritten.episodes.append({})
    extended = Pool(POOL.read_bytes())
    extended.extend("items", [{}])
    extended.extend("episodes", [{}])
    assert (len(load()["items"]), extended.to_bytes()) == (3, rewritten.to_bytes())
