"""The text for a pull request."""

import re

import pytest

from support.claude_chats import after
from support.code import rates

REASON = "Round each tax rate, because the provider rejects fractions"
CACHED = "cache = RedisCache(host=CACHE_HOST)\nprice = cache.fetch_or_compute(sku)\n"
PLAIN = "price = price_table.lookup(sku)\n"


def main_and_others(text):
    """List the subjects of a text's main commits, and those that it folds away."""
    return re.findall(r"\*\*(.*)\*\* \([0-9a-f]{7}", text), re.findall(r"^- [0-9a-f]{7} (.*)", text, re.M)


def test_it_has_each_commits_subject_and_reasons_and_no_bookkeeping(team, author):
    chat, commit = author.rates("tax", REASON)
    author.commit("Charge for handling", {"hand.py": rates("hand")}, at=after(hours=2))
    author.push()
    author.run("share", "push", "--yes")
    reader = team.machine("Reader")
    reader.run("share", "pull")
    for machine in (author, reader):
        text = machine.markdown("HEAD~2...HEAD")
        assert re.search(rf"- \*\*Add tax\*\* \({commit[:7]}\)\s+> .*{REASON}", text)
        assert main_and_others(text) == (["Add tax", "Charge for handling"], [])
        assert not re.search(rf"{chat.session[:8]}|%|conversation", text)


def test_a_fault_that_the_branch_mended_is_not_stated_as_open(author):
    chat = author.chat().prompt(REASON).make("tax.py", rates("tax"))
    chat.finish("One tax rate is still wrong, because the top tier of a basket is computed twice.")
    author.commit("Add tax", at=after(hours=1))
    chat.at(after(hours=2)).prompt("The duty is never added to a basket, so parcels are charged too little")
    chat.edit("tax.py", "", rates("duty"))
    author.commit("Add duty", {"tax.py": rates("tax") + rates("duty")}, at=after(hours=3))
    text = author.markdown("HEAD~2...HEAD")
    assert "before this commit:** The duty is never added" in text
    assert "still wrong" not in text


def test_work_that_a_later_commit_took_out_is_told_as_dropped_and_not_explained(author):
    author.chat().prompt("Cache prices in Redis, because lookups are slow").make("prices.py", CACHED)
    author.commit("Cache prices", at=after(hours=1))
    message = "Read the table\n\nThe `RedisCache` served stale prices."
    removal = author.commit(message, {"prices.py": PLAIN}, at=after(hours=2))
    kept, dropped = author.markdown("HEAD~2...HEAD").split("## Tried and dropped")
    assert "lookups are slow" not in kept
    assert re.search(rf"RedisCache.* in `prices.py` was taken out in {removal[:7]}\. .*stale prices", dropped)


def test_a_reverted_commit_is_told_as_dropped(author):
    _, commit = author.rates("tax", REASON)
    author.repo.git("revert", "--no-commit", commit)
    author.commit(f"Revert it\n\nThis reverts commit {commit}.\n\nThe law has changed.", at=after(hours=2))
    kept, dropped = author.markdown("HEAD~2...HEAD").split("## Tried and dropped")
    assert main_and_others(kept) == ([], ["Add tax", "Revert it"])
    assert re.search(r"\*\*Add tax\*\* was reverted in \w+\. The law has changed\.", dropped)


def test_of_work_that_was_never_committed_only_the_refusal_leaves(author):
    chat = (
        author.chat().prompt("Cache prices for zanzibar, because lookups are slow").make("prices.py", CACHED)
    )
    chat.prompt("No, drop the cache: stale prices would be charged").edit("prices.py", CACHED, PLAIN)
    author.commit("Look prices up", {"prices.py": PLAIN}, at=after(hours=1))
    text = author.markdown("HEAD")
    assert "stale prices would be charged" in text.partition("## Tried and dropped")[2]
    assert not re.search("zanzibar|Redis", text)
    author.run("share", "push", "--drop", chat.session[:8])
    assert "stale" not in author.markdown("HEAD")


def test_barred_passages_do_not_use_up_the_places(author):
    reason = "Each tax rate must be rounded for the basket, because the provider rejects fractions."
    chat = author.chat().prompt("Add the rates")
    for host, cause in (("db", "audits need it"), ("vault", "the law says so"), ("erp", "refunds fail")):
        chat.say(f"Each tax rate must be computed for the basket's tier on {host}.corp, because {cause}.")
    chat.say(reason)
    chat.make("tax.py", rates("tax"))
    author.commit("Add tax", at=after(hours=1))
    for target in ("HEAD", "tax.py", "tax.py:1"):
        text = author.markdown(target)
        assert (reason in text, ".corp" in text) == (True, False)


