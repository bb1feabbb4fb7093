import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.retrieval_quality import measure, retriever_for
from tests.pools import line, load, save

LOGIN = "fix the flaky login test"
AGAIN = "the login test is flaky again"
TASKS = {
    "login": (LOGIN, "Poll for the session cookie; a fixed sleep races with it."),
    "pages": ("add pagination to the orders API", "Sort by a unique column, or rows repeat."),
    "image": ("the docker build runs out of memory", "Set max_old_space_size before webpack runs."),
    "email": ("write a migration that adds an email column", "Make it nullable first, then backfill."),
}
OFF_TOPIC = [
    "how long do I boil an egg",
    "who won the match last night",
    "rename foo to bar",
    "ok go on",
    "?!",
]
SECRET = "ghp_" + "a1B2" * 9
LOGS = [f"2027-01-02 09:00:{at % 60:02} INFO worker-{at} heartbeat ok, queue depth {at}" for at in range(200)]
PROSE = [
    f"The {animal} {act} before the {time} ends."
    for animal in ("heron", "otter", "badger", "salmon", "beetle", "falcon")
    for act in ("crosses the river", "sleeps in the reeds", "hunts along the shore", "hides under leaves")
    for time in ("winter", "evening", "storm", "harvest")
]


@pytest.fixture
def find(rbank):
    def call(query, *flags):
        result = rbank("retrieve", query, "--json", *flags)
        assert result.code == 0, result.err
        return [hit["task_id"] for hit in result.json["hits"]]

    return call


@pytest.fixture
def bank(rbank):
    def call(tasks=TASKS, *flags):
        lines = (line(task, content, query=query) for task, (query, content) in tasks.items())
        assert rbank("bank", *flags, stdin="".join(lines)).code == 0

    return call


def test_a_pool_of_one_gives_its_task_and_refuses_the_rest(rbank, find):
    rbank("bank", stdin=line("login", "Poll for it.", query=LOGIN, outcome="failure"))
    [hit] = rbank("retrieve", AGAIN, "--json").json["hits"]
    assert 0.5 < hit.pop("score") < 1
    item = {"memory_id": "login#0", "title": "Advice", "description": "", "content": "Poll for it."}
    assert hit == {"task_id": "login", "query": LOGIN, "outcome": "failure", "items": [item]}
    assert [find(query) for query in OFF_TOPIC] == [[]] * len(OFF_TOPIC)
    assert find(OFF_TOPIC[0], "--min-score", 0) == ["login"]


@pytest.mark.parametrize(
    ("query", "task"),
    [
        ("docker image gets killed for lack of RAM", "image"),
        ("FIX THE FLÄKY LOGIN TESTS", "login"),
        ("session cookie", "login"),
        ("max_old_space_size", "image"),
        ("backfill", "email"),
    ],
)
def test_finds_by_meaning_and_by_a_lessons_text(bank, find, query, task):
    bank()
    assert find(query, "-k", 4) == [task]


@pytest.mark.parametrize("filler", [LOGS, PROSE], ids=["logs", "prose"])
@pytest.mark.parametrize("place", [0, 50, 1000])
def test_finds_the_request_in_a_long_prompt(bank, find, filler, place):
    bank()
    assert find("\n".join([*filler[:place], AGAIN, *filler[place:]])) == ["login"]
    assert find("\n".join(filler)) == []


def test_a_short_query_finds_a_long_task(bank, find):
    # Short enough to be stored whole.
    lines = ["Exported invoices have the wrong currency", *LOGS[:40], "Raised by format_amount", *PROSE]
    long = "\n".join(lines)
    bank({**TASKS, "long": (long, "Pass the locale.")})
    assert find("invoice export shows a wrong currency") == find("format_amount") == ["long"]


def test_tasks_that_share_a_preamble_are_told_apart(bank, find):
    preamble = " ".join(PROSE[:30])
    bank({task: (f"{preamble}\n{query}", content) for task, (query, content) in TASKS.items()})
    assert find(f"{preamble}\norders need pagination") == ["pages"]


def test_other_scripts(bank, find):
    cases = {
        "zh": ("给订单接口增加分页", "订单列表需要支持分页"),
        "zh2": ("修复不稳定的登录测试", "登录测试又失败了"),
        "ja": ("不安定なログインテストを修正する", "ログインのテストがまた失敗しています"),
        "ru": ("исправить нестабильный тест входа", "тест входа снова падает"),
    }
    bank({task: (asked, "Advice.") for task, (asked, _) in cases.items()})
    assert [find(again) for _, again in cases.values()] == [[task] for task in cases]
    assert not any(map(find, ["今天天气怎么样", "おいしいカレーの作り方", "какая завтра погода"]))


def test_items_with_no_task_stand_alone(rbank):
    texts = ["Install packages with pnpm", "Back up the database before a migration"]
    items = [
        {"memory_id": f"h{at}", "type": "heuristic", "text": text, "source_task_id": "all", "tags": {}}
        for at, text in enumerate(texts)
    ]
    save({"items": items})
    [hit] = rbank("retrieve", "run the database migration", "--json", "-k", 2).json["hits"]
    assert [item["content"] for item in hit["items"]] == texts[1:]


def test_any_wording_of_a_task_finds_all_its_lessons_under_the_first(rbank):
    other = "users are signed out at random"
    rbank("bank", stdin=line("t", "One.", query=LOGIN, outcome="failure") + line("t", "Two.", query=other))
    [hit] = rbank("retrieve", other, "--json", "-k", 2).json["hits"]
    assert (hit["query"], hit["outcome"], hit["score"]) == (LOGIN, "failure", 1)
    assert [item["content"] for item in hit["items"]] == ["One.", "Two."]


