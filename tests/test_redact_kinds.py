"""Each kind of place for a secret, and the harmless text that looks like it."""

import random
import string

import pytest

from rbank.text.redact import MASK, redact
from rbank.text.secret_rules.randomness import is_random
from rbank.text.secret_rules.vendors import PREFIXES


def generated(length, seed=0):
    """Made here, so that no scanner takes this file for a leak."""
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


# In each, § is the secret.
PLACES_OF_PASSWORDS = [
    "amqps://worker:§@mq.internal:5671/jobs",
    "worker:§@tcp(db:3306)/jobs",
    "jdbc:oracle:thin:worker/§@db:1521:main",
    "Server=db;Uid=worker;Pwd=§;Encrypt=true",
    "db:5432:jobs:worker:§",
    "session.post(url, auth=('worker', '§'))",
    'mysqli_connect("localhost", "worker", "§", "jobs");',
    "builder.withPassword('§').build()",
    "page.fill('#password', '§')",
    "'password' => env('DB_PASSWORD', '§'),",
    'password: str = "§"',
    "mail:\n  password: |\n    §\n  port: 25",
    '- name: MAIL_PASSWORD\n  value: "§"',
    'variable "mail_password" {\n  type = string\n  default = "§"\n}',
    '<property name="mail.password">§</property>',
    "MAIL_PASS=${MAIL_PASS:-§}",
    "ALTER ROLE worker PASSWORD '§';",
    "requirepass §",
    "Credentials.basic('worker', '§')",
    "It took admin:§ at last.",
    "kind: Secret\nstringData:\n  mail: §\ntype: Opaque",
    "sqlcmd -S db -U sa -P '§' -Q 'select 1'",
    "cqlsh db -u worker -p §",
    "curl https://host \\\n  -u worker:§",
    "openssl pkcs12 -export -passout pass:§ -in a.pem",
    "htpasswd -b users worker §",
    "echo '§' | sudo -S make install",
    "echo 'worker:§' | chpasswd",
    "The password for the staging box is now §.",
    "Log in as worker / § and look.",
    "Use § as the admin password.",
    "| mail password | § |",
]
PLACES_OF_TOKENS = [
    "https://host/file?sv=1&sig=§",
    "Authorization: ApiKey §",
    "proxy_set_header Authorization 'Basic §';",
    "Cookie: lang=en; sid=§; theme=dark",
    "curl -b 'sid=§' host",
    "curl -u §: host",
    'const secret = process.env.JWT_SECRET || "§";',
    "SECRET_KEY_BASE=§",
    '"api_keys": ["§"]',
    "gh auth login --with-token <<< §",
    "printf '%s' § | wrangler secret put MAIL",
    "I pasted the token into the form and got § back.",
]


