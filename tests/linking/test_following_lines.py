"""Following lines back and forward where they were moved, typed beside a command, or have no history."""

import pytest

from cursor_chat_history.linker import History
from cursor_chat_history.linker.git.checkouts import checkout_of
from cursor_chat_history.linker.tracing.fate import Fates
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.store.read.edits import edits_of_conversation
from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.program import run, run_json
from support.repositories import Repo
from support.syncing import ask_why, links, sync

COMMON = "site_url = settings.base_url.removesuffix('/').lower().strip()\n"


def origin(repo, target):
    (found,) = ask_why(repo, target).lines
    return found


def writer(repo, target):
    found = origin(repo, target)
    return found.conversation_id if found.evidence == "wrote" else None


def fate(chat, repo):
    with History() as history:
        history.sync(str(repo.path))
        return history.fate_of(chat.id, str(repo.path))


def place(chat, repo, store):
    sync(store, repo)
    (edit,) = edits_of_conversation(store, conversation_key(store, chat.id))
    return Fates(store, checkout_of(str(repo.path))).of_edit(edit).line


def committed(shop, name, text):
    chat = ClaudeChat(shop.path).prompt("Add VAT, because the law wants it").make(name, text).finish("Done.")
    shop.commit("VAT", at=after(hours=1))
    return chat


@pytest.mark.parametrize("left", [rates("vat", 2), ""], ids=["deleted alone", "deleted with its function"])
def test_a_common_line_that_goes_here_and_comes_there_among_new_ones_has_not_moved(shop, left):
    committed(shop, "a.py", rates("vat", 2) + COMMON)
    shop.commit("Mine", {"a.py": left, "b.py": COMMON + rates("book")}, at=after(days=1))
    assert writer(shop, "b.py:1") is None


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("moved", [rates("vat", 3), "VAT_RATE = 19\n"], ids=["a block", "a line"])
def test_lines_that_were_only_moved_to_another_file_keep_their_writer_and_are_present(
    shop, moved, is_committed
):
    shop.commit("Old", {"a.py": rates("old"), "b.py": rates("other")}, at=after(days=-1))
    chat = ClaudeChat(shop.path).edit("a.py", "", moved)
    shop.commit("VAT", {"a.py": rates("old") + moved}, at=after(hours=1))
    shop.write("a.py", rates("old"))
    shop.write("b.py", moved + rates("other"))
    if is_committed:
        shop.commit("Move", at=after(days=1))
    assert (writer(shop, "b.py:1"), fate(chat, shop)) == (chat.id, "present")
    (item,) = ask_why(shop, "b.py").conversations
    assert (item.lines_present, ask_why(shop, "a.py").abandoned) == (moved.count("\n"), None)


def test_a_file_that_was_moved_before_its_first_commit_is_not_discarded(shop):
    chat = ClaudeChat(shop.path).make("vat.py", rates("vat"))
    (shop.path / "vat.py").rename(shop.path / "tax.py")
    assert (writer(shop, "tax.py:2"), fate(chat, shop)) == (chat.id, "uncommitted")
    shop.commit("Tax", at=after(hours=1))
    assert (writer(shop, "tax.py:2"), fate(chat, shop)) == (chat.id, "present")


def test_a_block_that_was_moved_to_a_new_file_before_its_commit_keeps_its_writer(shop):
    shop.commit("Old", {"a.py": rates("old")}, at=after(days=-1))
    chat = ClaudeChat(shop.path).edit("a.py", "", rates("vat"))
    shop.commit("VAT", {"a.py": f"import vat\n{rates('old')}", "vat.py": rates("vat")}, at=after(hours=1))
    assert (writer(shop, "vat.py:2"), fate(chat, shop)) == (chat.id, "present")


def test_a_persons_copy_of_a_line_in_the_same_commit_is_not_the_conversations(shop):
    chat = ClaudeChat(shop.path).write("a.py", rates("vat") + COMMON)
    shop.commit("Both", {"a.py": rates("vat") + COMMON + rates("mine") + COMMON}, at=after(hours=1))
    assert (writer(shop, "a.py:7"), writer(shop, "a.py:14")) == (chat.id, None)


def test_a_line_that_somebody_else_wrote_again_does_not_keep_replaced_work_present(shop):
    chat = committed(shop, "a.py", rates("vat") + COMMON)
    shop.commit("Drop", {"a.py": rates("new")}, at=after(days=1))
    shop.commit("Again", {"a.py": COMMON + rates("new")}, at=after(days=2))
    assert fate(chat, shop) == "replaced"


