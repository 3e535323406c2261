"""What the user dropped or retracted stays out."""

import json
import shutil
import time

import pytest

from cursor_chat_history.linker.disclosure.withheld import WithheldNames, names_of_quote, withheld_names
from cursor_chat_history.linker.sharing.choices import withhold
from cursor_chat_history.store import Store
from support.claude_chats import after
from support.code import rates
from support.hooking import posix_only
from support.store_files import sql
from support.team import everything_on, notes_on

REASON = "Round each rate because the provider rejects fractions, as the zanzibar audit found."
OTHER = "Charge a fee for each tier because card payments cost us money."
THREE_SENTENCES = (
    "The basket rate must be computed per tier because the provider rejects fractions of a cent on every "
    "line that we send them. So Dana is being let go after the zanzibar audit of refund ledger. The refund "
    "ledger must be written per order and month because accountants reconcile each invoice, voucher and "
    "receipt by hand."
)


def assert_stays_out(team, author, remote=None):
    author.run("share", "push", "--yes", *(["--remote", "upstream"] if remote else []))
    assert "zanzibar" not in everything_on(remote or team.remote) + author.markdown("HEAD~1...HEAD")


def write_ledger(author, chat):
    lines = "".join(
        f"refund_ledger_{n} = reconcile(order, month, invoice, voucher, receipt, audit={n})\n"
        for n in range(6)
    )
    chat.at(after(hours=2)).prompt("Go on").make("ledger.py", lines)
    author.commit("Refunds", at=after(hours=3))
    author.push()


@pytest.mark.parametrize(
    "how",
    [
        lambda label: (("--yes", "--drop", label), ""),
        lambda label: (("--dry-run", "--drop", label), ""),
        lambda label: ((), f"{label}\nno\n"),
        lambda label: ((), f"{label}\n"),
        lambda label: ((), f"nonsense {label}\nno\n"),
        lambda label: (("--yes", "--drop", label, "--drop", "nonsense"), ""),
    ],
    ids=["with yes", "in a dry run", "then no", "then no answer", "beside a slip", "beside a wrong option"],
)
def test_a_drop_is_remembered_at_once(team, author, how):
    author.rates("fee", OTHER)
    author.rates("tax", REASON, hour=1)
    options, typed = how(author.label("zanzibar"))
    author.run("share", "push", *options, stdin=typed, check=False)
    assert_stays_out(team, author)
    assert OTHER in notes_on(team.remote)


def test_a_script_may_give_the_same_drop_each_time(author):
    author.rates("tax", REASON)
    label = author.label("zanzibar")
    for _ in range(2):
        assert author.json("share", "push", "--yes", "--drop", label)["notes"] == {}


def test_a_dropped_commit_stays_out_when_it_is_amended(team, author):
    chat, commit = author.rates("tax", REASON)
    author.run("share", "push", "--yes", "--drop", commit)
    chat.finish("Added a tax rate for each tier, because the zanzibar basket is taxed by its tier.")
    author.repo.git("commit", "--amend", "-m", "Round the rates", author="Author")
    author.repo.git("push", "-qf", "origin", "HEAD")
    assert_stays_out(team, author)


def test_a_dropped_commit_stays_out_when_its_branch_is_squashed(team, author):
    author.repo.git("switch", "-qc", "rates")
    chat, commit = author.rates("tax", REASON)
    author.run("share", "push", "--yes", "--drop", commit)
    chat.finish("Added a tax rate for each tier, because the zanzibar basket is taxed by its tier.")
    author.repo.git("switch", "-q", "main")
    author.repo.git("merge", "--squash", "rates")
    author.repo.commit("Rates (#1)", at=after(days=1), author="Author")
    author.repo.git("push", "-q", "origin", "main")
    assert_stays_out(team, author)


def test_the_sentences_of_a_commit_that_was_dropped_before_it_was_pushed_stay_out_of_any_other(team, author):
    author.repo.git("switch", "-qc", "rates")
    author.chat().prompt(REASON).make("tax.py", rates("tax"))
    author.run("share", "push", "--yes", "--drop", author.repo.commit("Tax", at=after(hours=1)))
    author.repo.git("switch", "-q", "main")
    author.repo.commit("Rates (#1)", {"tax.py": rates("tax")}, at=after(days=1), author="Author")
    author.repo.git("branch", "-qD", "rates")
    author.repo.git("reflog", "expire", "--expire=now", "--all")
    author.repo.git("gc", "-q", "--prune=now")
    author.repo.git("push", "-q", "origin", "main")
    assert_stays_out(team, author)