def test_a_long_branch_names_every_commit_and_explains_a_few(author):
    for number in range(32):
        word = f"tier{number}"
        message = f"Add {word}\n\nIt needs a table, because clause{number}x of law{number}y says so."
        author.commit(message, {f"{word}.py": rates(word)}, at=after(hours=number))
    text = author.markdown("HEAD~32...HEAD")
    main, others = main_and_others(text)
    assert (len(main), len(others), text.count("because")) == (15, 17, 6)


def test_a_commits_own_list_is_given_whole_and_no_chat_stands_for_it(author):
    author.chat().prompt("Round each tax rate, because the provider rejects fractions").make(
        "tax.py", rates("tax")
    )
    items = "- Round each tax rate, since the provider rejects fractions\n- Fail on an unknown tier"
    author.commit(
        f"Mend the tax\n\nTwo faults:\n{items}\n\nResolves #12\n\nSigned-off-by: A", at=after(hours=1)
    )
    assert author.markdown("HEAD").endswith(f"\n\nTwo faults:\n\n{items}\n\nResolves #12\n")


def test_a_chats_reference_to_an_issue_closes_nothing(author):
    author.rates("tax", f"{REASON}, and that closes #123 too")
    text = author.markdown("HEAD")
    assert REASON in text
    assert "#123" not in text


def test_a_quote_that_is_not_plainly_about_the_commit_is_left_out(author):
    author.chat().prompt(REASON).make("tax.py", rates("tax"))
    author.commit("Show the shipping banner at checkout", at=after(hours=1))
    assert "> **" not in author.markdown("HEAD")


@pytest.mark.parametrize("subject", ["wip", "Tax", "Address the review"])
def test_a_cause_is_quoted_under_a_subject_that_says_next_to_nothing(author, subject):
    author.chat().prompt(REASON).make("tax.py", rates("tax"))
    author.commit(subject, at=after(hours=1))
    assert REASON.removesuffix(".") in author.markdown("HEAD")


def branch_text(author, *commits):
    """Make each (message, files) commit, an hour apart, and give the text for them all."""
    for hours, (message, files) in enumerate(commits, start=1):
        author.commit(message, files, at=after(hours=hours))
    return author.markdown(f"HEAD~{len(commits)}...HEAD")


DUTY = ("Add duty\n\nParcels were charged too little.", {"duty.py": rates("duty", 20)})


def test_the_main_commits_keep_their_order_and_the_rest_are_folded(author):
    lint = ("fix lint", {"duty.py": rates("duty", 21)})
    text = branch_text(author, DUTY, lint, ("Rewrite the prices", {"prices.py": rates("price", 60)}))
    assert re.sub(r"\b[0-9a-f]{7}\b", "HASH", text).split("\n\n") == [
        "## Main commits",
        "- **Add duty** (HASH)",
        "  Parcels were charged too little.",
        "- **Rewrite the prices** (HASH)",
        "<details><summary>1 other commit</summary>",
        "- HASH Fix lint",
        "</details>\n",
    ]


def test_a_range_with_no_commits_says_so(author):
    assert author.markdown("HEAD...HEAD") == "No commits.\n"


def test_a_branch_whose_subjects_say_nothing_is_told_by_its_largest_commit(author):
    text = branch_text(author, ("Fixes", {"fee.py": rates("fee")}), ("More fixes", DUTY[1]))
    assert main_and_others(text) == (["More fixes"], ["Fixes"])


def test_most_of_the_work_is_not_folded_for_a_subject_that_says_nothing(author):
    text = branch_text(author, ("Lots of changes", {"fee.py": rates("fee", 90)}), DUTY)
    assert main_and_others(text) == (["Lots of changes", "Add duty"], [])


def test_a_folded_subject_does_not_become_markup(author):
    text = branch_text(author, DUTY, ("fixup! </details> @lead", {"duty.py": rates("duty", 21)}))
    assert r"fixup! \</details> @&#8288;lead" in text


def test_a_list_that_does_not_fit_is_left_out_whole(author):
    items = "".join(f"- Charge the parcels of tier {number} by their weight\n" for number in range(50))
    text = branch_text(author, (f"{DUTY[0]}\n\nChanges:\n{items}\nFixes #3", DUTY[1]))
    assert text.endswith("too little.\n\nFixes #3\n")