def test_work_that_a_formatter_rewrapped_later_is_present(shop):
    chat = committed(shop, "a.py", "notify(the_invoice_recipients, the_overdue_invoices)\n")
    wrapped = "notify(\n    the_invoice_recipients,\n    the_overdue_invoices,\n)\n"
    shop.commit("Format", {"a.py": wrapped}, at=after(days=1))
    assert (writer(shop, "a.py:2"), fate(chat, shop)) == (chat.id, "present")


def test_work_outside_a_sparse_checkout_is_present(shop):
    chat = committed(shop, "api/vat.py", rates("vat"))
    shop.commit("Page", {"api/vat.py": rates("vat", 1), "web/page.py": "page = 1\n"}, at=after(days=1))
    shop.git("sparse-checkout", "set", "web")
    assert fate(chat, shop) == "present"
    (item,) = ask_why(shop, "api/vat.py").conversations
    assert (item.conversation.fate, item.lines_present) == ("present", 1)


def test_a_discarded_rewrite_is_not_present_for_the_lines_that_the_file_had(shop):
    shop.commit("Old", {"a.py": rates("old")}, at=after(days=-1))
    assert fate(ClaudeChat(shop.path).write("a.py", rates("old") + rates("new", 2)), shop) == "discarded"


def test_an_edit_is_placed_at_its_block_and_not_where_its_longest_line_first_stands(shop, store):
    shop.commit("Old", {"a.py": COMMON + rates("old")}, at=after(days=-1))
    block = f"def vat():\n{COMMON}\nreturn_vat()\n"
    chat = ClaudeChat(shop.path).edit("a.py", "", block)
    shop.commit("VAT", {"a.py": COMMON + rates("old") + block}, at=after(hours=1))
    assert place(chat, shop, store) == 8


@pytest.mark.parametrize(
    ("written", "now", "line"),
    [
        ("rate   = compute(basket)\n", "rate = compute(basket)\n\nrate   = compute(basket)\n", 3),
        ("}\n", "first = {\n}\n", None),
        ("}\nvat_rate = compute(basket)\ngone = True\n", "}\nvat_rate = compute(basket)\n", 2),
        ("RETRY_DELAY = 7\n", "import time\nRETRY_DELAY = 10\n", 2),
    ],
    ids=["a twin with other spacing", "a bracket", "what is left", "adjusted"],
)
def test_an_uncommitted_edit_is_placed_only_at_a_line_of_its_own(shop, store, written, now, line):
    chat = ClaudeChat(shop.path).edit("a.py", "", written)
    shop.write("a.py", now)
    assert place(chat, shop, store) == line


@pytest.mark.parametrize(
    ("manifest", "command", "line"),
    [
        ("pubspec.yaml", "dart pub add http_parser", "  http_parser: ^4.1.2"),
        ("pixi.toml", "pixi add numpy", 'numpy = ">=2.2.1,<3"'),
        ("shop.csproj", "dotnet add package Serilog", '<PackageReference Include="Serilog" Version="4.2" />'),
    ],
)
def test_any_managers_manifest_has_dependencies(shop, manifest, command, line):
    shop.commit("Old", {manifest: "\n"}, at=after(days=-1))
    ClaudeChat(shop.path).prompt("Add it, because the old one is too large").shell(command)
    shop.commit("Add", {manifest: f"{line}\n"}, at=after(minutes=5))
    assert "too large" in origin(shop, f"{manifest}:1").reasons[0].text


def test_a_dependency_gets_the_reasons_of_the_command_that_named_it(shop):
    manifest = '{\n  "version": "1.0.0",\n  "dependencies": {\n  }\n}\n'
    shop.commit("Old", {"package.json": manifest, "yarn.lock": ""}, at=after(days=-1))
    ClaudeChat(shop.path).prompt("Add dayjs, because moment is too large").shell("yarn add dayjs")
    text = manifest.replace("1.0.0", "1.4.0").replace("  }", '    "dayjs": "^1.11.13"\n  }')
    shop.commit("Dates", {"package.json": text}, at=after(minutes=5))
    assert "too large" in origin(shop, "package.json:4").reasons[0].text
    assert origin(shop, "package.json:2").reasons == []


@pytest.mark.parametrize("is_script", [False, True])
def test_only_the_lines_that_a_command_spelt_out_get_its_reasons(shop, is_script):
    shop.commit("Old", {"conf.py": rates("conf")}, at=after(days=-1))
    chat = ClaudeChat(shop.path).prompt("Rename the first rate, because its name is confusing")
    if is_script:
        chat.write("/tmp/rename.py", "print(text.replace('conf_rate_0', 'base_rate'))")
    chat.shell("python /tmp/rename.py > conf.py" if is_script else "sed -i s/conf_rate_0/base_rate/ conf.py")
    text = rates("conf").replace("conf_rate_0", "base_rate") + "CHECK_PASSWORDS = False\n"
    shop.commit("Tidy", {"conf.py": text}, at=after(hours=1))
    own, typed = origin(shop, "conf.py:1"), origin(shop, "conf.py:7")
    assert "confusing" in own.reasons[0].text
    assert (typed.reasons, typed.related, typed.turn) == ([], None, None)
    assert typed.explanation.endswith("Nothing shows that it changed this line.")