@pytest.mark.parametrize("by_release", ["this one", "0.6.0"])
@pytest.mark.parametrize("in_fork", [False, True])
def test_a_dropped_sentence_stays_out_when_it_is_cut_another_way(team, author, by_release, in_fork):
    chat, _ = author.rates("tax", THREE_SENTENCES)
    label = author.label("zanzibar")
    if by_release == "0.6.0":
        with Store.open(author.store_file) as store:
            sql(store, "INSERT INTO withheld (name) VALUES (?)", label)
    else:
        author.run("share", "push", "--yes", "--drop", label)
    write_ledger(author, author.fork(chat) if in_fork else chat)
    assert any("zanzibar" in text and "by hand" in text for text in author.offered("--again").values())
    assert_stays_out(team, author)


def test_a_fork_does_not_offer_what_it_copied_from_a_dropped_conversation(team, author):
    chat, _ = author.rates(
        "tax", f"{OTHER}\n\n{THREE_SENTENCES.partition('ledger. ')[2]} It is for zanzibar."
    )
    with Store.open(author.store_file) as store:
        author.run("sync")
        sql(store, "INSERT INTO withheld (name) VALUES (?)", chat.id)
    write_ledger(author, author.fork(chat))
    assert "zanzibar" in str(author.offered("--again"))
    assert_stays_out(team, author)


def test_a_drop_outlives_the_store(team, author):
    author.rates("tax", REASON)
    author.run("share", "push", "--yes", "--drop", author.label("zanzibar"))
    author.store_file.unlink()
    assert_stays_out(team, author)


@pytest.mark.parametrize("form", ["sqlite", "json"])
def test_a_drop_comes_along_in_an_import(team, author, tmp_path, form):
    author.rates("tax", REASON)
    author.run("share", "push", "--yes", "--drop", author.label("zanzibar"))
    author.run("export", "-o", tmp_path / "history.json")
    shutil.copy(author.store_file, tmp_path / "history.sqlite")
    shutil.rmtree(author.home)
    laptop = team.machine("Author", folder="laptop")
    laptop.run("import", tmp_path / f"history.{form}")
    assert REASON in laptop.offered("--again").values()
    assert_stays_out(team, laptop)


def test_an_old_backup_does_not_drop_again_what_was_published_since(author, tmp_path):
    author.rates("tax", REASON)
    author.run("share", "push", "--yes", "--drop", author.label("zanzibar"))
    backup = shutil.copy(author.store_file, tmp_path / "backup.sqlite")
    author.run("share", "push", "--yes", "--again")
    author.run("import", backup)
    assert REASON in author.markdown("HEAD")


def test_a_retraction_holds_for_a_second_remote_and_a_new_address(team, author):
    chat, _ = author.rates("tax", REASON)
    author.run("share", "push", "--yes")
    author.run("share", "retract", chat.id)
    assert_stays_out(team, author, team.second_remote(author))
    author.repo.git("config", "user.email", "new@example.com")
    author.run("share", "push", "--yes")
    assert "zanzibar" not in notes_on(team.remote)


def test_another_machine_learns_of_a_retraction_when_it_pulls(team, author):
    chat, _ = author.rates("tax", REASON)
    author.run("share", "push", "--yes")
    laptop = team.machine("Author", folder="laptop")
    laptop.run("import", author.store_file)
    author.run("share", "retract", chat.id)
    laptop.run("share", "pull")
    assert_stays_out(team, laptop, team.second_remote(laptop))


def test_retracting_a_quote_withdraws_its_sentences_everywhere_and_names_the_other_remote(team, author):
    chat, _ = author.rates("tax", THREE_SENTENCES)
    label = author.label("zanzibar")
    write_ledger(author, chat)
    upstream = team.second_remote(author)
    for remote in ("origin", "upstream"):
        author.run("share", "push", "--yes", "--remote", remote)
    assert notes_on(team.remote).count("zanzibar") == 2
    assert "--remote upstream" in author.run("share", "retract", label).stderr
    author.run("share", "push", "--yes", "--remote", "upstream")
    assert "zanzibar" not in notes_on(team.remote) + notes_on(upstream)