@pytest.mark.parametrize(
    ("message", "files"),
    [
        ("Address review feedback\n\nOne table for each tier.", {"tiers.py": rates("tier", 90)}),
        ("Update duty.py", {"duty.py": rates("duty", 21)}),
        ("fixup! Add duty", {"duty.py": rates("duty", 21)}),
        ("Fix the top tier\n\nIt is computed twice.", {"duty.py": rates("duty", 19) + rates("top", 1)}),
        ("Simplify the tiers", {"duty.py": rates("duty", 20) + rates("tier", 9)}),
        ("Better tiers", {"duty.py": rates("duty", 20) + rates("tier", 9)}),
        ("Round the last tier", {"duty.py": rates("duty", 21)}),
    ],
)
def test_a_commit_that_only_looks_after_the_branchs_own_work_is_folded(author, message, files):
    text = branch_text(author, DUTY, (message, files))
    assert main_and_others(text) == (["Add duty"], [message.partition("\n")[0]])
    assert "Parcels were charged too little." in text


def test_a_small_fix_of_older_code_is_told(author):
    author.commit("Add fees", {"duty.py": rates("fee")}, at=after(days=-1))
    duty = (DUTY[0], {"duty.py": rates("fee") + rates("duty", 20)})
    fix = (
        "Fix the top fee\n\nIt is waived, because parcels paid it twice.",
        {"duty.py": rates("fee", 5) + rates("duty", 20)},
    )
    assert main_and_others(branch_text(author, duty, fix)) == (["Add duty", "Fix the top fee"], [])


def test_commits_of_tests_and_documents_are_folded(author):
    failing = ("Show the missing duty\n\nThis currently fails.", {"tests/test_duty.py": rates("check", 40)})
    text = branch_text(author, failing, DUTY, ("Describe the duty", {"README.md": "Parcels pay duty.\n"}))
    assert main_and_others(text) == (["Add duty"], ["Show the missing duty", "Describe the duty"])
    assert "fails" not in text


def test_a_commit_keeps_its_reasons_when_a_review_rewrites_its_lines(author):
    text = branch_text(author, DUTY, ("Address the review", {"duty.py": rates("levy", 20)}))
    assert ("too little" in text, "revised" in text) == (True, False)


def test_a_commit_whose_lines_were_deleted_again_is_folded(author):
    trace = ("Trace the tiers\n\nThey are slow.", {"trace.py": rates("trace", 20)})
    text = branch_text(author, DUTY, trace, ("wip", {"trace.py": "\n"}))
    assert main_and_others(text) == (["Add duty"], ["Trace the tiers", "Wip"])


def test_an_item_about_a_name_that_the_branch_later_took_out_is_left_out(author):
    first = ("Add duty\n\n- Charge by tier\n- Keep them in `RedisCache`", {"duty.py": rates("duty") + CACHED})
    text = branch_text(author, first, ("Address the review", {"duty.py": rates("duty")}))
    assert ("- Charge by tier" in text, "RedisCache" in text) == (True, False)


def test_a_quote_about_what_the_branch_later_dropped_is_left_out(author):
    words = "Show the basket with its rounded tier count, because customers ask for it"
    author.chat().prompt(words).make("tax.py", rates("tax") + rates("count", 1))
    author.commit("Show the basket", at=after(hours=1))
    assert words in author.markdown("HEAD")
    author.commit("Drop the basket's rounded tier count", {"tax.py": rates("tax")}, at=after(hours=2))
    assert words not in author.markdown("HEAD~2...HEAD")


def test_a_commit_of_some_size_is_told_beside_a_rewrite(author):
    rewrite = ("Rewrite the duty", {"duty.py": rates("duty", 900)})
    later = ("Charge by weight", {"duty.py": rates("duty", 900) + rates("weight", 100)})
    assert "- **Charge by weight**" in branch_text(author, rewrite, later)


def test_a_scoped_package_is_given_as_code(author):
    assert "Use `@shop/duty` now." in branch_text(author, ("Add duty\n\nUse @shop/duty now.", DUTY[1]))


def test_a_teammates_report_of_the_work_is_not_marked_as_from_before_it(team, author):
    report = "Added the rounding of each tax rate in `compute_tax`, because the provider rounds that way."
    author.chat().prompt("Go on").make("tax.py", rates("tax")).finish(report)
    author.commit("Add tax", at=after(hours=1))
    author.push()
    author.run("share", "push", "--yes")
    reader = team.machine("Reader")
    reader.run("share", "pull")
    assert f"**The agent:** {report}" in reader.markdown("HEAD")


