"""Quotes that leave only if the user puts them in."""

import pytest

from cursor_chat_history.linker.disclosure.quotes import as_published, concern_in
from support.team import everything_on

CONCERNS = {
    "a login or a secret": [
        "log in with admin / [redacted]",
        "The admin password is swordfish",
        "sign in as dana to see it",
        "creds are dana:sunshine",
        "ssh deploy@build7 and look",
        "it works with admin/admin",
        "logging in with username bob and password letmein",
        "send 9f8e7d6c5b4a39281706f5e4d3c2b1a0 along",
    ],
    "an e-mail address": ["Write to somebody@example.com about it"],
    "an internal host or address": [
        "see https://wiki.corp.acme.internal/hr",
        "the box at 10.20.30.40 is slow",
        "it is on printer.local now",
        "open http://jenkins:8080/job/1",
        "see acme.atlassian.net/browse/HR-1",
        "reach fd12:3456:789a::1 first",
    ],
    "a phone, card or identity number": [
        "call Dana on +44 7700 900123",
        "her number is (202) 555-0143",
        "ring 020 7946 0958",
        "SSN 078-05-1120 fails",
        "Paying with 4242 4242 4242 4242 is refused",
        "pay DE89 3704 0044 0532 0130 00",
    ],
    "a path outside the project": [
        "see /Volumes/Clients/Acme/bid.xlsx",
        "see ~/notes/plan.md",
        "see /home/dev/clients/acme/a.py:12",
        r"it is in D:\Clients\Acme",
        r"it is on \\files\hr\plan.txt",
        "see /clients/acme/bid.pdf",
        "see ../acme-secret/rates.py",
    ],
    "swearing": ["the fucking provider rejects it", "this is shitty, WTF", "damn thing"],
}
HARMLESS = [
    "The route /api/users/7 gives a 404, as src/home/index.ts does",
    "The token is refreshed because the password is hashed",
    "Clone git@example.com:team/shop.git",
    "It is in /work/shop/src/b.py, and imports ../utils/money",
    "Read .env.local and settings.local.json on http://localhost:3000 or 127.0.0.1",
    "Commit 5a7be8a5387e of 2026-01-22 took 1700000000 ms, in release 1.2.3",
    "Assess the class that scraps assets, and pin the working directory with `--`",
    "Keep icon@2x.png and /media/logo.png in threading.local, since version 10.2.3.4",
    "1700000000000 is in milliseconds",
    "Send it to /dev/null, and run /usr/bin/env",
]
HOST = "Round each rate because the provider at billing.corp.internal rejects fractions."


@pytest.mark.parametrize(
    ("quote", "concern"), [(quote, concern) for concern, quotes in CONCERNS.items() for quote in quotes]
)
def test_what_is_held_back_and_why(quote, concern):
    assert concern_in(quote, ["/work/shop"]) == concern


@pytest.mark.parametrize("quote", HARMLESS)
def test_what_only_resembles_that_is_not(quote):
    assert concern_in(quote, ["/work/shop"]) is None


@pytest.mark.parametrize(
    ("quote", "published"),
    [
        ("See /home/dev/clients/acme/a.py:12 and /work/shop/src/b.py", "See …/a.py:12 and ./src/b.py"),
        (r"It is in C:\Users\Dev\Documents\plan.md now", "It is in …/plan.md now"),
        ("Read `~/notes/plan.md` or file:///Users/dev/x.txt", "Read `…/plan.md` or …/x.txt"),
        ("It runs in /home/dev and in /work/shopping", "It runs in ~ and in /work/shopping"),
    ],
)
def test_paths_of_the_project_and_of_a_home_are_cut(quote, published):
    assert as_published(quote, ["/work/shop"]) == published


def test_yes_never_puts_one_in_and_the_user_can_do_so_later(team, author):
    chat, _ = author.rates("tax", HOST)
    chat.finish("Added a tax rate for each tier, because every basket is taxed by its tier.")
    done = author.run("share", "push", "--yes")
    assert done.stdout.index("[an internal host or address]") < done.stdout.index("To be published")
    assert "billing" not in everything_on(team.remote) + author.markdown("HEAD")
    label = done.stdout.partition(" [an internal")[0].split()[-1]
    assert f"--include {label}" in done.stderr
    author.run("share", "push", "--yes", "--include", label)
    reader = team.machine("Reader")
    reader.run("share", "pull")
    assert len(reader.line("tax.py:1")["reasons"]) == 2
    assert HOST in everything_on(team.remote)


def test_with_nothing_else_to_publish_they_are_listed_and_nothing_is_asked(team, author):
    author.rates("tax", HOST)
    done = author.run("share", "push")
    assert (HOST in done.stdout, "nothing new" in done.stdout) == (True, True)
    assert "billing" not in everything_on(team.remote)