@pytest.mark.parametrize("secret", [generated(14), "Maple-Street-42", "Qw3rty!9x"])
@pytest.mark.parametrize("place", PLACES_OF_PASSWORDS)
def test_a_password_is_masked_and_its_place_kept(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", MASK)


@pytest.mark.parametrize("secret", [generated(32), "9f86d081" * 4])
@pytest.mark.parametrize("place", PLACES_OF_TOKENS)
def test_a_token_is_masked_and_its_place_kept(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", MASK)


@pytest.mark.parametrize("stand_in", [MASK, "$SECRET", "${MAIL_PASSWORD}", "<password>", "********"])
def test_what_stands_for_a_secret_is_left_in_every_place(stand_in):
    texts = [place.replace("§", stand_in) for place in PLACES_OF_PASSWORDS + PLACES_OF_TOKENS]
    assert [redact(text) for text in texts] == texts


@pytest.mark.parametrize("password", ["a/b+c9XkQ", "p@ss:w0rd/1", "Sp#ring?24"])
def test_a_password_in_a_url_may_hold_any_sign(password):
    assert redact(f"mysql://etl:{password}@db/x?to=a@b.example") == f"mysql://etl:{MASK}@db/x?to=a@b.example"


def test_a_vendors_prefix_marks_only_a_random_body():
    for prefix in " ".join(PREFIXES.values()).split():
        assert redact(f"It took {prefix}{generated(36)}.") == f"It took {MASK}."
        for body in ("x" * 36, "some_long_setting_name_v2"):
            assert redact(f"It took {prefix}{body}.") == f"It took {prefix}{body}."


def test_generated_strings_are_told_from_names():
    assert sum(is_random(generated(12, seed)) for seed in range(200)) >= 196
    names = [
        "getUserById",
        "OAuth2PasswordBearer",
        "sha256_checksum",
        "node-modules-v2-linux",
        "1700000000000",
    ]
    assert not any(map(is_random, names))


@pytest.mark.parametrize(
    "text",
    [
        # Settings about a secret
        "REFRESH_TOKEN_TTL=7200 PASSWORD_MAX_AGE=90days REQUIRE_PASSWORD=false",
        "secretName: tls-cert-2024",
        "GOOGLE_APPLICATION_CREDENTIALS=$HOME/keys/sa1.json",
        "secret_arn: arn:aws:secretsmanager:us-east-1:123456789012:secret:db-AbC123",
        "POSTGRES_PASSWORD=postgres",
        "USE_SECRET=external",
        "kubectl get secret db-creds-7f9k2m5h8t",
        # Other keys and tokens
        "Idempotency-Key: 550e8400-e29b-41d4-a716-446655440000",
        "git config user.signingkey 3AA5C34371567BD2",
        "Restored from key 'lint.cache-Linux-2927-82752a906b5296f3484'",
        "{ token: 'IDENTIFIER' }",
        # Code
        "password = models.CharField(max_length=128)",
        "self.password = password1",
        "token = user1Token",
        "fields = ['old_password', 'new_password1', 'new_password2']",
        "def sign(private_key: Ed25519PrivateKey): ...",
        '"Authorization" => "Bearer #{token}"',
        'boto3.client("ec2", "us-east-1")',
        # Messages and prose
        '"password": "Too short."',
        "Access denied for user 'root'@'localhost' (using password: YES)",
        "The password is URL-encoded, and the password policy is NIST-800-63B.",
        "The token was added in commit 3f786850e387550fdab836ed7e6dc881de23001b.",
        "Password reset failed, trace 4bf92f3577b34da6a3ce929d0e0e4736.",
        "sshpass -p exposes the password.",
        # Cookies' attributes
        "Set-Cookie: theme=dark; Path=/; Max-Age=31536000; SameSite=Lax",
        # Flags that mean something else
        "docker login host && mkdir -p build2",
        "docker run --name mongo -u 1000:1000 -p 27017:27017 mongo:7",
        "find /var/lib/mysql -perm 600 -print",
        "mongosh -u admin -p --authenticationDatabase admin",
        "echo 'SELECT 1' | mysql -u root -p jobs",
        # Addresses
        "http://proxy:port/?next=https://me@host/",
        "http://localhost:3000/@vite/client",
        "registry.example:5000/app:1.2@sha256:9f86d081884c7d659a2feaa0c55ad015",
    ],
)
def test_a_look_alike_is_left(text):
    assert redact(text) == text


def test_a_secret_that_a_rule_hands_over_is_masked():
    assert redact("Always log in to staging with the password swordfish.").endswith(f"password {MASK}.")
    assert redact(f"Always use {generated(32)} for the API.") == f"Always use {MASK} for the API."


@pytest.mark.parametrize(
    "text",
    [
        "Log in with the password provided.",
        "Sign in using the password manager.",
        "Log in with the password from the vault.",
        "Use AbstractSingletonProxyFactoryBean for this.",
        "Use 3f9c2a7be1d04c58a6f1b2c3d4e5f60718293a4b for the base.",
    ],
)
def test_a_rule_that_hands_over_no_secret_is_left(text):
    assert redact(text) == text