def test_a_task_with_many_wordings_does_not_crowd_out_others(rbank, bank, find):
    rbank("bank", stdin="".join(line("many", f"Lesson {at}.", query=f"{AGAIN} {at}") for at in range(80)))
    bank()
    assert find(AGAIN, "--exclude-task", "many") == ["login"]
    assert len(find(AGAIN, "-k", 99, "--min-score", 0)) == 5


def test_a_merged_lesson_is_found_and_excluded_by_each_source(bank, find):
    bank()
    pool = load()
    pool["items"][1]["tags"]["sources"] = [
        {"task_id": "dark", "query": "add a dark theme", "outcome": "success"}
    ]
    save(pool)
    assert find("implement a dark theme") == ["dark"]
    assert find("add pagination to orders", "--exclude-task", "dark") == []


def test_votes_reorder_near_equals_and_lift_nothing_irrelevant(rbank, bank, find):
    bank({**TASKS, "twin": (LOGIN, "Retry once."), "far": ("the login page is slow", "Cache it.")})
    assert find(AGAIN) == ["login"]
    for lesson in ["twin#0", *["far#0", "pages#0"] * 5]:
        rbank("feedback", lesson, "helpful")
    assert find(AGAIN, "-k", 9)[:2] == ["twin", "login"]
    assert "pages" not in find(AGAIN, "-k", 9)


def test_blocked_lessons_do_not_shadow_the_next(rbank, bank, find):
    bank({f"t{at}": (AGAIN, f"Advice {at}.") for at in range(6)} | TASKS)
    for at in range(6):
        rbank("feedback", f"t{at}#0", "harmful")
    assert find(AGAIN) == ["login"]


def test_also_searches_other_pools_and_gives_copies_once(bank, find):
    bank()
    bank({"login": TASKS["login"], "same": (AGAIN, "Rerun it.")}, "-p", "team.json")
    assert find(AGAIN, "--also", "team.json", "--also", "none.json", "-k", 5) == ["same", "login"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_queries_come_from_a_file_or_a_pipe(rbank, bank, encoding):
    bank()
    Path("q.txt").write_bytes(f"{AGAIN}\r\n\r\n{OFF_TOPIC[0]}".encode(encoding))
    lines = rbank("retrieve", "--queries", "q.txt", "--json").lines
    assert [(each["query"], len(each["hits"])) for each in lines] == [(AGAIN, 1), (OFF_TOPIC[0], 0)]
    assert rbank("retrieve", "--json", stdin=AGAIN.encode(encoding)).json == lines[0]


def test_rbanks_own_block_is_not_part_of_a_query(rbank, bank, find):
    bank()
    assert find(rbank("inject", AGAIN).out + OFF_TOPIC[0]) == []


@pytest.mark.parametrize("command", ["retrieve", "inject"])
def test_missing_empty_and_broken_pools(rbank, command):
    code, out, err = rbank(command, AGAIN)
    assert (code, out, err.count("\n")) == (0, "", 1)
    assert rbank(command, AGAIN, "--require-pool").code == 2
    save({"items": []})
    assert rbank(command, AGAIN)[:2] == (0, "")
    assert rbank(command, AGAIN, "--require-pool").code == 2
    assert "no query" in rbank(command).err
    for broken in ('{"items": [', '{"items": [3]}', "[]", '{"items": [], "format_version": 99}'):
        Path("pool.json").write_text(broken)
        code, _, err = rbank(command, AGAIN)
        assert code == 2 and "pool.json" in err


@pytest.mark.parametrize(
    "flags", [["retrieve"], ["retrieve", "--json"], ["inject"], ["inject", "--all", "--json"]]
)
def test_a_hand_written_pool_leaks_no_secret_or_escape(rbank, tmp_path, flags):
    text = f"Log in with {SECRET} \x1b[31mfirst [/x]"
    save(
        {
            "items": [
                {
                    "memory_id": "a#0",
                    "type": "reflection",
                    "text": text,
                    "tags": {"task": f"{LOGIN} {SECRET}"},
                }
            ]
        }
    )
    _, out, err = rbank(*flags, f"{AGAIN} {SECRET}")
    assert "first [/x]" in out
    assert SECRET not in out + err and "\x1b" not in out
    cached = b"".join(path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())
    assert b"a1b2a1b2" not in cached.lower() and b"login" not in cached


def test_a_search_imports_nothing_heavy(bank, find):
    bank()
    find(AGAIN)
    script = (
        "import sys; from rbank.inject.recall import Request, recall;"
        "from rbank.retrieve.retriever import Retriever;"
        "from rbank.pool.store import open_store;"
        f"assert recall(Retriever([open_store('pool.json')]), Request({AGAIN!r})).text; print(*sys.modules)"
    )
    subprocess.check_output([sys.executable, "-c", script])
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "jinja2", "typer", "rich", "msgspec"} & set(loaded)


@pytest.mark.parametrize(
    ("name", "targets"), [("webarena-even", (0.96, 0.93, 0.95)), ("clinc150", (0.73, 0.93, 0.65))]
)
def test_quality_on_the_corpus(corpus, tmp_path, name, targets):
    data = json.loads((corpus / "retrieval" / f"{name}.json").read_bytes())
    figures = measure(retriever_for(data["bank"], tmp_path, None), data["bank"], data["queries"])
    assert all(figure >= target for figure, target in zip(figures, targets, strict=True)), figures
