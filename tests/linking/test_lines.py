"""Links that rest on the lines of a diff."""

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import CART, NEW, OLD, ROUNDED, SHIPPING, rates, rounding_chat
from support.program import run_json
from support.repositories import Repo
from support.store_files import contents
from support.syncing import linked, links, sync


def test_a_link_carries_its_evidence_and_a_sentence(store, shop):
    chat = rounding_chat(shop.path)
    (link,) = links(
        store, shop, shop.commit("Round", {"cart.py": ROUNDED + SHIPPING}, at=after(days=7, seconds=3))
    )
    assert (link.conversation_id, link.matched_files, link.status) == (chat.id, ["cart.py"], "auto")
    assert link.confidence == pytest.approx(0.7 * 2 / 4 + 0.3 * 0.5)
    assert (link.evidence.message_numbers, link.evidence.uncertain) == ([3], False)
    assert link.explanation == "This conversation wrote 2 of the commit's 4 changed lines, in cart.py."


def test_a_bots_bump_of_a_file_that_a_chat_edited_is_not_linked(store, shop):
    ClaudeChat(shop.path).write("package.json", '"left-pad": "1.3.0"').shell("sed -i s/a/b/ package.json")
    commit = shop.commit(
        "Bump", {"package.json": '"left-pad": "1.3.0"'}, at=after(days=1), author="dependabot[bot]"
    )
    assert linked(store, shop, commit) == []


def test_a_chat_of_a_minute_ago_that_shares_no_file_is_not_linked(store, shop):
    ClaudeChat(shop.path).prompt("Go").write("other.py", SHIPPING).read("cart.py")
    assert linked(store, shop, shop.commit("Round", {"cart.py": ROUNDED}, at=after(minutes=1))) == []


def test_of_two_chats_in_one_file_the_one_whose_lines_were_committed_wins(store, shop):
    kept = rounding_chat(shop.path)
    ClaudeChat(shop.path, at=after(minutes=5)).edit("cart.py", OLD, "    amount = math.fsum(prices(items))")
    assert linked(store, shop, shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))) == [
        (kept.id, "lines")
    ]


def test_a_line_that_two_chats_wrote_belongs_to_the_later(store, shop):
    rounding_chat(shop.path)
    later = rounding_chat(shop.path, at=after(minutes=30))
    rounding_chat(shop.path, at=after(hours=2))
    assert linked(store, shop, shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))) == [
        (later.id, "lines")
    ]


@pytest.mark.parametrize("is_committed", [True, False])
def test_rewriting_a_whole_file_takes_no_line_from_the_chat_that_wrote_it(shop, is_committed):
    first = ClaudeChat(shop.path).prompt("Add VAT").make("vat.py", rates("vat"))
    text = rates("vat")
    headers = []
    for minutes in (10, 20):
        text = f"HEADER_AFTER_{minutes} = 'for the linter'\n{text}"
        chat = ClaudeChat(shop.path, at=after(minutes=minutes)).prompt("Add a header")
        headers.insert(0, chat.shell(f"cat > vat.py <<'EOF'\n{text}EOF").id)
    (shop.path / "vat.py").write_text(text)
    if is_committed:
        shop.commit("VAT", at=after(hours=1))
    named = [run_json("why", f"vat.py:{number}", cwd=shop.path)["lines"][0] for number in (1, 2, 4)]
    assert [line["conversationId"] for line in named] == [*headers, first.id]


@pytest.mark.parametrize("way", ["mostly dropped", "deleted"])
def test_a_file_written_anew_owes_nothing_to_an_attempt_that_was_given_up(store, shop, way):
    attempt = ClaudeChat(shop.path).write("vat.py", rates("vat"))
    text = rates("vat")
    if way == "deleted":
        attempt.shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: vat.py\n*** End Patch\nEOF")
    else:
        text = text.splitlines(keepends=True)[1] + rates("duty")
    later = ClaudeChat(shop.path, at=after(minutes=10)).write("vat.py", text)
    commit = shop.commit("VAT", {"vat.py": text}, at=after(hours=1))
    assert linked(store, shop, commit) == [(later.id, "lines")]


