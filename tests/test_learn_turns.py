"""A long session is read from its bookmark, and teaches the same as when it is read whole."""

import os
import time
from pathlib import Path

import pytest

from rbank import Bank
from rbank.extract.settings import DEFAULTS
from rbank.hosts.hosts import END, TURN_END
from rbank.learn import bookmark, job, reading
from rbank.learn.record import version_of
from rbank.system.folders import cache_folder
from rbank.system.projects import current_project
from tests.growing_sessions import Claude, Codex, Gemini
from tests.hook_events import append, send
from tests.pools import load

RULE = "From now on, never edit the files in vendor/."
MISSING = ("pytest", "bash: pytest: command not found", 127)
CURE = ("uv run pytest", "3 passed in 0.02s")
NOTE = "Noted for next time: run the tests with `uv run pytest`."
TOKEN = "ghp_" + "a1B2c3D4e5" * 4
# Enough turns to put what came before them outside the excerpt.
FAR = 50


@pytest.fixture(autouse=True)
def every_session_is_long(monkeypatch):
    monkeypatch.setattr(job, "LONG_SESSION_BYTES", 0)
    monkeypatch.setattr(bookmark, "FIRST_TRY", 500)
    monkeypatch.setattr(bookmark, "LARGEST_SHARE", 1)
    monkeypatch.setattr(bookmark, "CONTEXT", 6)


@pytest.fixture(params=[Claude, Codex, Gemini])
def session(request):
    return begun(request.param())


def begun(session):
    session.user("Fix the cart's total.").agent("Fixed.").work(FAR)
    assert read(session).is_whole
    return session


def read(session, settings=DEFAULTS, **fields):
    """Learn its new lines, and check the result against a whole reading."""
    path = str(getattr(session, "path", session))
    open_job = job.Job(path, version_of(path), **fields)
    (found,) = reading.read_offline([open_job], settings, 1)
    (whole,) = reading.read_offline([open_job._replace(ended=True)], settings, 1)
    assert (found.results, found.messages) == (whole.results, whole.messages)
    return found


def resumed(session, **fields):
    found = read(session, **fields)
    assert not found.is_whole
    return found


def taught(found):
    """Each lesson, with the request that it is filed under."""
    experiences = found.results[-1].experiences
    return {lesson.content: each.query for each in experiences for lesson in each.lessons}


def episode(found):
    return found.results[-1].experiences[0].episodes[0]


def test_the_episode_counts_the_whole_session(session):
    session.user("Now build it.").run("make", "make: *** [all] Error 2", 2).work(FAR)
    resumed(session)
    counted = episode(resumed(session.work()))
    assert (len(counted["actions"]), len(counted["errors"])) == (2 * FAR + 2, 1)
    assert counted["tokens_used"] > 100 * 2 * FAR and counted["context_chars"] == len("Fix the cart's total.")


def test_a_failure_is_cured_in_the_next_turn(session):
    assert not taught(resumed(session.user("Now run the tests.").run(*MISSING).agent("It is missing.")))
    ((lesson, request),) = taught(resumed(session.user("Try again.").run(*CURE).agent("Passed."))).items()
    assert "`uv run pytest`" in lesson
    resumed(session.work(FAR))
    assert taught(resumed(session.work())) == {lesson: request}


def test_an_old_failure_is_cured_when_it_comes_again(session):
    session.user("Now run the tests.")
    for _ in range(5):
        assert not taught(resumed(session.run(*MISSING).agent("It is missing.").work(FAR)))
    found = resumed(session.user("Now check it.").run(*MISSING).run(*CURE).agent("Passed."))
    assert list(taught(found).values()) == ["Now run the tests."]
    assert episode(found)["obstacles"][0]["steps"] == 6


def test_earlier_edits_scripts_and_commands_still_count(session):
    session.user("Now try it out.").run("cat > try.py <<EOF\nprint(1)\nEOF", "")
    session.run("sed -i s/a/b/ src/cart.py", "").run("make lint", "make: *** [lint] Error 2", 2)
    resumed(session.work(FAR))
    session.user("Now test it.").run("python try.py", "1").run("make lint", "Clean.").run(
        "make docs", "Built."
    )
    session.run("pytest", "FAILED tests/test_tax.py::test_rate - KeyError: 'vat'\n1 failed", 1)
    counted = episode(resumed(session.agent("One fails.")))
    assert "make docs" in counted["commands"] and not {"make lint", "python try.py"} & set(
        counted["commands"]
    )
    assert counted["obstacles"][-1]["remedies"][0]["keys"] == ["known"]


