import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbank.text.redact import MASK, redact, redact_all
from tests.pools import quick

# Made up, and put together here so that no scanner takes this file for a leak.
BODY = "q7Zt" * 9


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        *(
            ("use {} here", prefix + BODY)
            for prefix in ("sk-proj-", "ghp_", "glpat-", "xoxb-", "hf_", "AIza")
        ),
        ("{}", "sk_" + "live_" + BODY),
        ("id {}.", "AKIA" + "Q7ZT" * 4),
        ("{}", f"eyJ{BODY}.eyJ{BODY}.{BODY}"),
        ("a\n{}\nb", f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\nAb==\n-----END RSA PRIVATE KEY-----"),
        ("postgres://app:{}@db:5432/x", "p@ssword"),
        ("https://{}@host/repo.git", BODY),
        ("https://host/x?access_token={}&page=2", BODY),
        ("Authorization: Basic {}", "dXNlcjpwdw=="),
        ("export DB_PASSWORD={} && make", "swordfish"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJa/" + BODY),
        ('{{"password": "{}"}}', "correct horse"),
        ('{{\\"api_key\\": \\"{}\\"}}', "0a1b2c3d4e5f"),
        ("password: {}", "Tr0ub4dor&3"),
        ("The password is {}.", "hunter22"),
        ("login --password {} --verbose", "hunter22"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("curl -s -u bot:{} host", "swordfish"),
        ("**Password:** {}", "Xk29aaQ71z"),
        ("os.environ['API_KEY'] = '{}'", BODY),
        ("PAYMENTS_KEY={}", "0a1b2c3d4e5f" * 2),
        ("API_KEY_PROD={}", BODY),
        ("POSTGRES_PASSWORD: {}\n", "swordfish"),
        ("<password>{}</password>", "swordfish"),
        ("docker login -u bot -p {} host", "swordfish"),
        ("https://bot@corp.example:{}@host", "swordfish"),
        ("密码：{}。", "swordfish"),
    ],
)
def test_only_the_secret_is_masked(setting, secret):
    assert redact(setting.format(secret)) == setting.format(MASK)
    assert redact(setting.format(MASK)) == setting.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b and 550e8400-e29b-41d4-a716-446655440000",
        "/srv/task-management-service-for-teams/secrets/token.py:12",
        "login(username=email, password=passwords['shop'], access_token=access_token)",
        "token = os.environ['TOKEN']; PASSWORD=$PASSWORD; api_key=<your key>",
        "PWD=/home/app max_tokens=4096 next_page_token=Cg8KDTIwMjQ",
        "def login(password: str, token: Token) -> None:",
        "The token is expired. Reset the password: ask an admin.",
        "APP_CREDENTIALS=keys/prod2.json CACHE_KEY=3f786850e387550fdab836ed login(password=admin_pw)",
        "token: " + "_" * 80 + "|",
        "--- PASS: TestRetry2Times; password = ReadOnlyPasswordHashField ()",
        "ssh://git@host:22/repo and http://localhost:8080/a@b",
        "tests/test_login.py::test_password: failed",
    ],
)
def test_hashes_ids_paths_and_code_are_left(text):
    assert redact(text) == text


@pytest.mark.parametrize("hidden", ["\x1b[1m", "\u200b"])
def test_a_secret_split_by_what_is_not_shown_is_found(hidden):
    assert redact(f"use ghp_{hidden}{BODY}") == f"use {MASK}"
    assert redact(f"plain {hidden}text") == f"plain {hidden}text"


def test_a_field_name_marks_its_value():
    value = {"password": "swordfish", "key": "0a1b2c3d4e5f", "rows": [{"api_key": BODY}], "n": 3}
    assert redact_all(value) == {"password": MASK, "key": "0a1b2c3d4e5f", "rows": [{"api_key": MASK}], "n": 3}


def test_a_field_may_be_named_by_its_neighbour():
    variable = {"name": "DB_PASSWORD", "value": "swordfish"}
    assert redact_all(variable) == {"name": "DB_PASSWORD", "value": MASK}
    arguments = ["deploy", "--token", BODY, "--commit", BODY]
    assert redact_all(arguments) == ["deploy", "--token", MASK, "--commit", BODY]


def test_the_ids_of_a_transcript_are_left():
    record = {"session_id": "550e8400-e29b-41d4-a716-446655440000", "key": BODY, "signature": BODY}
    assert redact_all(record) == record


PIECES = [
    "password",
    "TOKEN",
    "_KEY",
    "=",
    ": ",
    " ",
    '"',
    "'",
    "://",
    "@",
    "\n",
    "Bearer ",
    "hunter22",
    BODY,
    "ghp_",
    "mysql -p",
    "echo ",
    " | login",
    " is ",
    "-----BEGIN PRIVATE KEY-----",
]


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_what_was_redacted_passes_as_clean(text):
    assert redact(redact(text)) == redact(text)
