"""`rbank bank AGENTS.md`: a person's own rules, one standing lesson each."""

import shlex
import shutil
from pathlib import Path

import pytest

from tests.pools import contents, line, load

PLAYBOOK = """\
schema_version: 2
bullets:
  - id: b-1
    content: Open one connection for each
      request
  - {id: b-2, content: Share a connection, deprecated: true}
  - {id: b-3, content: Retry for ever, state: retired}
  - {id: b-4, content: Sleep in tests, type: anti-pattern}
  - {id: b-5, content: Wrap errors, scope: language, scopeKey: go}
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def imported(rbank, *arguments):
    result = rbank("bank", *arguments)
    assert result.code == 0, result.err
    return list(contents().values())


def test_a_rule_is_a_standing_lesson_of_the_users(rbank):
    write("AGENTS.md", "# AGENTS.md\n\n- Never push to main.\n- Use pnpm.\n")
    assert imported(rbank, "AGENTS.md") == ["Never push to main.", "Use pnpm."]
    wanted = {"always": True, "users_rule": True, "found": "imported", "rules_file": "AGENTS.md"}
    assert all(wanted.items() <= item["tags"].items() for item in load()["items"])
    assert rbank("bank", "AGENTS.md", "--json").json["added"] == 0
    assert rbank("validate", "--strict").code == 0


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("# Don'ts\n- Push to main on Fridays", ["Don'ts: Push to main on Fridays"]),
        ("# Python rules\n- Use ruff.", ["Python rules: Use ruff."]),
        (
            "## API\n### Tests\n- Use a fake clock.\n## Git\nAlways rebase.",
            ["API > Tests: Use a fake clock.", "Git: Always rebase."],
        ),
        (
            "Never:\n- edit the lock file by hand\n- skip a test that fails",
            ["Never: edit the lock file by hand", "Never: skip a test that fails"],
        ),
        ("- Run the checks:\n  - lint\n  - types\n- Ask.", ["Run the checks:\n  - lint\n  - types", "Ask."]),
        ("Build with:\n\n```sh\n# all\n- make\n```", ["Build with:\n\n```sh\n# all\n- make\n```"]),
        ("## Build\n```\nmake\n```", ["Build:\n```\nmake\n```"]),
        ("## Release\n1. Tag the commit.\n2. Push it.", ["Release:\n  1. Tag the commit.\n  2. Push it."]),
        ("## Rules\n1. Use tabs.\n2. Use pnpm.", ["Rules: Use tabs.", "Rules: Use pnpm."]),
        ("Order imports so:\n- standard\n- local", ["Order imports so:\n  - standard\n  - local"]),
        ("Use UTC.\n\n**Why:** clocks differ.", ["Use UTC.\n\n**Why:** clocks differ."]),
        ("Use tabs\nNever log a token", ["Use tabs", "Never log a token"]),
        ("Use tabs, as\nWindows tools do.", ["Use tabs, as\nWindows tools do."]),
        ("## Never force a push\n## Design notes", ["Never force a push"]),
        ("@docs/more.md\n\n<!-- Use npm. -->\n\n- [Git](#git)\n\n---\nUse pnpm.", ["Use pnpm."]),
        ("# Shop\n## Git\nAlways rebase.", ["Git: Always rebase."]),
        ("Use UTC.\n\nThis holds for logs too.", ["Use UTC.\n\nThis holds for logs too."]),
        ("[![CI](a)](b) ![x](c)\n\n[A](a) must match [B](b)", ["[A](a) must match [B](b)"]),
        ("• Use UTC.\n-\xa0Use tabs.", ["Use UTC.", "Use tabs."]),
        ("Run `make\xa0test`.", ["Run `make test`."]),
        ("- 不要删除缓存\n- 先运行测试", ["不要删除缓存", "先运行测试"]),
    ],
)
def test_a_rule_keeps_what_it_needs_to_stand_alone(rbank, text, rules):
    assert imported(rbank, write("CLAUDE.md", text)) == rules


def test_rbanks_own_section_is_skipped(rbank):
    rbank("bank", "--pool", "other.json", stdin=line("t", "Pin it."))
    write("AGENTS.md", "- Use pnpm.\n")
    rbank("inject", "--all", "--into", "AGENTS.md", "--pool", "other.json")
    assert imported(rbank, "AGENTS.md") == ["Use pnpm."]


@pytest.mark.parametrize(
    ("front", "rule"),
    [
        ("globs: *.ts,*.tsx\nalwaysApply: false", "For files matching *.ts,*.tsx: Use zod."),
        ('paths:\n  - "api/**"\n  - "web/**"', "For files matching api/**, web/**: Use zod."),
        ("description: When parsing input\nglobs:\nalwaysApply: false", "When parsing input: Use zod."),
        ("description: Style\nglobs: *.ts\nalwaysApply: true", "Use zod."),
    ],
)
def test_a_rule_for_some_work_only_says_so(rbank, front, rule):
    write(".cursor/rules/input.mdc", f"---\n{front}\n---\n- Use zod.\n")
    assert imported(rbank, ".cursor/rules") == [rule]


@pytest.mark.parametrize("name", ["memory/MEMORY.md", "memory"])
def test_a_memory_index_brings_its_notes(rbank, name):
    note = "Use a real database.\n\n**Why:** a mock hid a fault."
    write("memory/tests.md", f"---\nname: Tests\ntype: feedback\n---\n\n{note}\n")
    write("private.md", "Not a memory.")
    write("memory/MEMORY.md", "# Memory\n- [Tests](tests.md) — no mocks\n- [Far](../private.md)\n- Use UTC.")
    assert imported(rbank, name) == ["Use UTC.", note]


def test_a_cass_memory_playbook(rbank):
    assert imported(rbank, write("playbook.yaml", PLAYBOOK)) == [
        "Open one connection for each request",
        "Anti-pattern: Sleep in tests",
        "In go: Wrap errors",
    ]
    assert "playbook.yaml: line 11" in rbank("bank", write("playbook.yaml", PLAYBOOK + "  - [\n")).err


@pytest.mark.parametrize("name", [".cursorrules", "team.md"])
def test_rules_are_known_by_name_or_by_what_they_say(rbank, name):
    assert imported(rbank, write(name, "- Never edit dist.")) == ["Never edit dist."]


@pytest.mark.parametrize(
    "text",
    [
        "I fixed the parser.\n\n- You should run the tests.",
        "## Summary\n\n- The total is now always rounded.",
        "- The total is rounded once.\n- All tests pass.",
        "<think>Hm.</think>\n- Always round once.",
        "## Title Always round once\n## Description",
    ],
)
def test_a_failed_reply_is_not_taken_for_rules(rbank, text):
    assert rbank("bank", write("answer.md", text)).code == 1
    assert not Path("pool.json").exists()


def test_a_walk_takes_only_the_folders_own_rules(rbank):
    write("shop/AGENTS.md", "- Use pnpm.")
    write("shop/README.md", "- Always star the project.")
    write("shop/plan.md", "- Use the new queue.")
    write("shop/vendor/lib/AGENTS.md", "- Use npm.")
    assert imported(rbank, "shop") == ["Use pnpm."]


def test_any_text_is_rules_if_the_user_says_so(rbank):
    assert "--rules" in rbank("bank", stdin="- Tabs, please.").err
    assert rbank("bank", "--rules", stdin="- Tabs, please.").code == 0
    assert list(contents().values()) == ["Tabs, please."]


def test_a_secret_in_a_rule_is_masked(rbank):
    imported(rbank, write("AGENTS.md", f"- Log in with ghp_{'q7zt' * 9}"))
    assert "q7zt" not in Path("pool.json").read_text()


def test_a_page_swept_in_with_other_files_is_not_taken_for_rules(rbank):
    names = write("lessons.md", "- I need short answers."), write("sources.md", "Never edited.")
    assert rbank("bank", *names).code == 1
    assert list(contents().values()) == ["I need short answers."]


def test_among_other_rules_each_stays_one_item(rbank):
    text = "Never:\n- push to main at night\n\n## CI\n- Run the checks:\n  - lint\n  - types"
    imported(rbank, write("AGENTS.md", text))
    given = rbank("inject", "--standing", "anything").out.splitlines()
    assert sorted(each for each in given if each.startswith("- ")) == [
        "- CI: Run the checks:",
        "- Never: push to main at night",
    ]


def given(rbank, *arguments):
    lessons = rbank("inject", "--standing", "--json", *arguments).json["lessons"]
    return sorted(lesson["content"] for lesson in lessons)


TABS, SPACES, DIST = "Use tabs in Makefiles.", "Use spaces in Makefiles.", "Never edit dist."


def import_rules(rbank, name, *rules, pool="pool.json"):
    result = rbank("bank", write(name, "".join(f"- {rule}\n" for rule in rules)), "--pool", pool)
    assert result.code == 0, result.err
    return result.err


def test_a_rule_goes_out_of_use_with_its_line_and_comes_back_with_it(rbank):
    import_rules(rbank, "AGENTS.md", TABS, DIST)
    before = Path("pool.json").read_text()
    assert import_rules(rbank, "AGENTS.md", TABS, DIST) == ""
    assert Path("pool.json").read_text() == before

    assert "Took 1 rule out of use" in import_rules(rbank, "AGENTS.md", SPACES, DIST)
    assert given(rbank) == [DIST, SPACES]
    assert TABS in Path("pool.json").read_text()
    import_rules(rbank, "AGENTS.md", TABS)
    assert given(rbank) == [TABS]
    import_rules(rbank, "AGENTS.md")
    assert given(rbank) == []
    assert rbank("validate", "--strict").code == 0


def test_the_command_in_the_message_keeps_a_rule_for_good(rbank):
    import_rules(rbank, "AGENTS.md", TABS, DIST)
    command = import_rules(rbank, "AGENTS.md", DIST).partition(": rbank ")[2]
    assert rbank(*shlex.split(command)).code == 0
    import_rules(rbank, "AGENTS.md", DIST)
    assert given(rbank) == [DIST, TABS]


def test_a_rule_stays_while_any_file_has_it(rbank):
    import_rules(rbank, "AGENTS.md", TABS, DIST)
    import_rules(rbank, "web/AGENTS.md", TABS)
    import_rules(rbank, "AGENTS.md", DIST)
    assert given(rbank) == [DIST, TABS]
    import_rules(rbank, "web/AGENTS.md", SPACES)
    assert given(rbank) == [DIST, SPACES]


def test_a_rule_that_was_typed_too_outlasts_its_file(rbank):
    import_rules(rbank, "AGENTS.md", TABS, DIST)
    rbank("add", "--always", TABS)
    import_rules(rbank, "AGENTS.md", DIST)
    assert given(rbank) == [DIST, TABS]


def test_a_file_is_the_same_in_a_clone_but_not_in_another_pool(rbank):
    import_rules(rbank, "shop/AGENTS.md", TABS, DIST, pool="shop/pool.json")
    rbank("bank", "shop/pool.json")
    import_rules(rbank, "AGENTS.md", SPACES)
    assert given(rbank) == [DIST, SPACES, TABS]

    shutil.copytree("shop", "clone")
    import_rules(rbank, "clone/AGENTS.md", DIST, pool="clone/pool.json")
    assert given(rbank, "--pool", "clone/pool.json") == [DIST]