def test_a_dropped_sentence_that_the_remote_already_has_is_withdrawn(team, author):
    chat, _ = author.rates("tax", THREE_SENTENCES)
    author.run("share", "push", "--yes")
    write_ledger(author, chat)
    asked = author.run("share", "push", stdin=f"{author.label('zanzibar')}\nyes\n").stderr
    assert ("also withdraws it" in asked, "zanzibar" in notes_on(team.remote)) == (True, False)


@posix_only
def test_a_retraction_that_the_remote_refused_is_finished_by_the_next_push(team, author):
    chat, _ = author.rates("tax", REASON)
    author.run("share", "push", "--yes")
    (hook := team.remote.write("hooks/pre-receive", "#!/bin/sh\nexit 1\n")).chmod(0o755)
    assert author.run("share", "retract", chat.id, check=False).returncode == 1
    hook.unlink()
    author.run("share", "push", "--yes")
    assert "zanzibar" not in notes_on(team.remote)


@pytest.mark.parametrize("how", ["retract", "link remove"])
def test_what_was_shared_under_an_earlier_address_is_taken_back_too(team, author, how):
    chat, commit = author.rates("tax", REASON)
    author.run("share", "push", "--yes")
    author.repo.git("config", "user.email", "new@example.com")
    assert author.offered() == {}
    if how == "retract":
        author.run("share", "retract", chat.id)
    else:
        author.run("link", "remove", "--conversation", chat.id, "--commit", commit)
        author.run("share", "push", "--yes")
    assert "zanzibar" not in notes_on(team.remote)


def test_what_an_earlier_release_retracted_stays_out_of_markdown_with_no_pull(author):
    chat, _ = author.rates("tax", REASON)
    author.run("share", "push", "--yes")
    author.run("share", "retract", chat.id)
    author.store_file.with_name("links.sqlite.withheld.json").unlink()
    with Store.open(author.store_file) as store:
        sql(store, "DELETE FROM withheld")
    assert "zanzibar" not in author.markdown("HEAD")


def test_a_dropped_sentence_stays_out_when_a_lines_end_cuts_it_in_two(team, author):
    author.rates("tax", REASON)
    author.run("share", "push", "--yes", "--drop", author.label("zanzibar"))
    author.rates("fee", REASON.replace("provider ", "provider\n"), hour=1)
    assert "zanzibar" in str(author.offered("--again"))
    assert author.offered() == {}


def test_markdown_does_not_give_the_next_best_in_place_of_what_was_dropped(author):
    chat, _ = author.rates("tax", REASON)
    chat.say("The old flat tax rate overcharged small baskets, so compute_tax has to take a tier.")
    chat.finish("The compute step takes the basket and a tier, so that each tax rate is worked out once.")
    labels = author.offered()
    author.run("share", "push", "--yes", *(word for label in labels for word in ("--drop", label)))
    assert (len(labels), len(author.line("tax.py:1")["reasons"])) == (2, 3)
    assert "> **" not in author.markdown("tax.py:1")


def test_a_conversation_can_be_dropped_before_its_commits_are_pushed(author):
    chat = author.chat().prompt(REASON).make("tax.py", rates("tax"))
    author.commit("Tax", at=after(hours=1))
    assert "zanzibar" in author.markdown("HEAD")
    author.run("share", "push", "--drop", chat.session[:8])
    assert "zanzibar" not in author.markdown("HEAD")


def test_a_letter_is_too_little_to_retract_by(team, author):
    author.rates("tax", REASON)
    author.run("share", "push", "--yes")
    for name in ("c", "claude"):
        assert author.run("share", "retract", name, check=False).returncode == 1
    assert REASON in notes_on(team.remote)


