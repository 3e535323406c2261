import random
import string
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cursor_chat_history.store.marks import MARK
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.redaction.values import is_password_shaped
from support import fresh_secret_table, secret_table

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


def test_the_name_of_a_flag_in_go_stays_and_a_secret_after_it_goes():
    declared = 'flags.StringVar(&cfg.Source.Token, "source-token", "%s", "usage")'
    assert redact(declared % "") == declared % ""
    assert redact(declared % BODY[:16]) == declared % MARK


def test_a_webhook_secret_that_slashes_cut_into_short_runs_is_replaced():
    secret = "whsec_" + "/".join([BODY[:8], BODY[8:20], BODY[20:30]])
    assert redact(f"use {secret}, please") == f"use {MARK}, please"


@pytest.mark.parametrize(("form", "secret"), secret_table.SECRETS)
def test_a_secret_is_known_by_its_surroundings(form, secret):
    assert redact(form % secret) == form % MARK
    assert redact(form % MARK) == form % MARK


@pytest.mark.parametrize(("form", "secret"), secret_table.SECRETS)
def test_windows_line_endings_and_other_scripts_nearby_change_nothing(form, secret):
    text = f"İstanbul 共\n{form % secret}\n".replace("\n", "\r\n")
    assert secret.partition("\n")[0] not in redact(text)


@pytest.mark.parametrize("line", secret_table.ORDINARY)
def test_a_line_that_only_resembles_a_secret_is_unchanged(line):
    assert redact(line) == line


@pytest.mark.parametrize(
    "text",
    [
        'URL = "postgres://{user}:{password}@{host}"\n@app.route("/")',
        'BASE = "http://localhost:8000"\n@decorator',
        'if line == "-----BEGIN PRIVATE KEY-----":\n    keep(line)\nend = "-----END PRIVATE KEY-----"',
        "password:\n  minimum: 12",
        "DB_PASSWORD=\nPORT=8080",
        "kind: Secret\ndata:\n  url: <base64>\n---\nkind: ConfigMap\ndata:\n  colour: blue",
    ],
)
def test_the_lines_below_a_telling_name_are_not_swallowed(text):
    assert redact(text) == text


def test_most_of_a_table_that_was_written_without_sight_of_the_rules_is_judged_rightly():
    caught = sum(
        secret not in redact(form.replace("%s", secret)) for form, secret in fresh_secret_table.SECRETS
    )
    changed = [line for line in fresh_secret_table.ORDINARY if redact(line) != line]
    assert (caught >= 94, changed) == (True, [])


def test_a_password_that_reads_as_a_name_is_caught_after_a_short_word_for_password():
    assert redact("user: admin\npwd: Maple4Otter") == f"user: admin\npwd: {MARK}"


def test_the_manual_gives_the_rates_of_the_table():
    secrets = secret_table.SECRETS + secret_table.MISSED_SECRETS
    ordinary = secret_table.ORDINARY + secret_table.MISTAKEN
    caught = sum(secret not in redact(form % secret) for form, secret in secrets)
    changed = sum(redact(line) != line for line in ordinary)
    manual = (Path(__file__).parents[2] / "docs/privacy.md").read_text("utf-8")
    assert f"{caught} of {len(secrets)}" in manual
    assert f"{changed} of {len(ordinary)}" in manual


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


@pytest.mark.parametrize(
    "alphabet",
    [
        string.ascii_letters + string.digits,
        string.ascii_letters + string.digits + "-_",
        string.ascii_letters + string.digits + "+/",
        string.ascii_lowercase + string.digits,
        string.ascii_uppercase + "234567",
    ],
)
def test_nearly_every_random_token_is_found_with_nothing_to_announce_it(alphabet):
    draw = random.Random(1)
    tokens = ["".join(draw.choices(alphabet, k=40)) for _ in range(500)]
    missed = [token for token in tokens if token in redact(f"they sent {token} today")]
    assert len(missed) <= 10


def test_a_line_that_stands_twice_is_redacted_both_times():
    line = "sqlcmd -U sa -P swordfish"
    assert redact(f"{line}\nthen\n{line}").count(MARK) == 2


def test_a_token_that_a_redacted_neighbour_excused_is_redacted_at_once():
    assert redact(f"{secret_table.TOKEN}Id: {secret_table.TOKEN}") == f"{MARK}: {MARK}"


LINES = [form % secret for form, secret in secret_table.SECRETS] + secret_table.ORDINARY


@given(st.lists(st.sampled_from(LINES), max_size=4), st.sampled_from(["", " ", ", ", "/", "\n"]))
def test_redacting_again_changes_nothing_however_lines_run_together(lines, joint):
    redacted = redact(joint.join(lines))
    assert redact(redacted) == redacted


@pytest.mark.parametrize("value", ["hunter2", "Tr0ub4dor&3", "Maple7xQ2a", "p@ssword", "Otter-Rain-42"])
def test_letters_mixed_with_digits_or_symbols_are_password_shaped(value):
    assert is_password_shaped(value)


@pytest.mark.parametrize(
    "value",
    ["swordfish", "argon2id", "auth2.py", "getToken2", "v1.2.3", "PROJ-1234", "9fceb02d", "$DB_PASS2"],
)
def test_words_terms_files_and_versions_are_not_password_shaped(value):
    assert not is_password_shaped(value)


def test_an_errors_code_near_the_word_password_stays():
    assert redact("password reset fails with ERR_4012!") == "password reset fails with ERR_4012!"