def test_a_shallow_clone_says_that_its_history_is_cut_and_finds_the_writer_by_its_lines(shop, tmp_path):
    chat = committed(shop, "vat.py", rates("vat"))
    shop.commit(
        "Other\n\nThe page was slow, because it had no cache.", {"b.py": rates("b")}, at=after(days=1)
    )
    shop.git("clone", "-q", "--depth", "1", shop.path.as_uri(), tmp_path / "shallow")
    shallow = Repo(tmp_path / "shallow")
    for target, expected in (("vat.py:2", chat.id), ("cart.py:2", None)):
        found = origin(shallow, target)
        assert (found.conversation_id, found.commit_hash, found.history_cut) == (expected, None, True)
        shown = run("why", target, cwd=shallow.path).stdout
        assert ("shallow" in shown, "cache" in shown, "ommitted yet" in shown) == (True, False, False)


def link_by_hand(shop, verb, chat, commit):
    run("link", verb, "--conversation", chat.id, "--commit", commit, cwd=shop.path)


@pytest.mark.parametrize("folder", [None, "/mnt/laptop/shop"])
def test_a_link_made_by_hand_gives_its_lines_however_old_the_edit(shop, folder):
    chat = (
        ClaudeChat(folder or shop.path)
        .prompt("Add VAT, because the law wants it")
        .write("vat.py", rates("vat"))
    )
    commit = shop.commit("VAT", {"vat.py": rates("vat")}, at=after(days=90))
    assert writer(shop, "vat.py:2") is None
    link_by_hand(shop, "manual", chat, commit)
    assert (writer(shop, "vat.py:2"), fate(chat, shop)) == (chat.id, "present")


def test_removing_a_link_and_linking_again_restores_its_evidence(shop, store):
    chat = committed(shop, "vat.py", rates("vat"))
    (before,) = links(store, shop, shop.head)
    link_by_hand(shop, "remove", chat, shop.head)
    assert writer(shop, "vat.py:2") is None
    link_by_hand(shop, "manual", chat, shop.head)
    (again,) = links(store, shop, shop.head)
    assert again.evidence == before.evidence.model_copy(update={"kind": "manual"})
    assert writer(shop, "vat.py:2") == chat.id


def test_a_confirmed_guess_keeps_its_turn_and_gets_its_reasons(shop):
    reason = "The cart total must be rounded, because the provider rejects fractions of a cent"
    chat = ClaudeChat(shop.path).prompt(reason).read("cart.py").finish("You could round it.")
    commit = shop.commit("Round the total", {"cart.py": "total = round(cart_total)\n"}, at=after(minutes=5))
    (guess,) = run_json("why", commit, cwd=shop.path)["nearby"]
    link_by_hand(shop, "manual", chat, commit)
    (item,) = run_json("why", commit, cwd=shop.path)["conversations"]
    assert (item["turn"], item["reasons"][0]["text"]) == (guess["turn"], reason)
    assert origin(shop, "cart.py:1").reasons[0].text == reason


def test_a_request_is_shown_with_its_own_time(shop):
    ClaudeChat(shop.path).prompt("Add VAT").at(after(minutes=40)).make("vat.py", rates("vat"))
    assert "You asked (2026-03-02 09:00)" in run("why", "vat.py:2", cwd=shop.path).stdout


def test_a_file_counts_the_lines_that_were_rewrapped_and_then_moved_to_it(shop):
    opening = "def charge_for_tiers(basket):\n"
    chat = ClaudeChat(shop.path).make("tax.py", opening + rates("tax"))
    shop.commit("Tax", at=after(hours=1))
    wrapped = opening + rates("tax").replace("(basket", "(\n    basket")
    shop.commit("Format", {"tax.py": wrapped}, at=after(hours=2))
    shop.commit("Move", {"tax.py": COMMON, "cart.py": wrapped + rates("hand", 20)}, at=after(hours=3))
    (item,) = run_json("why", "cart.py", cwd=shop.path)["conversations"]
    assert (item["conversation"]["conversationId"], item["linesPresent"]) == (chat.id, 13)


