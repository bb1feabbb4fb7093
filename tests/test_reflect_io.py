"""What `reflect` reads, and how it prints."""

import json
import re
import warnings
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rbank.cli.views.report.markdown import to_markdown
from rbank.reflect.inputs import Inputs
from rbank.reflect.report import reflect
from rbank.system.jsonio import dumps
from tests.episode_makers import lines, report_on, runs

SAMPLE = Path(__file__).parent.parent / "sample_pools" / "episodes.jsonl"
EPISODES = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
SECRET = "ghp_" + "a1B2" * 9
AWKWARD = f"<img src=x>[/x] ![a](http://b.example) *c* | `d` {{{{7*7}}}} \x1b[31m\n# {SECRET}"


def respelled(episode):
    actions = [{"type": tool} for tool in episode["actions"]]
    odd = {
        "outcome": episode["outcome"].upper(),
        "tokens_used": str(episode["tokens_used"]),
        "actions": actions,
    }
    return episode | odd | {"occurred_at": episode["occurred_at"][:19].replace("-", "/").replace("T", " ")}


FORMS = {
    "list": json.dumps(EPISODES, indent=2).encode(),
    "pool": json.dumps({"items": [], "episodes": EPISODES}).encode(),
    "extract": json.dumps({"task_id": "t", "query": "q", "items": [], "episodes": EPISODES}).encode(),
    "twice": lines(EPISODES * 2).encode(),
    "notepad": lines(EPISODES).replace("\n", "\r\n\r\n").strip().encode("utf-8-sig"),
    "utf-16": lines(EPISODES).encode("utf-16"),
    "respelled": lines(map(respelled, EPISODES)).encode(),
    "respelled pool": json.dumps({"items": [], "episodes": list(map(respelled, EPISODES))}).encode(),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, data):
        self.text += data


def awkward_episodes():
    fields = {"task_type": AWKWARD, "agent": AWKWARD, "errors": [{"tool": AWKWARD, "message": AWKWARD}]}
    episodes = runs(2, 38, actions=[AWKWARD] * 2, lessons_used=[AWKWARD], holdout=0.5, hours_ago=0, **fields)
    episodes += runs(38, 2, actions=["Read"], lessons_withheld=[AWKWARD], holdout=0.5, hours_ago=50, **fields)
    return lines(episode | {"id": AWKWARD + " " + episode["id"]} for episode in episodes)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_report(rbank, form):
    result = rbank("reflect", "-", "--json", stdin=FORMS[form])
    assert (result.code, result.json) == (0, report_on(rbank, EPISODES))


def test_spellings_of_a_name_are_one_name(rbank):
    episodes = runs(3, task_type="café fix") + runs(1, task_type="Cafe\u0301  Fix ")
    [kind] = [each for each in report_on(rbank, episodes)["patterns"] if each["type"] == "task_type"]
    assert (kind["name"], kind["counts"]["runs"]) == ("café fix", 4)


@pytest.mark.parametrize(
    ("text", "cause"), [("", "this is empty"), ('[\n{"id": 1, "outcome": "success"},\n]', "line ")]
)
def test_an_unreadable_file_says_why(rbank, text, cause):
    result = rbank("reflect", "-", stdin=text)
    assert result.code == 2 and f"standard input: {cause}" in result.err


def test_a_later_reading_completes_an_earlier_one(rbank):
    readings = [
        {"id": 1, "outcome": "unknown"},
        {"id": "1", "outcome": "success"},
        {"id": 1, "outcome": None},
    ]
    report = report_on(rbank, readings)
    assert (report["episodes_analyzed"], report["success_rate"]) == (1, 1)


def test_a_folder_of_transcripts(rbank, project):
    for name in ("one", "two"):
        messages = [{"role": "user", "content": f"Fix {name}"}, {"role": "assistant", "content": "Done."}]
        (project / f"{name}.json").write_text(
            json.dumps({"id": name, "outcome": "success", "messages": messages})
        )
    (project / "notes.md").write_text("Some notes.")
    result = rbank("reflect", ".", "--json")
    assert (result.code, result.json["episodes_analyzed"]) == (0, 2)
    assert "notes.md" in result.err
    assert rbank("reflect", "notes.md").code == 2


def test_a_bad_episode_is_named_and_the_rest_are_analysed(rbank, project):
    episodes = runs(2) + runs(1, tokens_used=-5)
    result = rbank("reflect", "-", "--json", stdin=lines(episodes))
    assert (result.code, result.json["episodes_analyzed"]) == (1, 2)
    assert "line 3" in result.err and "tokens_used" in result.err
    (project / "pool.json").write_text(json.dumps({"items": [], "episodes": episodes}))
    result = rbank("reflect", "--json")
    assert result.code == 1 and "pool.json: episodes[2]" in result.err