def test_a_small_commit_that_corrects_an_earlier_subject_is_told(author):
    first = ("Add a flat duty", {"duty.py": rates("duty", 20) + rates("flat", 1)})
    second = ("Tiered instead of flat", {"duty.py": rates("duty", 20) + rates("tiered", 1)})
    assert re.search(
        r"flat duty\*\* \(\w+, revised in (\w+)\)\s+- \*\*Tiered.* \(\1\)", branch_text(author, first, second)
    )


def test_the_reason_for_the_work_is_quoted_and_not_that_for_a_larger_edit_after_it(author):
    chat = author.chat().prompt(REASON).make("tax.py", rates("tax"))
    chat.prompt("Split the tax table up, because the linter rejects long files").make("b.py", rates("b", 20))
    author.commit("Add tax", at=after(hours=1))
    assert re.findall(r"> \*\*.*\*\* (.*)", author.markdown("HEAD")) == [REASON]


def test_a_conversation_that_only_touched_a_commit_up_does_not_speak_for_it(author):
    author.chat().prompt(REASON).make("tax.py", rates("tax"))
    author.commit("Add tax", {"tables.py": rates("table", 40)}, at=after(hours=1))
    assert "> **" not in author.markdown("HEAD")


@pytest.mark.parametrize(
    "words",
    [
        "Top tier: the tax is computed last, because it depends on the others.",
        "The tax tests need a stub, because the provider cannot be reached.",
        "The manual confirms this is how tax is computed, because tiers add up.",
    ],
)
def test_a_detail_or_a_remark_that_leans_on_the_chat_is_not_quoted(author, words):
    author.chat().prompt("Add the tax").say(words).make("tax.py", rates("tax"))
    author.commit("Add tax", at=after(hours=1))
    assert "> **" not in author.markdown("HEAD")


def test_the_cause_in_a_request_is_added_to_a_body_that_only_says_what_was_done(author):
    author.chat().prompt(REASON).make("tax.py", rates("tax"))
    author.commit("Add tax\n\nAdd a table with six tiers.", at=after(hours=1))
    assert re.search(rf"> .*{REASON}\s+Add a table with six tiers", author.markdown("HEAD"))


def test_dead_code_that_was_cleared_away_is_not_told_as_dropped(author):
    author.chat().prompt("Cache prices").make("prices.py", CACHED)
    author.commit("Cache prices", at=after(hours=1))
    author.commit("Tidy up\n\nRemove the unused `RedisCache`.", {"prices.py": PLAIN}, at=after(hours=2))
    assert "Tried and dropped" not in author.markdown("HEAD~2...HEAD")


def test_a_refusal_that_was_typed_in_haste_is_left_out(author):
    chat = author.chat().prompt("Cache prices").make("prices.py", CACHED)
    chat.prompt("no revert that cache thing and do what i said").edit("prices.py", CACHED, PLAIN)
    author.commit("Look prices up", {"prices.py": PLAIN}, at=after(hours=1))
    assert "Tried and dropped" not in author.markdown("HEAD")


@pytest.mark.parametrize(
    "words",
    [
        "Don't remove the RedisCache, because lookups are too slow without it",
        "No, do not drop the cache. The table is too slow for the checkout.",
        "Why did you remove the RedisCache? We still need the cache.",
        "Keep the RedisCache, and get rid of the logging instead",
    ],
)
def test_words_that_wanted_work_kept_are_not_why_it_went(author, words):
    chat = author.chat().prompt("Cache prices").make("prices.py", CACHED)
    author.commit("Cache prices", at=after(hours=1))
    chat.at(after(hours=2)).prompt(words).edit("prices.py", CACHED, PLAIN)
    author.commit("Drop the RedisCache\n\nIt served stale prices.", {"prices.py": PLAIN}, at=after(hours=3))
    dropped = author.markdown("HEAD~2...HEAD").partition("## Tried and dropped")[2]
    assert dropped.endswith(". It served stale prices.\n")


REFUSAL = "No, revert that cache: stale prices would be charged"


def refuse_then_write(chat):
    chat.prompt("Cache it").edit("prices.py", PLAIN, CACHED)
    chat.prompt(REFUSAL).edit("prices.py", CACHED, PLAIN)
    chat.prompt("Add the tax").edit("prices.py", "", rates("tax"))


