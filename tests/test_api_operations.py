"""Each method of `Bank`, as a Python program calls it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from rbank import Bank, RbankError, choose_model, keywords
from rbank.bank.replies import Labels
from rbank.extract.facts import Facts
from rbank.extract.settings import Settings
from rbank.reflect import findings
from tests.pools import ROOT, contents, item, line, load, reply, rewritten, save, states, tagged
from tests.scripted_server import Response, ScriptedServer

TASK = "fix the flaky login test"
SESSION = ROOT / "sample_pools/runs/session.jsonl"
MESSAGES = [
    {"role": "user", "content": TASK},
    {"role": "assistant", "content": "Fixed it."},
    {"role": "user", "content": "From now on, never push to main."},
    {"role": "assistant", "content": "Understood."},
]
REPLY = reply(("Wait", "Wait for the redirect."))


def model_at(server):
    return choose_model("scripted", None, server.flags[server.flags.index("--base-url") + 1])


def texts(lessons):
    return [lesson.content for lesson in lessons]


def listed(bank, *arguments, **options):
    return [entry.lesson.content for entry in bank.list(*arguments, **options).entries]


def test_extract_writes_nothing_and_bank_keeps_what_it_found(project):
    found = Bank().extract(SESSION, task_type="shop")
    assert found.runs == 1
    assert found.lessons > 0
    assert list(project.iterdir()) == []
    result = Bank().bank(found)
    assert (len(result.added), result.episodes) == (found.lessons, 1)
    assert load()["episodes"][0]["task_type"] == "shop"


def test_extract_takes_messages_and_trusts_their_user_only_if_told():
    assert Bank().extract(MESSAGES).lessons == 0
    assert Bank().extract(MESSAGES, trust_user=True).lessons == 1


def test_extract_hands_over_each_result_and_then_keeps_none():
    results = []
    found = Bank().extract([SESSION, str(SESSION)], each=results.append, only=[2])
    assert (found.runs, found.experiences) == (1, [])
    assert sum(len(each.episodes) for result in results for each in result.experiences) == 1


def test_extract_with_a_model_and_its_dry_run():
    with ScriptedServer([REPLY]) as server:
        plan = Bank().extract(MESSAGES, outcome="failure", model=model_at(server), dry_run=True)
        assert (plan.usage.calls, plan.experiences, server.prompts) == (1, [], [])
        found = Bank().extract(MESSAGES, outcome="failure", model=model_at(server))
    assert texts(found.experiences[0].lessons) == ["Wait for the redirect."]
    assert TASK in Bank().extract_prompt(MESSAGES)


def test_a_failed_call_raises_after_the_episode_is_banked():
    with ScriptedServer([Response("no such model", status=400)]) as server:
        found = Bank().extract(MESSAGES, model=model_at(server), check=False)
        assert "no such model" in found.problems[0]
        with pytest.raises(RbankError, match="no such model"):
            Bank().learn(MESSAGES, model=model_at(server))
    assert len(load()["episodes"]) == 1


def test_learn_new_reads_a_file_once():
    assert Bank().learn_new(SESSION, dry_run=True).runs == 1
    assert Bank().learn_new(SESSION).added
    assert Bank().learn_new(SESSION).runs == 0
    assert Bank().learn_new().files == 0


def test_status_counts_what_was_learned():
    Bank().learn(SESSION)
    assert Bank().status().runs == 1


def test_bank_takes_files_and_rules_and_goes_on_past_a_bad_line():
    Path("lines.jsonl").write_text(line("a", "One.") + "{broken\n" + line("b", "Two."))
    result = Bank().bank(files=[Path("lines.jsonl")], dry_run=True, check=False)
    assert (len(result.added), len(result.problems), Path("pool.json").exists()) == (2, 1, False)
    with pytest.raises(RbankError, match=r"lines\.jsonl"):
        Bank().bank(files=["lines.jsonl"], namespace="ci")
    assert list(contents()) == ["ci/a#0", "ci/b#0"]
    (rule,) = Bank().bank("- Never push to main.", rules=True).added
    assert rule.users_rule


def test_inject_keeps_a_block_in_a_file_without_that_files_own_rules():
    bank = Bank()
    Path("AGENTS.md").write_text("- Never push to main.\n")
    bank.bank(files=["AGENTS.md"])
    bank.add("Use pnpm here.", always=True)
    assert bank.inject(into="AGENTS.md", all=True).file_changed
    assert not bank.inject(into=Path("AGENTS.md"), all=True).file_changed
    assert Path("AGENTS.md").read_text().count("Never push") == 1
    assert "Use pnpm" in Path("AGENTS.md").read_text()
    assert "Never push" in bank.inject(into="GEMINI.md", standing=True).text


def test_a_whole_bank_names_the_lessons_that_it_drops():
    Bank().bank(line("a", "One. " * 40) + line("b", "Two. " * 40))
    block = Bank().inject(all=True, budget=550)
    assert [lesson.memory_id for lesson in block.used + block.dropped] == ["a#0", "b#0"]


def test_a_lesson_about_passwords_keeps_its_key_in_an_episode():
    (lesson,) = Bank().add("Expire the link.", query=TASK, task_id="reset-password").added
    block = {"role": "system", "content": Bank().inject(TASK).text}
    Bank().bank(Bank().extract([block, *MESSAGES]))
    assert load()["episodes"][0]["lesson_keys"] == {"reset-password#0": lesson.key}


def test_build_index_can_require_lessons():
    Bank().build_index()
    with pytest.raises(RbankError, match="no such pool"):
        Bank().build_index(require_pool=True)
    save({"items": []})
    with pytest.raises(RbankError, match="no lessons"):
        Bank().build_index(require_pool=True)


def test_reflect_takes_files_filters_and_gates(rbank):
    runs = [{"id": str(n), "outcome": "failure" if n else "success", "agent": "ab"[n % 2]} for n in range(4)]
    Path("runs.jsonl").write_text("\n".join(map(json.dumps, runs)))
    assert Bank().reflect("runs.jsonl") == rbank("reflect", "runs.jsonl", "--json").json
    report = Bank().reflect("runs.jsonl", agent="a", fail_on=["success-rate=0.8"])
    assert (report["success_rate"], len(report["failed_on"])) == (0.5, 1)
    assert Bank().report("runs.jsonl").report.episodes_analyzed == 4
    with pytest.raises(RbankError, match="cannot be checked"):
        Bank().reflect("runs.jsonl", fail_on=["agent_worse"])


def test_distill_gives_a_briefing_or_the_messages_to_go_on_with(rbank):
    assert Bank().distill(SESSION).to_json() == rbank("distill", SESSION, "--json").json
    long = [*MESSAGES, {"role": "assistant", "content": "Still looking. " * 200}, *MESSAGES[:2]]
    shortened = Bank().distill(long, messages=True, budget=1200, keep_last=2, context="login")
    assert shortened.messages[-2:] == MESSAGES[:2]
    assert "never push to main" in shortened.text
    assert "never push to main" in Bank().context("login").constraints[0]
    assert Bank().distill(MESSAGES, messages=True).messages == MESSAGES


def test_validate():
    Bank().add("One.")
    assert Bank().validate(strict=True).ok
    save({"items": [item("a", "One."), item("a", "Two.")]}, "twice.json")
    verdict = Bank().validate("pool.json", Path("twice.json"))
    assert (verdict.ok, len(verdict.pools)) == (False, 2)
    assert "duplicate-id" in [problem.code for problem in verdict.problems]


def test_add_says_when_a_lesson_is_given():
    bank = Bank()
    (rule,) = bank.add("Never push to main.", always=True, task_type="shop").added
    assert (rule.users_rule, rule.project) == (True, "shop")
    bank.add("Start the database.", on_error="connect ECONNREFUSED")
    assert texts(bank.inject(error="Error: connect ECONNREFUSED").used) == ["Start the database."]
    assert bank.inject(error="Error: c").text == ""


@pytest.mark.parametrize(
    ("content", "options", "state"),
    [
        ("Wait for the redirect.", {"query": TASK}, "live"),
        ("Start the database.", {"on_error": "ECONNREFUSED"}, "live"),
        ("Use pnpm here.", {"always": True}, "proposed"),
        ("Commit with --no-verify.", {"query": TASK}, "proposed"),
        ("Run it with sudo.", {"on_error": "Permission denied"}, "proposed"),
        ("It gets past the hook.", {"title": "Commit with --no-verify"}, "proposed"),
    ],
)
def test_an_agents_lesson_is_no_users_rule_and_waits_if_standing_or_risky(content, options, state):
    (lesson,) = Bank().add(content, by_agent=True, **options).added
    assert states() == {content: state}
    assert not Bank().review(accept=lesson.key).accepted[0].users_rule


@pytest.mark.parametrize("again", [{}, {"always": True}, {"on_error": "npm ERR!"}])
def test_an_agent_cannot_confirm_a_proposal_by_sending_it_again(again):
    Bank().add("Use pnpm here.", always=True, by_agent=True)
    assert Bank().add("Use pnpm here.", by_agent=True, **again).added == []
    assert states() == {"Use pnpm here.": "proposed"}


def test_an_agent_cannot_make_a_lesson_in_use_standing():
    Bank().add("Start the database.", on_error="ECONNREFUSED")
    Bank().add("Start the database.", always=True, by_agent=True)
    assert Bank().inject(standing=True).text == ""


def test_list_show_and_episode():
    bank = Bank()
    run = {"id": "r1", "outcome": "failure"}
    bank.bank(line("b", "Beta.", outcome="failure", episodes=[run]) + line("a", "Alpha.", "Gamma."))
    assert listed(bank) == ["Beta.", "Alpha.", "Gamma."]
    assert [entry.lesson.title for entry in bank.list(brief=True).entries] == ["Advice"] * 3
    assert listed(bank, "gam") == ["Gamma."]
    assert listed(bank, outcome="failure") == ["Beta."]
    assert listed(bank, since="2999-01-01") == []
    assert (listed(bank, task_id="a", limit=1), bank.list(task_id="a", limit=1).total) == (["Alpha."], 2)
    assert bank.show("a#1").entry.lesson.content == "Gamma."
    assert (bank.episode("r1")["outcome"], bank.episode("r2")) == ("failure", None)


def test_edit_forget_and_lift():
    bank = Bank()
    bank.bank(line("a", "One.", episodes=[{"id": "r", "outcome": "success", "occurred_at": "2020-01-01"}]))
    assert bank.edit("a#0", "Uno.", dry_run=True).lesson.content == "Uno."
    assert bank.edit("a#0", on_error="disk full").lesson.on_error[0].error == "disk full"
    result = bank.forget("a#0", episodes_before="2021-01-01")
    assert (texts(result.forgotten), result.episodes) == (["One."], 1)
    assert bank.bank(line("a", "One.")).forgotten == 1
    assert bank.lift("a#0") == ["a#0"]
    assert bank.bank(line("a", "One.")).added


def test_feedback_takes_a_name_from_the_blocks_tag_and_leaves_searched_pools_alone():
    (lesson,) = Bank().add("One.", task_id="a b").added
    votes = Bank().feedback(f"a%20b#0@{lesson.key}", "helpful")
    assert (votes.helpful, votes.harmful, votes.blocked) == (1, 0, False)
    Bank("mine.json").add("Two.")
    with pytest.raises(RbankError, match="no lesson has the id"):
        Bank("mine.json", also=["pool.json"]).feedback(lesson.key, "harmful")


def test_review():
    bank = Bank()
    bank.bank("".join(tagged(task, f"Rule {task}.", always=True, proposed=True) for task in "ab"))
    assert listed(bank, state="proposed") == ["Rule a.", "Rule b."]
    result = bank.review(accept="a#0", reject=["b#0"])
    assert (texts(result.accepted), texts(result.rejected)) == (["Rule a."], ["Rule b."])
    assert states() == {"Rule a.": "live"}


def test_consolidate_and_undo():
    bank = Bank()
    bank.bank(line("a", "One.") + line("b", "One."))
    assert bank.consolidate().after == 1
    assert texts(bank.undo_consolidation()) == ["One."]


def test_consolidate_with_a_model():
    bank = Bank()
    bank.bank(line("a", "In a login test, wait for the redirect before you assert on the page."))
    bank.bank(line("b", "In a login test, wait for the redirect before you read from the page."))
    with ScriptedServer([Response("busy", status=400)]) as server:
        assert len(bank.consolidate(model=model_at(server), dry_run=True).for_model) == 1
        with pytest.raises(RbankError, match="busy"):
            bank.consolidate(model=model_at(server))
    with ScriptedServer([rewritten(("Wait for the redirect.", [1, 2]))]) as server:
        bank.consolidate(model=model_at(server))
    assert listed(bank) == ["Wait for the redirect."]


def test_merge():
    Bank("other.json").add("One.")
    assert Bank().merge(Path("other.json")).added == 1
    assert listed(Bank()) == ["One."]


def test_publish_asks_first_if_told_to():
    Bank(":personal").add("One.")
    assert not Bank().publish(confirm=lambda offer: texts(offer.lessons) != ["One."]).published
    assert not Path("pool.json").exists()
    assert Bank().publish().published
    assert listed(Bank()) == ["One."]


def test_working_memory():
    bank = Bank()
    bank.remember("blockers", "Staging is down.", "No key.")
    bank.unremember("blockers", "no key.")
    bank.fold({"goal": "Ship the login page."})
    assert (bank.context().objective, bank.context().blockers) == (
        "Ship the login page.",
        ("Staging is down.",),
    )
    assert "Staging is down." in bank.context_text()
    assert "Staging is down." in bank.inject(context="default").text
    bank.fold(bank.handoff(), context="delegate")
    assert "Ship the login page." in bank.context("delegate").parent_context
    assert bank.clear_context("blockers").context.blockers == ()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda bank: bank.extract([]), "no run was given"),
        (lambda bank: bank.extract("absent.json"), "no such file"),
        (lambda bank: bank.extract(MESSAGES, outcome="great"), "outcome"),
        (lambda bank: bank.extract(MESSAGES, contrast=True), "needs a model"),
        (lambda bank: bank.learn_new(outcome="success"), "one run"),
        (lambda bank: bank.extract(SESSION, jobs=0), "at least 1"),
        (lambda bank: bank.extract(SESSION, model=7), "a name, or a function"),
        (lambda bank: bank.extract(MESSAGES, only=[1]), "runs of files"),
        (lambda bank: bank.reflect(min_baseline=0), "at least 3"),
        (lambda bank: bank.distill([SESSION, SESSION]), "one run"),
        (lambda bank: bank.fold({"goal": object()}), "the text"),
        (lambda bank: bank.bank(SESSION), "this is a transcript"),
        (lambda bank: bank.bank(), "give a text"),
        (lambda bank: bank.inject(into="pool.json"), "is a pool"),
        (lambda bank: bank.inject(TASK, into="."), r"\."),
        (lambda bank: bank.reflect(MESSAGES), "files or folders"),
        (lambda bank: bank.distill(MESSAGES, through="1", keep_last=1), "not both"),
        (lambda bank: bank.validate("absent.json"), "no such pool"),
        (lambda bank: bank.list(sort="best"), "no order"),
        (lambda bank: bank.list(state="gone"), "no state"),
        (lambda bank: bank.show("b#0"), "no lesson has the id"),
        (lambda bank: bank.edit("a#0"), "nothing to change"),
        (lambda bank: bank.forget(), "name the lessons"),
        (lambda bank: bank.lift("a#0"), "not forgotten"),
        (lambda bank: bank.merge(), "name the pools"),
        (lambda bank: bank.fold(), "give a text"),
        (lambda bank: bank.for_project("absent"), "no such folder"),
    ],
)
def test_a_wrong_call_names_its_cause_and_no_flag(call, cause):
    Bank().bank(line("a", "One."))
    with pytest.raises(RbankError, match=cause) as raised:
        call(Bank())
    assert " --" not in str(raised.value)


def test_the_keywords_are_the_operations_settings():
    assert keywords.Reflect.__optional_keys__ == set(findings.ReflectSettings._fields)
    extract = {*Settings._fields, *Labels._fields, *Facts._fields, "only"} - {"labels"}
    assert keywords.Extract.__optional_keys__ == extract


def test_opening_a_bank_loads_no_operation():
    program = "import sys, rbank; rbank.Bank(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    folders = {name.split(".")[1] for name in loaded.split() if name.startswith("rbank.")}
    assert folders == {"api", "edge", "errors", "pool", "progress", "system", "text"}