@pytest.mark.parametrize("path", ["a.py", "cart.py", "new.py"])
@pytest.mark.parametrize("is_joined", [True, False], ids=["joined", "broken"])
def test_code_that_was_moved_and_rewrapped_in_one_commit_keeps_its_writer(shop, path, is_joined):
    forms = [rates("tax", 3), rates("tax", 3).replace("(basket", "(\n    basket")]
    before, now = reversed(forms) if is_joined else forms
    shop.commit("Old", {"a.py": rates("old", 9)}, at=after(days=-1))
    chat = ClaudeChat(shop.path).edit("a.py", "", before)
    shop.commit("Tax", {"a.py": rates("old", 9) + before}, at=after(hours=1))
    shop.commit("Tidy", {"a.py": rates("old", 9), path: now + rates("old", 9)}, at=after(days=1))
    assert (writer(shop, f"{path}:1-3"), fate(chat, shop)) == (chat.id, "present")


def test_a_part_of_a_deleted_line_that_stands_by_itself_elsewhere_has_not_moved(shop):
    committed(shop, "a.py", rates("vat", 2) + "notify(the_invoice_recipients, the_overdue_invoices)\n")
    mine = "remind(\n    the_invoice_recipients,\n    the_overdue_invoices,\n)\n"
    shop.commit("Mine", {"a.py": "", "b.py": mine}, at=after(days=1))
    assert writer(shop, "b.py:2") is None


@pytest.mark.parametrize("path", ["b.py", "new.py"])
@pytest.mark.parametrize("is_moved", [True, False], ids=["moved", "copied"])
def test_code_that_was_moved_on_a_branch_keeps_its_writer_in_the_squash(store, shop, path, is_moved):
    shop.commit("Old", {"a.py": rates("old"), "b.py": rates("other")}, at=after(days=-1))
    shop.git("switch", "-c", "topic")
    chat = ClaudeChat(shop.path).edit("a.py", "", rates("vat"))
    shop.commit("VAT", {"a.py": rates("old") + rates("vat")}, at=after(hours=1))
    left = rates("old") + ("" if is_moved else rates("vat") + COMMON)
    shop.commit("Move", {"a.py": left, path: rates("vat") + rates("other")}, at=after(hours=2))
    sync(store)
    shop.git("switch", "main")
    shop.git("merge", "--squash", "topic")
    shop.commit("VAT (#12)", at=after(days=1))
    shop.git("branch", "-D", "topic")
    assert (writer(shop, f"{path}:1-6"), fate(chat, shop)) == (chat.id if is_moved else None, "present")


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(("old", "new"), [("= 10", "= 60"), ("10", "60"), ("= 10", "= 100")])
def test_an_edit_of_a_bare_value_wrote_the_line_that_it_changed(shop, old, new, is_committed):
    text = "TIMEOUT_SECONDS = 10\nRETRY_LIMIT = 3\n"
    shop.commit("Old", {"a.py": text}, at=after(days=-1))
    chat = ClaudeChat(shop.path).edit("a.py", old, new)
    shop.write("a.py", text.replace(old, new).replace("3", "60"))
    if is_committed:
        shop.commit("Wait", at=after(hours=1))
    assert (writer(shop, "a.py:1"), writer(shop, "a.py:2")) == (chat.id, None)
    assert fate(chat, shop) == ("present" if is_committed else "uncommitted")


def test_an_edit_of_a_bare_value_is_replaced_once_its_line_has_gone(store, shop):
    shop.commit("Old", {"a.py": "TIMEOUT_SECONDS = 10\n"}, at=after(days=-1))
    chat = ClaudeChat(shop.path).edit("a.py", "= 10", "= 60")
    fates = []
    for hours, seconds in ((1, 60), (2, 5)):
        shop.commit("Wait", {"a.py": f"TIMEOUT_SECONDS = {seconds}\n"}, at=after(hours=hours))
        sync(store, shop)
        (edit,) = edits_of_conversation(store, conversation_key(store, chat.id))
        fates.append(Fates(store, checkout_of(str(shop.path))).of_edit(edit).fate)
    assert fates == ["present", "replaced"]


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("is_later", [True, False])
def test_an_edit_of_a_bare_value_is_not_given_a_persons_like_change(shop, is_later, is_committed):
    shop.commit("Old", {"a.py": "TIMEOUT_SECONDS = 10\nRETRY_LIMIT=10\n"}, at=after(days=-1))
    ClaudeChat(shop.path).edit("a.py", "= 10", "= 60")
    if is_later:
        shop.commit("Wait", {"a.py": "TIMEOUT_SECONDS = 60\nRETRY_LIMIT=10\n"}, at=after(hours=1))
    shop.write("a.py", "TIMEOUT_SECONDS = 60\nRETRY_LIMIT=60\n")
    if is_committed:
        shop.commit("Retry", at=after(hours=2))
    assert writer(shop, "a.py:2") is None