def test_rules_are_kept_and_taken_back_across_turns(session):
    resumed(session.user(f"{RULE} Always use npm in this project.").agent("I will.").work(FAR))
    found = resumed(session.user("No, always use pnpm, not npm, in this project.").agent("I will."))
    assert [("vendor/" in each, "pnpm" in each) for each in taught(found)] == [(True, False), (False, True)]


def test_no_bookmark_keeps_a_rule_that_was_forgotten():
    def holders():
        return [path for path in cache_folder("bookmarks").iterdir() if "vendor/" in path.read_text()]

    resumed(begun(Claude()).user(RULE).agent("I will not.").work(FAR))
    assert holders()
    bank = Bank("pool.json")
    bank.add(RULE, always=True)
    bank.forget(load()["items"][0]["memory_id"])
    assert not holders()


def test_a_refusal_is_understood_by_a_call_that_was_read_before():
    session = begun(Claude())
    call = session.user("Now add a library.").call("pip install rich")
    resumed(session)
    refusal = (
        "The user doesn't want to proceed with this tool use. The tool use was rejected."
        " To tell you how to proceed, the user said:\nalways use uv"
    )
    assert "uv" in "".join(taught(resumed(session.answer(call, refusal, 1))))


def test_a_file_may_be_read_at_any_byte(session):
    before = os.path.getsize(session.path)
    session.user(f"Now run the tests. {RULE}").run(*MISSING).run(*CURE).agent("Passed.")
    data = Path(session.path).read_bytes()
    for end in [*range(before, len(data), 97), len(data)]:
        Path(session.path).write_bytes(data[:end])
        found = resumed(session)
    assert len(taught(found)) == 2


def test_a_compaction_loses_nothing(session):
    resumed(session.user(RULE).agent("I will not.").work(FAR))
    # Gemini CLI's names every earlier turn.
    assert read(session.compact().work(FAR)).is_whole == isinstance(session, Gemini)
    assert len(taught(resumed(session.work()))) == 1


@pytest.mark.parametrize("turns", [1, FAR])
def test_a_rewind_has_it_read_whole_once(session, turns):
    place = session.here()
    assert taught(resumed(session.user(RULE).run(*MISSING).agent("I will not.").work(turns)))
    found = read(session.rewind(place).work())
    assert found.is_whole and not taught(found)
    read(session.work(FAR))
    assert len(episode(resumed(session.work()))["errors"]) == 1


def test_a_command_that_ends_many_turns_later_is_followed():
    session = begun(Codex())
    resumed(session.user("Now build it.").run("make", "", None).work(FAR))
    poll = session.call({"session_id": 7}, "write_stdin")
    found = read(session.answer(poll, "make: *** No rule to make target 'all'.  Stop.", 2))
    assert found.is_whole and "No rule" in episode(found)["errors"][0]["message"]


def test_a_new_note_is_checked_against_the_whole_session(session):
    resumed(session.user("Now run the tests.").run(*MISSING).run(*CURE).work(FAR))
    late = read(session, last_reply=NOTE)
    saved = read(session.agent(NOTE), last_reply=NOTE)
    assert late.is_whole and saved.is_whole
    assert taught(late) == taught(saved) == taught(resumed(session.work())) and len(taught(saved)) == 2


def test_a_request_takes_the_place_of_the_slash_command_that_opened_the_session():
    session = Claude().user("<command-name>/build</command-name>")
    for _ in range(FAR):
        session.run("ls", "src\n" * 20)
    read(session.agent("Built."))
    assert episode(resumed(session.run("ls", "src")))["context_chars"] == len("/build")
    assert read(session.user("Fix the cart's total.").work(FAR)).is_whole
    assert episode(resumed(session.work()))["context_chars"] == len("Fix the cart's total.")


def test_what_the_agent_was_given_is_kept(session):
    resumed(session.user("<rbank-memory used=m1@k1>\nUse just.\n</rbank-memory>").work(FAR))
    found = resumed(session.work(), given="<rbank-memory used=m2@k2>")
    assert episode(found)["lesson_keys"] == {"m2": "k2", "m1": "k1"}


def shorten(path):
    Path(path).write_bytes(Path(path).read_bytes()[:-3000])


def rewrite(path):
    Path(path).write_bytes(Path(path).read_bytes().replace(b"module 2", b"part 2"))


def damage_a_line(path):
    Path(path).write_bytes(Path(path).read_bytes() + b"oops\n")
    append(path, {})


