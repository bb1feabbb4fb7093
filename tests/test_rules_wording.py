"""How a user's sentence is graded and worded, and when two rules are about one subject."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbank.text.rules.find import find_rules
from rbank.text.rules.gist import gist_of, repeats, supersedes
from rbank.text.rules.grade import Grade


def graded(text, **scene):
    return [(rule.grade, rule.instruction) for rule in find_rules(text, **scene) if rule.instruction]


@pytest.mark.parametrize(
    ("text", "instruction"),
    [
        ("no, use pnpm, not npm", "Use pnpm, not npm."),
        ("No,\xa0use\xa0pnpm,\u202fnot\xa0npm.", "Use pnpm, not npm."),
        ("No. Use pnpm here.", "Use pnpm here."),
        ("Use pnpm instead of npm", "Use pnpm instead of npm."),
        ("Instead of npm, use pnpm", "Instead of npm, use pnpm."),
        ("Don't use npm, use pnpm.", "Don't use npm, use pnpm."),
        ("We no longer use yarn, use pnpm", "We no longer use yarn, use pnpm."),
        ("after every change run the type checker", "After every change run the type checker."),
        ("Don't touch the migrations folder, ever.", "Don't touch the migrations folder, ever."),
        ("Some house rules:\n- never commit to main", "Never commit to main."),
        ("I told you to use pnpm", "Use pnpm."),
        ("Actually, we use pnpm here", "We use pnpm here."),
        ("Don't use npm in this repo. Use pnpm.", "Don't use npm in this repo. Use pnpm."),
        ("No, don't use npm. We use pnpm.", "Don't use npm. We use pnpm."),
        ("no, run the tests with `make test`, not pytest", "Run the tests with `make test`, not pytest."),
        ("Please always run the linter before you commit", "Always run the linter before you commit."),
        ("Stop! Never edit the generated files", "Never edit the generated files."),
        ("**Never** edit src/gen/api.ts; it is generated.", "Never edit src/gen/api.ts; it is generated."),
        ("no, dates must be in UTC", "Dates must be in UTC."),
        ("No, tests go in tests/unit, not in src.", "Tests go in tests/unit, not in src."),
        ("Wrong branch - we deploy from release, not main", "We deploy from release, not main."),
        ("From now on, write commit messages in English.", "Write commit messages in English."),
        ("Next time ask me before adding a dependency", "Ask me before adding a dependency."),
        ("Fix the login, and always lint before committing.", "Always lint before committing."),
        ("Always use pnpm, and now fix the login page.", "Always use pnpm."),
        ("When you add a dependency, always pin it.", "When you add a dependency, always pin it."),
        ("Whenever you touch the API, update api.yaml.", "Whenever you touch the API, update api.yaml."),
        ("Don't deploy without asking me", "Don't deploy without asking me."),
        ("Add to CLAUDE.md that we never use default exports", "We never use default exports."),
        ("Can you always run the tests before pushing?", "Always run the tests before pushing."),
        ("Stop using emojis in commit messages", "Stop using emojis in commit messages."),
        ("不对，这个项目要用 pnpm", "这个项目要用 pnpm"),
        ("今後は必ず pnpm を使ってください。", "今後は必ず pnpm を使ってください。"),
        ("아니요, npm 말고 항상 pnpm을 사용하세요.", "npm 말고 항상 pnpm을 사용하세요."),
        ("Nein, verwende immer pnpm.", "verwende immer pnpm."),
        ("No, usa pnpm en lugar de npm.", "usa pnpm en lugar de npm."),
    ],
)
def test_plainly_lasting(text, instruction):
    assert graded(text) == [(Grade.LASTING, instruction)]


@pytest.mark.parametrize(
    "text",
    [
        "we should be keeping money in integer cents everywhere",
        "You forgot to update the changelog",
        "I prefer tabs over spaces",
        "please don't squash commits, it hides the history",
        "don't add comments that just repeat the code",
        "doesn't your CLAUDE.md tell you to write changesets for new features?",
        "Why do I have to tell you not to copy code?",
        "you can check everything with `make verify`",
        "Don't use print, use the logger.",
        "Every change needs a changelog entry.",
        "Remember: migrations are append-only.",
        "That's wrong, the lockfile belongs in web/, not the root",
        "Run the linter before committing.",
        "Always return a list.",
        "Never push until I have looked.",
        "Fix the parser and never touch the tests.",
        "use text-dim instead of text-dark",
        "use a map instead of a list",
        "npm ではなく pnpm を使ってください",
        "Here is what their guide has:\nAlways use npm.",
        "Constraints:\n- Never touch the schema",
        "Build the importer. " * 70 + "Never touch the schema.",
    ],
)
def test_perhaps_lasting(text):
    assert [grade for grade, _ in graded(text)] == [Grade.PERHAPS_LASTING]


@pytest.mark.parametrize(
    "text",
    [
        # No rule at all.
        *(
            "no",
            "no, thanks",
            "never mind",
            "stop",
            "No, that should be fine",
            "No, I need to change my flight",
        ),
        *("Never seen that error before", "It always fails on CI", "we always get a timeout"),
        *("no, we run out of memory", "In the future we might add dark mode", "Always-on mode is broken"),
        "Whenever the user clicks save, update the title",
        # A question.
        *(
            "Why did you use npm instead of pnpm?",
            "when do we use the fallback port",
            "Do we always use pnpm",
        ),
        *("这里要不要加一个日志？", "以后要不要用 pnpm"),
        # A moment.
        *("Don't commit yet", "don't commit", "don't change anything", "Use yarn, not npm, just this once"),
        *("Never touch the tests in this PR.", "For this task, never edit the schema."),
        *("Use yarn, not npm. Just for today.", "Use yarn, not npm, it's only for this run"),
        *("For now:\n- never push to main", "这次不要用 npm"),
        # Something that only the conversation names.
        *("don't do that", "no, the other file", "no, I meant the header, not the footer"),
        "Add a footer. Do not change the header.",
        "Write the release notes for 2.4",
        "Avatars should be round",
        # Someone else's words.
        *("The README says: always use npm.", "> Always use tabs.", "```\nNever edit this file\n```"),
        'The banner reads "Never share your password" and hangs.',
        "You are a code reviewer. Never modify source files.",
        "See this:\n\n## Guide\n\nAlways use npm. " + "It is a guide. " * 90,
    ],
)
def test_not_lasting(text):
    assert graded(text) == []


def test_the_scene_counts():
    assert graded("Use Redis instead of memcached", opening=True)[0][0] is Grade.PERHAPS_LASTING
    assert graded("Add a footer. Always run the linter first.", opening=True)[0][0] is Grade.LASTING
    assert graded("use uv", stopped=True) == [(Grade.LASTING, "Use uv.")]
    assert graded("use uv") == []


def test_a_lasting_rule_binds_the_session_too():
    text = "Keep the diff small. We work on branches here."
    assert [rule.sentence for rule in find_rules(text)] == [
        "Keep the diff small.",
        "We work on branches here.",
    ]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Don't amend commits.", "Please never amend a commit, it breaks the hooks."),
        ("I prefer tabs over spaces.", "Use tabs, not spaces."),
        ("We use pnpm here.", "Use pnpm instead of npm."),
        ("Run the linter before committing.", "Always run the linter before you commit."),
        ("We should be keeping money in integer cents everywhere.", "Keep money in integer cents."),
    ],
)
def test_the_same_rule_again(older, newer):
    assert repeats(gist_of(older), gist_of(newer))
    assert supersedes(gist_of(newer), gist_of(older))


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Use yarn, not npm.", "Use pnpm, not yarn."),
        ("Use yarn, not npm.", "Use pnpm, not npm."),
        ("Use yarn, not npm.", "Use npm."),
        ("Always use yarn.", "Don't use yarn in this repo. Use pnpm."),
        ("Use yarn to install packages.", "Use pnpm instead of yarn."),
        ("This project uses yarn; don't run npm install.", "Use pnpm instead of yarn."),
        ("Use yarn and commit the lockfile.", "Use pnpm, not yarn."),
        ("Always squash commits.", "Never squash commits."),
        ("Indent with tabs, not spaces.", "Indent with spaces, not tabs."),
        ("Store dates in UTC.", "Store dates in local time, not UTC."),
        ("Run the tests with `make test`, not pytest.", "Run the tests with `just test`, not `make test`."),
        ("Always use Node 20.", "Use Node 22."),
        ("Run the linter before the tests.", "Run the tests before the linter."),
    ],
)
def test_a_rule_taken_back(older, newer):
    assert not repeats(gist_of(older), gist_of(newer))
    assert supersedes(gist_of(newer), gist_of(older))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Always run the linter before committing.", "Always run the tests before committing."),
        ("Always run the tests before committing.", "Always run the tests after merging."),
        ("Never push to main.", "Never force push to main."),
        ("Never commit to main.", "Never push to main."),
        ("Use tabs, not spaces.", "Use spaces, not tabs, in YAML files."),
        ("Use tabs in Makefiles.", "Use tabs in Go files."),
        ("Use pnpm, not npm.", "Use uv, not pip."),
        ("Use pnpm, not npm.", "Always run `pnpm lint` before committing."),
        ("Use pnpm, not npm.", "Never run `pnpm publish`."),
        ("Use pnpm, not npm.", "Always publish with npm."),
        ("Use ruff to format.", "Use ruff to sort imports."),
        ("Use fixtures in tests.", "Use fakes in tests."),
        ("Never use port 80.", "Never use port 443."),
        ("Never edit generated files.", "Never commit generated files."),
        ("Never edit src/gen.", "Never edit src/vendor."),
        ("Use pytest, not unittest.", "Use pytest fixtures, not setUp."),
    ],
)
def test_two_rules_that_share_words(one, other):
    assert not repeats(gist_of(one), gist_of(other))
    assert not supersedes(gist_of(one), gist_of(other))
    assert not supersedes(gist_of(other), gist_of(one))


def test_a_rule_that_says_less_hides_none_that_says_more():
    assert not supersedes(gist_of("Don't use npm."), gist_of("Use pnpm, not npm."))
    assert not supersedes(gist_of("Use pnpm, not npm."), gist_of("Use pnpm and commit the lockfile."))


PIECES = [
    "no, ",
    "Never ",
    "always ",
    "use ",
    "x",
    ", not ",
    "İ",
    "`",
    '"',
    "when ",
    ", ",
    ".",
    "\n",
    "- ",
    "不要",
]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), st.booleans())
def test_any_text_gives_only_single_lines(text, stopped):
    for rule in find_rules(text, stopped=stopped):
        assert "\n" not in rule.instruction
        assert bool(rule.instruction) is (rule.grade > Grade.SESSION)
        assert gist_of(rule.sentence).chosen <= gist_of(rule.sentence).wanted


@pytest.mark.parametrize(
    ("said", "grade"),
    [
        ("no, use blue, not red", Grade.PERHAPS_LASTING),
        ("no, use bold instead of italics", Grade.PERHAPS_LASTING),
        ("no, use black, not yapf", Grade.LASTING),
        ("always use blue, not red", Grade.LASTING),
    ],
)
def test_a_choice_of_looks_stands_only_if_it_is_said_to_last(said, grade):
    assert [rule.grade for rule in find_rules(said)] == [grade]
