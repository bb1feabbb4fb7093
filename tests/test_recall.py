"""Standing lessons: which are given, in what order, and within what room."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbank import Bank
from rbank.text.memory_tag import CLOSE, TAG, find_markers
from tests.pools import item, line, quick, save

LOGIN, AGAIN = "fix the flaky login test", "the login test is flaky again"
NO_PYTEST = [{"error": "bash: pytest: command not found", "call": "pytest"}]


def rule(name, content, **tags):
    return item(name, content, always=True, users_rule=True, found="typed", **tags)


def finding(name, content, runs=2, **tags):
    return item(name, content, always=True, found="offline", support=list(map(str, range(runs))), **tags)


def task_lesson(name="login", content="Poll for the cookie.", **tags):
    return item(name, content, query=LOGIN, **tags)


def used(rbank, *arguments):
    return [name.removesuffix("#0") for name in rbank("inject", "--json", *arguments).json["used"]]


def test_standing_lessons_come_with_any_task_and_before_its_own(rbank):
    save({"items": [task_lesson(), finding("test", "Run `make test`."), rule("branch", "Work on a branch.")]})
    assert used(rbank, "bake a cake") == used(rbank, "--standing") == ["branch", "test"]
    assert used(rbank, AGAIN, "--standing") == ["branch", "test"]
    assert used(rbank, AGAIN) == used(rbank, "--all") == ["branch", "test", "login"]
    assert used(rbank, AGAIN, "--no-standing") == used(rbank, "--all", "--no-standing") == ["login"]
    tag, rules, first, findings, second, close = rbank("inject", "--standing").out.splitlines()
    assert (tag, close) == (f"<{TAG} used=branch#0,test#0>", CLOSE)
    assert (first, second) == ("- Work on a branch.", "- Run `make test`.")
    assert "user's rules" in rules
    assert "earlier runs" in findings


def test_json_lists_the_lessons_that_are_in_the_text(rbank):
    save({"items": [rule("a", "Use pnpm.", title="Packages"), rule("b", "Long. " * 600)]})
    result = rbank("inject", "--standing", "--json").json
    assert result["lessons"] == [{"memory_id": "a#0", "title": "Packages", "content": "Use pnpm."}]
    assert "- Packages: Use pnpm.\n" in result["text"]


def test_findings_go_by_recurrence_cost_votes_and_age(rbank):
    items = [
        finding("new", "Newer.", learned_at="2026-02-01T00:00:00+00:00"),
        finding("old", "Older.", learned_at="2026-01-01T00:00:00+00:00"),
        finding("dear", "Dear.", cost=9),
        finding("often", "Often.", runs=6, cost=6),
    ]
    save({"items": items})
    assert used(rbank, "--standing") == ["often", "dear", "new", "old"]
    rbank("feedback", "old#0", "helpful")
    rbank("feedback", "often#0", "harmful")
    assert used(rbank, "--standing") == ["dear", "old", "new"]


def test_what_does_not_fit_is_left_whole_and_reported(rbank):
    texts = [f"Rule {number} says that " + "this matters and " * 10 + "ends here." for number in range(30)]
    save({"items": [rule(f"r{at}", text) for at, text in enumerate(texts)]})
    result = rbank("inject", "--standing", "--json")
    text, given, dropped = (result.json[name] for name in ("text", "used", "dropped"))
    assert 2200 < len(text) <= 2500
    assert dropped[::-1] + given == [f"r{at}#0" for at in range(30)]
    assert text.count("Rule") == text.count("ends here.") == len(given)
    assert f"({len(dropped)} more did not fit.)" in text
    assert dropped[0] in result.err
    assert used(rbank, "--standing", "--standing-budget", 9000, "--budget", 9000) == [
        f"r{at}" for at in range(30)
    ]


def test_a_standing_lesson_with_no_room_still_comes_with_its_own_task(rbank):
    save({"items": [rule("a", "Be brief."), finding("b", "Poll for the cookie. " * 20, query=LOGIN)]})
    assert used(rbank, "bake a cake", "--standing-budget", 300) == ["a"]
    result = rbank("inject", AGAIN, "--standing-budget", 300, "--json").json
    assert (result["used"], result["dropped"]) == (["a#0", "b#0"], [])
    assert "did not fit" not in result["text"]


def test_several_projects_need_one_to_be_named(rbank):
    items = [rule("any", "Be brief."), finding("shop", "Use pnpm.", project="shop", query=LOGIN)]
    save({"items": items})
    assert used(rbank, "--standing") == ["any", "shop"]
    save({"items": [*items, finding("blog", "Use yarn.", project="blog")]})
    assert used(rbank, AGAIN) == used(rbank, "--all") == ["any"]
    assert "(blog, shop)" in rbank("inject", AGAIN).err
    assert used(rbank, AGAIN, "--task-type", "blog") == ["any", "blog"]
    assert rbank("inject", AGAIN, "--task-type", "blog").err == ""
    assert Bank().inject(AGAIN).projects == ("blog", "shop")
    rbank("feedback", "blog#0", "harmful")
    assert used(rbank, "--standing") == ["any", "shop"]


def test_a_standing_lesson_does_not_take_the_place_of_the_tasks_own(rbank):
    save({"items": [finding("standing", "Start the stub.", query=AGAIN), task_lesson()]})
    assert used(rbank, AGAIN) == ["standing", "login"]
    assert used(rbank, AGAIN, "--no-standing") == ["login"]


def test_each_text_comes_once(rbank):
    save({"items": [finding("a", "Use pnpm."), task_lesson(content="Use pnpm.", title="Packages")]})
    save({"items": [rule("b", "Use  pnpm."), finding("a", "Use tabs.")]}, "other.json")
    assert rbank("inject", AGAIN, "--also", "other.json").out.count("pnpm") == 1
    assert used(rbank, AGAIN, "--also", "other.json") == ["b", "a"]


def test_of_learned_lessons_for_one_error_only_the_newest_is_given(rbank):
    again = [{"error": "sh: 1: pytest: not found", "call": "make test"}]
    old = finding("old", "Use unittest.", 9, on_error=NO_PYTEST, learned_at="2026-01-01")
    new = finding("new", "Use `uv run pytest`.", on_error=again, learned_at="2026-03-01")
    typed = item("typed", "Never install it.", always=True, found="typed", on_error=NO_PYTEST)
    save({"items": [new, typed, task_lesson(on_error=NO_PYTEST, learned_at="2026-02-01")]})
    save({"items": [old]}, "other.json")
    assert used(rbank, AGAIN, "--also", "other.json") == ["new", "typed"]
    assert used(rbank, "--error", NO_PYTEST[0]["error"], "--also", "other.json") == ["new", "typed"]


def test_bans_in_another_pool_and_excluded_tasks_apply(rbank):
    pool = {"items": [rule("a", "Use pnpm."), finding("b", "Use tox.", on_error=NO_PYTEST)]}
    save(pool)
    save(pool, "other.json")
    error = ("--error", NO_PYTEST[0]["error"])
    assert used(rbank, "--standing", "--also", "other.json") == ["a", "b"]
    assert used(rbank, "--standing", "--exclude-task", "a") == ["b"]
    assert used(rbank, *error, "--exclude-task", "b") == []
    rbank("forget", "b#0", "--pool", "other.json")
    assert used(rbank, "--standing", "--also", "other.json") == ["a"]
    assert used(rbank, *error, "--also", "other.json") == []


@pytest.mark.parametrize("chance", [1, 1e-9])
def test_a_users_rule_is_never_held_out_and_the_run_stays_an_experiment(rbank, chance):
    save({"items": [rule("a", "Use pnpm."), finding("b", "Use tox."), task_lesson()]})
    flags = ("--holdout", chance, "--seed", 1)
    blocks = [rbank("inject", *part, *flags).out for part in (["--standing"], [AGAIN, "--no-standing"])]
    blocks.append(rbank("inject", "--standing", "--exclude-task", "b", *flags).out)
    assert "Use pnpm." in blocks[0]
    assert ("Use tox." in blocks[0]) == (chance < 1)
    messages = [
        {"role": "user", "content": "".join(blocks) + AGAIN},
        {"role": "assistant", "content": "Done."},
    ]
    Path("run.json").write_text(json.dumps(messages))
    [episode] = rbank("extract", "run.json").json["episodes"]
    sides = (["a#0"], ["b#0", "login#0"]) if chance == 1 else (["a#0", "b#0", "login#0"], [])
    assert (episode["lessons_used"], episode["lessons_withheld"]) == sides
    assert episode["holdout"] == chance


def test_the_invitation_needs_no_lessons_and_shows_what_a_note_may_name(rbank):
    assert "Noted for next time:" in rbank("inject", "--standing", "--invite").out
    save({"items": [rule("a", "Use pnpm.", lesson_key="0123abcd")]})
    text = rbank("inject", AGAIN, "--invite").out
    assert "- Use pnpm. [0123abcd]\n" in text
    assert "(replaces ID)" in text
    assert "Noted" not in rbank("inject", AGAIN).out


def test_task_lessons_alone_keep_their_layout(rbank):
    rbank("bank", stdin=line("login", "Poll.", query=LOGIN))
    tag, _, *rest = rbank("inject", AGAIN).out.splitlines()
    assert tag.startswith(f"<{TAG} used=login#0@")
    assert rest == ["", "### Advice", "Poll.", CLOSE]


texts = st.lists(st.sampled_from([CLOSE, "word " * 15, "\n", "é", "x"]), min_size=1, max_size=6).map("".join)
makers = st.sampled_from([rule, finding, task_lesson])


@quick
@given(
    st.lists(st.tuples(makers, st.sampled_from("abc"), texts), max_size=12), st.integers(1, 2500), st.data()
)
def test_budgets_hold_for_any_mix(lessons, budget, data):
    save({"items": [make(name, text, on_error=NO_PYTEST) for make, name, text in lessons]})
    limit = data.draw(st.integers(1, 900))
    flags = {"budget": budget, "holdout": data.draw(st.sampled_from([None, 1, 1e-9])), "seed": 1}
    results = [
        (Bank().inject(AGAIN, 3, standing_budget=limit, invite=data.draw(st.booleans()), **flags), budget),
        (Bank().inject(standing=True, standing_budget=limit, **flags), min(budget, limit)),
        (Bank().inject(error=NO_PYTEST[0]["error"], **flags), min(budget, 800)),
    ]
    for result, most in results:
        assert len(result.text) <= most
        assert result.text.count(CLOSE) == bool(result.text)
        for marker in find_markers(result.text):
            assert list(marker.used) == [lesson.memory_id for lesson in result.used]
        assert not any(lesson.users_rule for lesson in result.withheld)