def test_a_pool_of_lessons_alone_gets_an_overview(rbank, project):
    assert rbank("reflect").code == 2
    items = [
        {"memory_id": memory_id, "type": "memory_item", "text": "x", "source_trajectory_success": won}
        for memory_id, won in (("a#0", True), ("a#1", True), ("b#0", False))
    ]
    (project / "pool.json").write_text(json.dumps({"items": items}))
    report = rbank("reflect", "--json").json
    assert (report["overview"]["source"], report["overview"]["runs"]) == ("experiences", 2)
    assert (report["episodes_analyzed"], report["success_rate"]) == (0, 0.5)
    assert "Experiences" in rbank("reflect").out
    assert rbank("reflect", "--fail-on", "success-rate=0.1").code == 2


@pytest.mark.parametrize("terminal", [True, False])
def test_terminal(rbank, monkeypatch, terminal):
    for module in ("rbank.cli.views.terminal", "rbank.cli.views.report.terminal"):
        monkeypatch.setattr(f"{module}.is_terminal", lambda: terminal)
    monkeypatch.setenv("COLUMNS", "80")
    out = rbank("reflect", SAMPLE).out
    assert all(part in out for part in ("Insights", "WebFetch", "█", "▅", "●", "back from 2026-11-20"))
    out = rbank("reflect", "-", stdin=awkward_episodes()).out
    assert "[/x]" in out and "\x1b[31m" not in out and SECRET[:12] not in out


def test_text_stays_text_and_secrets_stay_out(rbank, project):
    markdown = rbank("reflect", "-", "--markdown", "--html", "out/page.html", stdin=awkward_episodes()).out
    html = (project / "out" / "page.html").read_text()
    for page in (Page(MarkdownIt().enable("table").render(markdown)), Page(html)):
        assert not page.tags & {"img", "a", "em", "script", "link"}
        assert not page.attributes & {"src", "href"}
        assert "<img src=x>[/x] ![a](http://b.example) *c* | `d` {{7*7}} # [REDACTED]" in page.text
    assert not re.search(r"url\(|@import", html)
    assert SECRET[:8] not in markdown + html + rbank("reflect", "-", "--json", stdin=awkward_episodes()).out


def test_the_page_has_its_charts(rbank, project):
    rbank("reflect", SAMPLE, "--html", "page.html")
    sections = (project / "page.html").read_text().split("<h2>")
    charted = {section.partition("<")[0] for section in sections if "<svg" in section}
    assert charted >= {"Success over time", "Factors", "Task types"}


def test_the_page_never_overwrites_the_runs(rbank, project):
    (project / "runs.jsonl").write_text(lines(EPISODES))
    assert rbank("reflect", SAMPLE, "--html", "runs.jsonl").code == 2
    assert (project / "runs.jsonl").read_text() == lines(EPISODES)


NAMES = st.sampled_from(["a", "b", "a#0", "", "\ud83d"])
AMOUNTS = st.sampled_from([0, 1, 1, 2.5, 1e-300, 1e18, 1e300, -1, "7", True, float("nan")])
TIMES = st.sampled_from(["0001-01-01T00:00:00+05:00", "9999-12-31T23:59:59Z", 1, "soon"]) | st.sampled_from(
    [f"2027-01-0{day}T10:00:00" for day in (1, 2, 3, 4, 9)]
)
FIELDS = {
    **dict.fromkeys(("task_id", "task_type", "agent"), NAMES),
    **dict.fromkeys(("duration_seconds", "tokens_used", "context_chars"), AMOUNTS),
    **dict.fromkeys(("actions", "errors", "lessons_used", "lessons_withheld"), st.lists(NAMES, max_size=3)),
    "occurred_at": TIMES,
    "lesson_keys": st.dictionaries(NAMES, NAMES, max_size=2),
    "holdout": st.sampled_from([0, 0.2, 0.5, 1, None]),
}
OUTCOMES = st.sampled_from(["success", "failure", "partial", "unknown"])


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(st.tuples(st.fixed_dictionaries({"outcome": OUTCOMES}, optional=FIELDS), st.integers(1, 8))))
def test_any_episodes_give_a_report(kinds):
    records = [record for record, copies in kinds for _ in range(copies)]
    inputs = Inputs("fuzz")
    inputs.add_records((dumps({"id": str(at), **record}) for at, record in enumerate(records)), "fuzz")
    with warnings.catch_warnings(action="error"):
        report = reflect(inputs)
    assert report.episodes_analyzed + len(inputs.problems) == len(records)
    assert json.dumps(report.to_json(), allow_nan=False) and to_markdown(report)
    sizes = [finding.size for finding in report.findings() if finding.size]
    assert all(size.low - 1e-9 <= size.value <= size.high + 1e-9 for size in sizes)
