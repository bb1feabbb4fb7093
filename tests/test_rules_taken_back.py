"""When the user changes their mind, the next session hears the new word."""

import pytest

from tests.made_up_runs import agent, session, user

SCHEMA = "Never change the database schema."
CHANGELOG = "Always update the changelog."


@pytest.fixture
def told(rbank):
    """Learn these sessions in this order, and return the rules that the next one is given."""

    def learn(*sessions):
        for path in sessions:
            rbank("learn", path)
        return [line[2:] for line in rbank("inject", "--standing").out.splitlines() if line.startswith("- ")]

    return learn


def saying(name, text, day):
    return session(name, user("Add the export."), agent("Done."), user(text), agent("Right."), day=day)


@pytest.mark.parametrize(
    ("rule", "later", "left"),
    [
        (SCHEMA, "You can change the database schema from now on.", "You can change the database schema."),
        (
            SCHEMA,
            "OK, forget that rule, you may change the database schema.",
            "You may change the database schema.",
        ),
        (
            SCHEMA,
            "From now on feel free to change the database schema.",
            "Feel free to change the database schema.",
        ),
        (
            CHANGELOG,
            "You no longer need to update the changelog.",
            "You no longer need to update the changelog.",
        ),
        (
            CHANGELOG,
            "You don't have to update the changelog anymore.",
            "You don't have to update the changelog anymore.",
        ),
        (SCHEMA, "You can change the database schema this time.", SCHEMA),
        (SCHEMA, "You can change the database schema.", SCHEMA),
    ],
)
@pytest.mark.parametrize("same_session", [True, False])
def test_only_leave_that_is_given_for_good_lifts_a_rule(told, rule, later, left, same_session):
    if same_session:
        sessions = [
            session("a", user(f"Add the export. {rule}"), agent("I need to."), user(later), agent("OK."))
        ]
    else:
        sessions = [saying("a", rule, day=1), saying("b", later, day=2)]
    assert told(*sessions) == [left]


def test_rules_that_clash_in_other_words_are_given_with_the_newest_last(rbank, told):
    newer, older = saying("b", "From now on use httpx.", day=9), saying("a", "Always use aiohttp.", day=1)
    assert told(newer, older) == ["Always use aiohttp.", "Use httpx."]
    assert "the newest last" in rbank("inject", "--standing").out


@pytest.mark.parametrize(
    ("older", "newer", "is_replaced"),
    [
        ("Always use yarn.", "Always use pnpm.", True),
        ("Always use poetry for dependencies.", "Always use uv for dependencies.", True),
        ("Always use yarn.", "Always use uv.", False),
        ("Always use tabs in Makefiles.", "Always use spaces in YAML.", False),
        ("Always use tabs.", "Always use spaces in YAML.", False),
    ],
)
def test_a_choice_of_tool_replaces_its_rival_for_the_same_job(told, older, newer, is_replaced):
    given = told(saying("a", older, day=1), saying("b", newer, day=2))
    assert given == ([newer] if is_replaced else [older, newer])


def test_a_note_that_swaps_a_word_does_not_take_the_place_of_a_plain_rule(told):
    rule = "Always run the unit tests before committing."
    note = "Done.\nNoted for next time: Always run the browser tests before committing."
    assert told(session("a", user(f"Fix it. {rule}"), agent(note))) == [rule]