def write_then_refuse(chat):
    chat.prompt("Add the tax").edit("prices.py", "", rates("tax"))
    chat.prompt("Cache it").edit("prices.py", PLAIN, CACHED)
    chat.prompt(REFUSAL).edit("prices.py", CACHED, PLAIN)


def refuse_by_checkout(chat):
    chat.prompt("Cache it").edit("prices.py", PLAIN, CACHED)
    chat.prompt(REFUSAL).shell("git checkout prices.py").edit("prices.py", "", rates("tax"))


def refuse_a_file(chat):
    chat.prompt("Cache it").write("redis_store.py", CACHED)
    chat.prompt(REFUSAL).shell("rm redis_store.py").edit("prices.py", "", rates("tax"))


@pytest.mark.parametrize("work", [refuse_then_write, write_then_refuse, refuse_by_checkout, refuse_a_file])
def test_a_refusal_is_told_however_the_work_was_taken_back(author, work):
    author.commit("Look prices up", {"prices.py": PLAIN}, at=after(days=-1))
    work(author.chat())
    author.commit("Add tax", {"prices.py": PLAIN + rates("tax")}, at=after(hours=1))
    text = author.markdown("HEAD")
    assert REFUSAL in text.partition("## Tried and dropped")[2]
    assert "redis" not in text.lower()


def test_a_refusal_of_work_in_other_files_in_a_turn_of_its_own_stays(author):
    chat = author.chat().prompt("Add the tax").make("tax.py", rates("tax"))
    chat.prompt("Cache it").write("prices.py", CACHED).prompt(REFUSAL).edit("prices.py", CACHED, PLAIN)
    author.commit("Add tax", at=after(hours=1))
    assert "stale" not in author.markdown("HEAD")


def test_a_commit_and_its_copy_are_told_once(author):
    message = "Add duty\n\nParcels were charged too little."
    start = author.repo.git("rev-parse", "HEAD").strip()
    first = author.commit(message, {"duty.py": rates("duty")}, at=after(hours=1))
    author.repo.git("reset", "-q", "--hard", start)
    author.commit(message, {"duty.py": rates("duty")}, at=after(hours=2))
    author.repo.git("merge", "-q", "--no-edit", first)
    assert author.markdown(f"{start}...HEAD").count("Add duty") == 1


PROBLEM = "Baskets are currently sold without any tax, so the shop wrongly pays the rate of each tier itself."


def explained(chat, words):
    return chat.prompt("go").say(words).make("tax.py", rates("tax"))


def planned(chat, words):
    chat.prompt("go").tool(
        "ExitPlanMode", {"plan": f"# Plan\n\n## Context\n\n{words}\n\n## Steps\n\n- Write it"}
    )
    return chat.make("tax.py", rates("tax"))


def requested(chat, words):
    return chat.prompt(words).make("tax.py", rates("tax"))


each_source = pytest.mark.parametrize("tell", [explained, planned, requested])


def text_of_a_bare_commit(author):
    author.commit("Tax for baskets", at=after(hours=1))
    return author.markdown("HEAD")


@each_source
def test_a_commit_with_no_body_is_told_in_the_words_of_its_conversation(author, tell):
    chat = tell(author.chat(), PROBLEM)
    assert f":** {PROBLEM}" in text_of_a_bare_commit(author)
    author.run("share", "push", "--drop", chat.session[:8])
    assert "> **" not in author.markdown("HEAD")


@each_source
@pytest.mark.parametrize(
    "secret", ["db.corp", "ann@example.com", "ghp_" + "a1B2" * 9, "<private>x</private>"]
)
def test_an_account_with_a_secret_stays(author, tell, secret):
    tell(author.chat(), f"{PROBLEM[:-1]} with {secret} in it.")
    assert "> **" not in text_of_a_bare_commit(author)


@each_source
def test_an_account_from_a_turn_that_read_another_project_stays(author, tell):
    other = author.home / "client"
    author.repo.git("init", "-q", other)
    (other / "bid.py").write_text(rates("bid"))
    tell(author.chat(), PROBLEM).read(other / "bid.py")
    assert "> **" not in text_of_a_bare_commit(author)


def test_an_account_that_was_only_thought_stays(author):
    chat = author.chat().prompt("go").make("tax.py", rates("tax"))
    chat.record("assistant", [{"type": "thinking", "thinking": PROBLEM}])
    chat.finish(f"<thinking>\nHm.\n\n{PROBLEM}\n\n</thinking>\nRight.")
    assert "> **" not in text_of_a_bare_commit(author)


