import pytest
from hypothesis import given
from hypothesis import strategies as st

from cursor_chat_history.store.text.redaction import MARK, redact

# Put together here, so that no scanner takes this file for a leak.
BODY = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8S9t0"
PREFIXES = [
    *(
        "ghp_",
        "github_pat_",
        "glpat-",
        "sk-",
        "sk-ant-api03-",
        "sk-proj-",
        "sk_live_",
        "rk_test_",
        "whsec_",
        "xoxb-",
    ),
    *("xapp-1-", "AIza", "GOCSPX-", "ya29.", "npm_", "pypi-AgE", "hf_", "gsk_", "xai-", "sb_secret_"),
    *(
        "hooks.slack.com/services/T0/",
        "discord.com/api/webhooks/1/",
        f"SG.{BODY[:22]}.",
        "eyJhbGciOiJI.eyJzdWIiOiIx.",
    ),
]
TOKENS = [prefix + BODY for prefix in PREFIXES] + [
    *("AKIA" + BODY[:16].upper(), "ASIA" + BODY[:16].upper(), "AGE-SECRET-KEY-" + BODY.upper()),
    *("dop_v1_" + "ab12" * 16, "shpat_" + "ab12" * 8),
]


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_replaced_and_the_words_around_it_stay(token):
    assert redact(f"use {token}, please") == f"use {MARK}, please"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("DB_PASSWORD={}\nPORT=80", "hunter2"),
        ("export AWS_SECRET_ACCESS_KEY={}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYzz"),
        ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYzz"),
        ("STRIPE_KEY={}", "9f8a7b6c5d4e3f2a1b0c"),
        ("API_TOKEN={}", "correcthorsebattery"),
        ("PIN_PASSWORD={}", "83920174"),
        ('{{"apiKey": "{}"}}', "9f8a7b6c5d4e3f2a"),
        ('"{{\\"client_secret\\": \\"{}\\"}}"', "9f8a7b6c5d4e3f2a"),
        ("password: {}", "s3cr3t-value"),
        ("password = '{}'", "swordfish"),
        ("password = '{}'", "correct horse battery staple"),
        ("my password is {} ok", "Tr0ub4dor"),
        ("here is the api key: {}", "9f8a7b6c5d4e3f2a"),
        ("postgres://app:{}@db.example.com/shop", "p4ss@word"),
        ("redis://:{}@cache", "swordfish"),
        ("curl -H 'Authorization: Bearer {}' x", "abcdef0123456789"),
        ("Authorization: Basic {}", "dXNlcjpzd29yZGZpc2g="),
        ("curl -u admin:{} x", "swordfish"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("deploy --password {} now", "swordfish"),
        ("deploy --token={} now", "9f8a7b6c5d4e3f2a"),
        ("Server=x;Pwd={};Port=1", "s3cr3t9x"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----\nafter",
            f"{BODY}\n{BODY}\nshort==",
        ),
        ("-----BEGIN PRIVATE KEY-----\n{}\nand the paste ends", f"{BODY}\n{BODY}"),
    ],
)
def test_a_secret_is_known_by_its_surroundings(template, secret):
    assert redact(template.format(secret)) == template.format(MARK)


@pytest.mark.parametrize(
    "text",
    [
        "if token == expected_token_2:",
        "if (token === 'abc123def456') {",
        "API_KEY=<YOUR_KEY>",
        "password=${DB_PASSWORD}",
        "TOKEN=$GITHUB_TOKEN",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 fixes the token",
        "the token 9fceb02d0ae598e95dc970b74767f19372d61af8 commit",
        'URL = "postgres://{user}:{password}@{host}"\n@app.route("/")',
        'BASE = "http://localhost:8000"\n@decorator',
        "url = 'https://example.com:{port}'\n@pytest.fixture",
        "token = self.tokens[position]",
        "password = request.form.password",
        "password: str = Field(min_length=8)",
        "secret_key = os.environ['SECRET_KEY']",
        "max_tokens = 100000000",
        "key = 'user-profile-42'",
        "the password is incorrect",
        "const token = await getToken2(user)",
        "task-management-dashboard-2024 and sk-learn-compatible-estimators",
        'if line == "-----BEGIN PRIVATE KEY-----":\n    keep(line)\nend = "-----END PRIVATE KEY-----"',
        "Wrap it in `<private>` tags, and go on",
        "git@github.com:org/repo.git",
    ],
)
def test_text_that_only_resembles_a_secret_is_unchanged(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b\nc</private> d <PRIVATE>e</PRIVATE>", "a [private] d [private]"),
        ("a <private>b <private>c</private> d</private> e", "a [private] e"),
        ("a <private>never closed", "a [private]"),
    ],
)
def test_private_passages_are_left_out(text, kept):
    assert redact(text) == kept


def test_a_lone_private_tag_in_a_log_swallows_nothing():
    assert redact("path <private> denied\nnext", typed=False) == "path <private> denied\nnext"


@given(st.text(), st.sampled_from(TOKENS), st.text())
def test_no_token_survives_whatever_is_around_it(before, token, after):
    redacted = redact(f"{before} {token} {after}")
    assert token[-16:] not in redacted
    assert redact(redacted) == redacted