def test_a_discarded_edit_is_not_linked_though_the_person_replaced_the_same_line(store, shop):
    ClaudeChat(shop.path).edit(
        "cart.py", OLD, f"import decimal\n{NEW}\n    log_amount(amount)\n    audit(items)\n    check(amount)"
    )
    by_hand = CART.replace(OLD, "import decimal\n    amount = decimal.Decimal(0)")
    assert linked(store, shop, shop.commit("My way", {"cart.py": by_hand}, at=after(hours=1))) == []


def test_trivial_lines_prove_nothing(store, shop):
    ClaudeChat(shop.path).edit("cart.py", "", "    else:\n        return None\n}")
    commit = shop.commit(
        "By hand", {"cart.py": f"{ROUNDED}    else:\n        return None\n}}\n"}, at=after(hours=1)
    )
    assert linked(store, shop, commit) == []


def test_a_line_that_was_committed_once_is_not_the_chats_when_somebody_writes_it_again(store, shop):
    rounding_chat(shop.path)
    shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    assert (
        linked(
            store,
            shop,
            shop.commit("Copy", {"cart.py": f"{ROUNDED}def net(items):\n{NEW}\n"}, at=after(days=2)),
        )
        == []
    )


def test_work_older_than_the_window_is_not_linked(store, shop):
    rounding_chat(shop.path)
    assert linked(store, shop, shop.commit("Round", {"cart.py": ROUNDED}, at=after(days=15))) == []


def test_stashed_work_is_linked_only_to_the_commit_that_finally_holds_it(store, shop):
    chat = rounding_chat(shop.path)
    shop.write("cart.py", ROUNDED)
    shop.git("stash", at=after(minutes=5))
    shop.git("switch", "-c", "other")
    other = shop.commit("Shipping", {"cart.py": CART + SHIPPING}, at=after(minutes=10))
    assert linked(store, shop, other) == []
    shop.git("switch", "main")
    shop.git("stash", "pop")
    assert linked(store, shop, shop.commit("Round", at=after(minutes=20))) == [(chat.id, "lines")]
    assert len(contents(store)["links"]) == 1


@pytest.mark.parametrize(
    "committed",
    [
        'notify(\n    "the invoice is ready",\n    recipients=everyone_on_the_team,\n)\n',
        "notify('the invoice is ready', recipients=everyone_on_the_team)\r\n",
        '\tnotify( "the invoice is ready", recipients = everyone_on_the_team );\n',
    ],
)
def test_a_formatter_or_other_line_endings_do_not_break_the_link(store, shop, committed):
    chat = ClaudeChat(shop.path).write(
        "a.py", "notify('the invoice is ready', recipients=everyone_on_the_team)\n"
    )
    assert linked(store, shop, shop.commit("Notify", {"a.py": committed}, at=after(hours=1))) == [
        (chat.id, "lines")
    ]


def test_lines_that_a_formatter_joined_are_still_the_chats(store, shop):
    chat = ClaudeChat(shop.path).write("a.py", "notify(\n    invoice,\n    everyone,\n)\n")
    assert linked(
        store, shop, shop.commit("Notify", {"a.py": "notify(invoice, everyone)\n"}, at=after(hours=1))
    ) == [(chat.id, "lines")]


def test_an_edit_of_a_few_words_within_a_line(store, shop):
    chat = ClaudeChat(shop.path).edit("cart.py", "item.price", "round(item.price, 2)")
    assert linked(store, shop, shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))) == [
        (chat.id, "lines")
    ]


def test_a_chat_that_only_removed_lines(store, shop):
    chat = ClaudeChat(shop.path).edit("cart.py", OLD + "\n", "")
    assert linked(
        store, shop, shop.commit("Drop", {"cart.py": CART.replace(OLD + "\n", "")}, at=after(hours=1))
    ) == [(chat.id, "lines")]