@pytest.mark.parametrize(
    "words",
    [
        "Added `compute_tax` to give the tax for each tier of the baskets.",
        "Baskets are sold without any tax, because `tax.py:12` returns early.",
        "Confirmed - baskets are sold without any tax, because no tier has a rate.",
    ],
)
def test_a_report_or_a_note_from_the_chat_is_not_quoted(author, words):
    explained(author.chat(), words)
    assert "> **" not in text_of_a_bare_commit(author)


def test_a_body_that_tells_why_gets_no_quote(author):
    requested(author.chat(), PROBLEM)
    author.commit("Tax for baskets\n\nIt is due, because the law has changed.", at=after(hours=1))
    assert "> **" not in author.markdown("HEAD")


def test_a_quote_ends_before_its_answer_to_the_user(author):
    chat = author.chat().prompt("go").say(f"{REASON}. That's a real scenario, not just an edge case.")
    chat.make("tax.py", rates("tax"))
    assert text_of_a_bare_commit(author).endswith(f"{REASON}.\n")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Orders lacked VAT.\n\n| a | b |\n|---|---|\n\nFixes #3", "Orders lacked VAT.\n\nFixes #3\n"),
        (
            "Customs rejected orders with this:\n\n    error: nil duty",
            "Customs rejected orders with this: …\n",
        ),
        ("Notes\n-----\nOrders lacked VAT.", ")\n\nOrders lacked VAT.\n"),
    ],
    ids=["a table", "code", "an underlined heading"],
)
def test_a_bodys_words_are_kept_beside_its_other_parts(author, body, expected):
    assert branch_text(author, (f"Add duty\n\n{body}", DUTY[1])).endswith(expected)


def test_lines_of_a_body_that_were_ended_by_hand_do_not_run_on(author):
    wrapped = "Parcels were charged too little whenever their weight was asked of\nPostnord."
    text = branch_text(author, (f"Add duty\n\nOrder: tier, then weight\nDefault: none\n\n{wrapped}", DUTY[1]))
    assert "Order: tier, then weight\n\nDefault: none\n" in text
    assert "asked of Postnord." in text


@pytest.mark.parametrize(
    ("subject", "count", "ending"),
    [
        ("Add duty", 1, "Changes `0.py`.\n"),
        ("Add duty", 5, ")\n"),
        ("Lots of changes", 5, "Changes `4.py`, `3.py`, `2.py` and 2 other files.\n"),
    ],
)
def test_a_lone_subject_comes_with_its_files_if_they_help(author, subject, count, ending):
    files = {f"{number}.py": rates(f"tier{number}", number + 1) for number in range(count)}
    assert branch_text(author, (subject, files)).endswith(ending)


def test_a_commit_that_was_partly_reverted_is_marked_and_not_explained(author):
    first = ("Cache prices, look duty up\n\nLookups are now instant.", {"duty.py": rates("duty") + CACHED})
    second = ("Revert the price cache\n\nIt served stale prices.", {"duty.py": rates("duty")})
    text = branch_text(author, first, second)
    assert re.search(r"revised in \w+\)\s+- \*\*Revert the price cache.*\s+It served stale prices", text)


def test_a_commit_that_a_later_one_replaces_is_marked_and_not_explained(author):
    first = ("Spool the parcels\n\nThey wait on disk.", {"duty.py": rates("spool", 20)})
    second = ("Fix the stall\n\nReplaces the spool with a stream.", {"duty.py": rates("stream", 20)})
    text = branch_text(author, first, second)
    assert re.search(r"revised in (\w+)\)\s+- \*\*Fix the stall\*\* \(\1\)\s+Replaces the spool", text)


def test_the_fix_of_a_test_that_opens_a_branch_is_told(author):
    author.commit("Check the duty", {"tests/test_duty.py": rates("check")}, at=after(days=-1))
    fix = ("Fix the hanging duty check", {"tests/test_duty.py": rates("check", 4) + rates("wait", 2)})
    assert "**Fix the hanging duty check**" in branch_text(author, fix, DUTY)


def test_a_later_step_of_some_size_is_told_beside_a_large_feature(author):
    feature = ("Add duty", {"duty.py": rates("duty", 300)})
    step = ("Fall back to the flat fee abroad", {"duty.py": rates("duty", 300) + rates("flat", 20)})
    assert "**Fall back to the flat fee abroad**" in branch_text(author, feature, step)