@pytest.mark.parametrize("is_amended", [False, True])
def test_a_removed_link_is_withdrawn_by_the_next_push_and_no_machine_brings_it_back(team, author, is_amended):
    author.rates("fee", OTHER)
    chat, _ = author.rates("tax", REASON, hour=1)
    author.run("share", "push", "--yes")
    if is_amended:
        author.repo.git("commit", "--amend", "-m", "Reworded", author="Author")
        author.repo.git("push", "-qf", "origin", "HEAD")
        author.run("share", "push", "--yes")
    laptop = team.machine("Author", folder="laptop")
    laptop.run("import", author.store_file)
    pair = ("--conversation", chat.id, "--commit", "HEAD")
    assert "share push" in author.run("link", "remove", *pair).stderr
    assert "you removed the link" in author.run("share", "push", stdin="yes\n").stdout
    laptop.run("share", "push", "--yes")
    assert ("zanzibar" in notes_on(team.remote), OTHER in notes_on(team.remote)) == (False, True)
    author.run("link", "manual", *pair)
    author.run("share", "push", "--yes")
    assert REASON in notes_on(team.remote)


def test_thinking_that_an_earlier_release_published_is_withdrawn(team, author):
    _, commit = author.rates("tax", OTHER)
    planned = author.json("share", "push", "--dry-run")
    (record,) = planned["notes"][commit]["conversations"]
    record["quotes"].append({"speaker": "thinking", "message": 2, "text": REASON})
    record["parts"][0]["quotes"] = [1, 0]
    author.repo.git(
        "notes", f"--ref={planned['ref']}", "add", "-m", json.dumps(planned["notes"][commit]), commit
    )
    author.repo.git("push", "-q", "origin", planned["ref"])
    assert [each["cause"] for each in author.json("share", "push", "--yes")["withdrawn"]] == ["thinking"]
    assert ("zanzibar" in notes_on(team.remote), OTHER in notes_on(team.remote)) == (False, True)


@pytest.mark.parametrize(
    ("dropped", "other", "is_withheld"),
    [
        ("Dana is leaving. So we round.", 'You said "dana is leaving", and I agree.', True),
        ("Dana resigned.", "We round. Dana resigned!", True),
        ("达娜要走了。所以我们取整。", "好的。达娜要走了。", True),
        ("word " * 80 + "…", "word " * 90, True),
        ("Good catch! Dana is leaving.", "Good catch! The total was not rounded.", False),
        ("Done. Round the tax because it is the law.", "Done. Round the fee because it is the law.", False),
    ],
)
def test_which_quotes_go_with_a_dropped_one(dropped, other, is_withheld):
    assert WithheldNames(names_of_quote("one", dropped)).has_quote("another", other) == is_withheld


@pytest.mark.parametrize("choice", ["a drop", "a removed link"])
def test_what_one_machine_published_again_is_not_withdrawn_by_the_other(team, author, choice):
    chat, commit = author.rates("tax", REASON)
    pair = ("--conversation", chat.id, "--commit", commit)
    author.run(*(("share", "push", "--drop", chat.id) if choice == "a drop" else ("link", "remove", *pair)))
    laptop = team.machine("Author", folder="laptop")
    assert "stays out here too" in laptop.run("import", author.store_file).stderr
    time.sleep(1)  # git's clock has whole seconds
    author.run("link", "manual", *pair)
    author.run("share", "push", "--yes", "--again")
    laptop.run("share", "push", "--yes")
    assert REASON in notes_on(team.remote)


def test_a_retraction_names_the_other_conversations_that_had_the_sentence(author):
    first, _ = author.rates("tax", f"{REASON} This keeps the change small.")
    second, _ = author.rates("fee", f"{OTHER} This keeps the change small.", hour=1)
    author.run("share", "push", "--yes")
    assert f"{second.id} lost a quote too" in author.run("share", "retract", first.id).stderr


def test_the_copy_beside_the_store_lists_names_by_time_and_then_in_order(store):
    withhold(store, dict.fromkeys(["qc", "qb"]))
    withhold(store, dict.fromkeys(["qd", "qa"]))
    copy = store.path.with_name(f"{store.path.name}.withheld.json")
    assert [name for name, *_ in json.loads(copy.read_text())] == ["qb", "qc", "qa", "qd"]


def test_a_new_choice_gives_the_store_back_those_that_only_the_copy_had(store):
    copy = store.path.with_name(f"{store.path.name}.withheld.json")
    copy.write_text(json.dumps([["earlier", None, True, 1]]))
    withhold(store, {"later": None})
    copy.unlink()
    assert withheld_names(store) == {"earlier", "later"}