def test_one_chat_committed_in_three_parts_from_the_first_commit_to_a_rename(store, repo):
    body = "".join(f"setting_{n} = {n}\n" for n in range(20))
    chat = ClaudeChat(repo.path).write("a.py", body + "last_setting = 1\n").write("b.py", SHIPPING)
    commits = [
        repo.commit("Root", {"a.py": body}, at=after(hours=1)),
        repo.commit("Ship", {"b.py": SHIPPING}, at=after(hours=2)),
    ]
    repo.git("mv", "a.py", "settings.py")
    commits.append(repo.commit("Rename", {"settings.py": body + "last_setting = 1\n"}, at=after(hours=3)))
    assert [linked(store, repo, commit) for commit in commits] == [[(chat.id, "lines")]] * 3


@pytest.mark.parametrize("name", ["資料/案 1.md", "a'b[1].py", "-dash.py"])
def test_names_that_git_would_quote_or_expand(store, shop, name):
    ClaudeChat(shop.path).write(name, SHIPPING)
    (link,) = links(store, shop, shop.commit("Add", {name: SHIPPING}, at=after(hours=1)))
    assert (link.matched_files, link.evidence.kind) == ([name], "lines")


def test_a_merge_is_linked_only_for_lines_of_its_own(store, shop):
    def merged(branch, at):
        shop.git("merge", "--no-ff", "--no-commit", "-s", "ours", branch)
        return shop.commit("Merge", {"cart.py": ROUNDED} if branch == "second" else {"b.py": SHIPPING}, at=at)

    for branch in ("first", "second"):
        shop.git("switch", "-c", branch, "main")
        shop.commit(branch, {"b.py": SHIPPING} if branch == "first" else {"c.py": "x"}, at=after(hours=1))
    shop.git("switch", "main")
    author = ClaudeChat(shop.path).write("b.py", SHIPPING)
    clean = merged("first", after(hours=2))
    author.at(after(hours=2)).shell("git commit -m Merge", f"[main {clean[:7]}] Merge")
    resolver = rounding_chat(shop.path, at=after(hours=3))
    assert (linked(store, shop, clean), linked(store, shop, merged("second", after(hours=4)))) == (
        [],
        [(resolver.id, "lines")],
    )


def test_a_year_old_repository_is_linked_without_being_changed_and_a_second_run_changes_nothing(store, shop):
    for month in range(12):
        ClaudeChat(shop.path, at=after(days=-25 + month * 25)).write(
            f"m{month}.py", f"month_number = {month}"
        )
        shop.commit("Month", {f"m{month}.py": f"month_number = {month}"}, at=after(days=-24 + month * 25))
    before = {file: file.read_bytes() for file in shop.path.rglob("*") if file.is_file()}
    sync(store)
    first, again = contents(store), sync(store)
    assert (len(first["links"]), again.conversations_changed, again.commits_recorded, contents(store)) == (
        12,
        0,
        0,
        first,
    )
    assert {file: file.read_bytes() for file in shop.path.rglob("*") if file.is_file()} == before


def test_the_users_git_configuration_changes_nothing(store, shop, home):
    chat = rounding_chat(shop.path)
    commit = shop.commit(
        "Rundung ü", {"cart.py": ROUNDED, ".gitattributes": "*.py diff=upper"}, at=after(hours=1)
    )
    (home / ".gitconfig").write_text(
        "[color]\nui = always\n[diff]\nnoprefix = true\nexternal = false\nrenames = copies\n"
        "orderFile = missing\n"
        '[diff "upper"]\ntextconv = false\n[log]\nshowSignature = true\n'
        "showRoot = false\ndate = relative\nfollow = true\n"
        "[format]\npretty = oneline\n[i18n]\nlogOutputEncoding = UTF-16\n[core]\nabbrev = 5\n"
    )
    assert linked(store, shop, commit) == [(chat.id, "lines")]


def test_a_repository_with_sha256_hashes(store, tmp_path):
    repo = Repo.create(tmp_path / "new", "--object-format=sha256")
    chat = ClaudeChat(repo.path).write("a.py", SHIPPING)
    assert linked(store, repo, repo.commit("Ship", {"a.py": SHIPPING}, at=after(hours=1))) == [
        (chat.id, "lines")
    ]