def damage_the_bookmark(_):
    (path,) = cache_folder("bookmarks").iterdir()
    path.write_bytes(path.read_bytes()[:100])


@pytest.mark.parametrize("change", [shorten, rewrite, damage_a_line, damage_the_bookmark])
def test_anything_odd_has_it_read_whole(session, change):
    change(session.path)
    assert read(session).is_whole


def test_other_settings_or_another_installation_have_it_read_whole(session, monkeypatch):
    settings = DEFAULTS._replace(task_type="shop", agent="ours")
    assert read(session.work(), settings).is_whole and not read(session.work(), settings).is_whole
    monkeypatch.setattr(bookmark, "__file__", __file__)
    assert read(session.work(), settings).is_whole


def test_a_cache_that_cannot_be_written_only_costs_time(session, monkeypatch):
    monkeypatch.setenv("RBANK_CACHE_DIR", f"{session.path}/cache")
    assert read(session.work()).is_whole and read(session.work()).is_whole


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini])
def test_the_bookmark_holds_no_secret(kind):
    session = kind().user(f"Publish it with {TOKEN}. Always log in with {TOKEN} in this project.")
    session.run(f"cat > {TOKEN}.sh <<EOF\nsed -i s/a/b/ x\nEOF", "")
    session.user(f"Now deploy with {TOKEN}.").run(f"deploy --as {TOKEN}", f"Error: {TOKEN} has expired", 1)
    session.run(f"npx deploy --as {TOKEN}", "Deployed.").agent(f"Noted for next time: deploy with {TOKEN}.")
    read(session.user(f"<rbank-memory used={TOKEN}@k1>\nUse just.\n</rbank-memory>").work(FAR))
    resumed(session.work())
    (path,) = cache_folder("bookmarks").iterdir()
    assert "has expired" in path.read_text() and TOKEN[4:14] not in path.read_text()


@pytest.fixture
def whole_readings(monkeypatch):
    paths = []
    sources = reading.Sources

    def noted(names, *arguments, **options):
        paths.extend(map(os.path.basename, names))
        return sources(names, *arguments, **options)

    monkeypatch.setattr(reading, "Sources", noted)
    return paths


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini])
def test_the_hook_reads_a_session_whole_at_its_first_turn_and_at_its_end(rbank, whole_readings, kind):
    rbank("setup", kind.host)
    session = kind().work(FAR)
    send(kind.host, TURN_END)
    session.user(RULE).agent("I will not.")
    send(kind.host, TURN_END)
    learned = load(current_project().personal_pool)
    assert len(learned["items"]) == 1 and whole_readings == ["s1.jsonl"]
    for _ in range(2):
        send(kind.host, END)
    assert load(current_project().personal_pool) == learned and whole_readings == ["s1.jsonl"] * 2


def test_a_subagent_has_a_bookmark_of_its_own(rbank, whole_readings):
    rbank("setup", "claude-code")
    Claude().work()
    subagent = Claude("s1/subagents/agent-a1.jsonl").work(FAR)
    send("claude-code", TURN_END)
    subagent.run(*MISSING).run(*CURE)
    send("claude-code", TURN_END)
    assert len(load(current_project().personal_pool)["items"]) == 1
    assert whole_readings == ["agent-a1.jsonl", "s1.jsonl"]


def test_learn_reads_a_silent_session_whole_once_more(rbank, whole_readings, monkeypatch):
    session = Claude().work(FAR)
    for _ in range(3):
        rbank("learn", session.work().path)
    assert len(whole_readings) == 1
    tomorrow = time.time() + 2 * job.IDLE_SECONDS
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    for _ in range(2):
        rbank("learn", session.path)
    assert len(whole_readings) == 2


def test_a_bookmark_fills_a_pool_that_was_deleted(rbank, whole_readings):
    session = Claude().user(RULE).work(FAR)
    rbank("learn", session.path)
    os.remove("pool.json")
    rbank("learn", session.path)
    pool = load("pool.json")
    assert (len(pool["items"]), len(pool["episodes"][0]["actions"]), len(whole_readings)) == (1, FAR, 1)


def test_real_sessions_teach_the_same_in_pieces(corpus):
    hosts = ("claude-code", "codex", "gemini-cli")
    readings = []
    for source in sorted(path for host in hosts for path in corpus.glob(f"transcripts/{host}/*.jsonl")):
        data = source.read_bytes()
        for tenth in range(3, 11):
            Path(source.name).write_bytes(data[: len(data) * tenth // 10])
            readings.append(read(source.name))
    assert sum(not each.is_whole for each in readings) > len(readings) / 3
