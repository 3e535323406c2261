"""The text for a pull request."""

import re

import pytest

from support.claude_chats import after
from support.code import rates

REASON = "Round each tax rate, because the provider rejects fractions"
CACHED = "cache = RedisCache(host=CACHE_HOST)\nprice = cache.fetch_or_compute(sku)\n"
PLAIN = "price = price_table.lookup(sku)\n"


def test_it_has_each_commits_subject_and_reasons_and_no_bookkeeping(team, author):
    chat, commit = author.rates("tax", REASON)
    author.commit("Charge for handling", {"hand.py": rates("hand")}, at=after(hours=2))
    author.push()
    author.run("share", "push", "--yes")
    reader = team.machine("Reader")
    reader.run("share", "pull")
    for machine in (author, reader):
        text = machine.markdown("HEAD~2...HEAD")
        assert re.search(rf"### Add tax\s+> .*{REASON}", text)
        assert text.endswith("- Charge for handling\n")
        assert not re.search(rf"{chat.session[:8]}|{commit[:7]}|%|conversation", text)


def test_a_fault_that_the_branch_mended_is_not_stated_as_open(author):
    chat = author.chat().prompt(REASON).make("tax.py", rates("tax"))
    chat.finish("One tax rate is still wrong, because the top tier of a basket is computed twice.")
    author.commit("Add tax", at=after(hours=1))
    chat.at(after(hours=2)).prompt("The duty is never added to a basket, so parcels are charged too little")
    chat.edit("tax.py", "", rates("duty"))
    author.commit("Add duty", {"tax.py": rates("tax") + rates("duty")}, at=after(hours=3))
    text = author.markdown("HEAD~2...HEAD")
    assert "before this change:** The duty is never added" in text
    assert not re.search(r"agent:\*\* One tax rate is still wrong", text)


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
    assert "tax" not in kept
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


def test_a_long_branch_stays_short(author):
    for number in range(32):
        word = f"tier{number}"
        message = f"Add {word}\n\nIt needs a table, because clause{number}x of law{number}y says so."
        author.commit(message, {f"{word}.py": rates(word)}, at=after(hours=number))
    text = author.markdown("HEAD~32...HEAD")
    assert len(text.splitlines()) < 75
    assert re.search(r"- and \d+ smaller changes\n$", text)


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
    author.commit("Address the review", at=after(hours=1))
    assert ">" not in author.markdown("HEAD")


def branch_text(author, *commits):
    """Make each (message, files) commit, an hour apart, and give the text for them all."""
    for hours, (message, files) in enumerate(commits, start=1):
        author.commit(message, files, at=after(hours=hours))
    return author.markdown(f"HEAD~{len(commits)}...HEAD")


DUTY = ("Add duty\n\nParcels were charged too little.", {"duty.py": rates("duty", 20)})


def test_a_lesser_commit_does_not_pass_for_the_main_work_for_having_a_reason(author):
    text = branch_text(author, DUTY, ("Rewrite the prices", {"prices.py": rates("price", 60)}))
    assert text.endswith("- **Add duty**\n  Parcels were charged too little.\n- **Rewrite the prices**\n")
    assert "###" not in text


def test_a_refactoring_that_prepares_the_work_does_not_lead(author):
    moved = ("refactor: split the tables\n\nOne for each tier.", {"tables.py": rates("table", 22)})
    assert re.findall("### (.*)", branch_text(author, moved, DUTY)) == ["Add duty", "Other changes"]


@pytest.mark.parametrize(
    ("message", "files"),
    [
        ("Address review feedback\n\nOne table for each tier.", {"tiers.py": rates("tier", 90)}),
        ("Update duty.py", {"duty.py": rates("duty", 21)}),
        ("fixup! Add duty", {"duty.py": rates("duty", 21)}),
        ("Fix the top tier\n\nIt is computed twice.", {"duty.py": rates("duty", 14) + rates("top", 9)}),
        ("Simplify the tiers", {"duty.py": rates("duty", 20) + rates("tier", 9)}),
        ("Right tier, but still the wrong basket", {"duty.py": rates("duty", 20) + rates("tier", 9)}),
        ("Round the last tier", {"duty.py": rates("duty", 21)}),
    ],
)
def test_a_commit_that_only_looks_after_the_branchs_own_work_is_left_out(author, message, files):
    text = branch_text(author, DUTY, (message, files))
    assert text == "## What changed, and why\n\n### Add duty\n\nParcels were charged too little.\n"


def test_a_small_fix_of_older_code_is_told(author):
    author.commit("Add fees", {"duty.py": rates("fee")}, at=after(days=-1))
    duty = (DUTY[0], {"duty.py": rates("fee") + rates("duty", 20)})
    fix = ("Fix the top fee\n\nIt was charged twice.", {"duty.py": rates("fee", 5) + rates("duty", 20)})
    assert "- **Fix the top fee**\n  It was charged twice." in branch_text(author, duty, fix)


def test_commits_of_tests_and_documents_are_told_in_one_sentence(author):
    failing = ("Show the missing duty\n\nThis currently fails.", {"tests/test_duty.py": rates("check", 40)})
    text = branch_text(author, failing, DUTY, ("Describe the duty", {"README.md": "Parcels pay duty.\n"}))
    assert text.endswith("too little.\n\nIncludes changes to the tests and documentation.\n")
    assert "fails" not in text


def test_a_bodys_words_about_a_review_are_left_out(author):
    body = "Address the review: parcels were charged too little. Resolves review comments 5 and 6."
    assert branch_text(author, (f"Add duty\n\n{body}", DUTY[1])).endswith(
        "\nparcels were charged too little.\n"
    )


def test_an_item_about_a_name_that_the_branch_later_took_out_is_left_out(author):
    first = ("Add duty\n\n- Charge by tier\n- Keep them in `RedisCache`", {"duty.py": rates("duty") + CACHED})
    text = branch_text(author, first, ("Address the review", {"duty.py": rates("duty")}))
    assert text.endswith("### Add duty\n\n- Charge by tier\n")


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
    assert "- Charge by weight" in branch_text(author, rewrite, later)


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


@pytest.mark.parametrize(("kept", "is_told"), [(20, True), (0, False)])
def test_a_subject_with_a_name_that_went_is_told_while_most_of_its_work_stands(author, kept, is_told):
    first = ("Add duty with RedisCache", {"duty.py": rates("duty", kept) + CACHED})
    second = ("Charge for handling", {"duty.py": rates("duty", kept) + rates("hand", 20)})
    assert ("Add duty" in branch_text(author, first, second)) == is_told


def test_a_small_commit_that_corrects_an_earlier_subject_is_told(author):
    first = ("Add a flat duty", {"duty.py": rates("duty", 20) + rates("flat", 1)})
    second = ("Tiered instead of flat", {"duty.py": rates("duty", 20) + rates("tiered", 1)})
    assert "- Add a flat duty\n- Tiered instead of flat\n" in branch_text(author, first, second)


def test_the_reason_for_the_work_is_quoted_and_not_that_for_a_larger_edit_after_it(author):
    chat = author.chat().prompt(REASON).make("tax.py", rates("tax"))
    chat.prompt("Split the tax table up, because the linter rejects long files").make("b.py", rates("b", 20))
    author.commit("Add tax", at=after(hours=1))
    assert re.findall(r"> \*\*.*\*\* (.*)", author.markdown("HEAD")) == [REASON]


def test_a_conversation_that_only_touched_a_commit_up_does_not_speak_for_it(author):
    author.chat().prompt(REASON).make("tax.py", rates("tax"))
    author.commit("Add tax", {"tables.py": rates("table", 40)}, at=after(hours=1))
    assert ">" not in author.markdown("HEAD")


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
    assert ">" not in author.markdown("HEAD")


def test_the_cause_in_a_request_is_added_to_a_body_that_only_says_what_was_done(author):
    author.chat().prompt(REASON).make("tax.py", rates("tax"))
    author.commit("Add tax\n\nAdd a table with six tiers.", at=after(hours=1))
    assert re.search(rf"six tiers\.\s+> .*{REASON}", author.markdown("HEAD"))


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


REPORT = "Added `compute_tax` to give the tax for each tier of a basket."
PROBLEM = "Baskets are sold without any tax, so the shop pays the rate of each tier itself."
WISH = "I'm trying to charge the tax on every basket before the shop opens abroad."


def reported(chat, words):
    return chat.prompt("go").make("tax.py", rates("tax")).finish(f"Done! Here is a summary:\n\n- {words}")


def planned(chat, words):
    chat.prompt("go").tool(
        "ExitPlanMode", {"plan": f"# Plan\n\n## Context\n\n{words}\n\n## Steps\n\n- Write it"}
    )
    return chat.make("tax.py", rates("tax"))


def requested(chat, words):
    return chat.prompt(words).make("tax.py", rates("tax"))


each_source = pytest.mark.parametrize(
    ("tell", "words"), [(reported, REPORT), (planned, PROBLEM), (requested, WISH)]
)


def text_of_a_bare_commit(author):
    author.commit("Tax for baskets", at=after(hours=1))
    return author.markdown("HEAD")


@each_source
def test_a_commit_with_no_body_is_told_in_the_words_of_its_conversation(author, tell, words):
    chat = tell(author.chat(), words)
    assert f":** {words}" in text_of_a_bare_commit(author)
    author.run("share", "push", "--drop", chat.session[:8])
    assert ">" not in author.markdown("HEAD")


@each_source
@pytest.mark.parametrize(
    "secret", ["db.corp", "ann@example.com", "ghp_" + "a1B2" * 9, "<private>x</private>"]
)
def test_an_account_with_a_secret_stays(author, tell, words, secret):
    tell(author.chat(), f"{words[:-1]} with {secret} in it.")
    assert ">" not in text_of_a_bare_commit(author)


@each_source
def test_an_account_from_a_turn_that_read_another_project_stays(author, tell, words):
    other = author.home / "client"
    author.repo.git("init", "-q", other)
    (other / "bid.py").write_text(rates("bid"))
    tell(author.chat(), words).read(other / "bid.py")
    assert ">" not in text_of_a_bare_commit(author)


def test_a_report_that_was_only_thought_stays(author):
    chat = author.chat().prompt("go").make("tax.py", rates("tax"))
    chat.record("assistant", [{"type": "thinking", "thinking": REPORT}])
    chat.finish(f"<thinking>\nHm.\n\n{REPORT}\n\n</thinking>\nRight.")
    assert ">" not in text_of_a_bare_commit(author)


def test_no_report_takes_the_place_of_a_dropped_quote(author):
    chat = author.chat().prompt(REASON).make("tax.py", rates("tax"))
    chat.finish("Added a line for each tax tier of the baskets.")
    assert "Added a line" in text_of_a_bare_commit(author)
    author.push()
    preview = author.run("share", "push", "--dry-run").stdout
    label = re.search(r"(q[0-9a-f]{7}) [^\n]*Round each", preview)[1]
    author.run("share", "push", "--dry-run", "--drop", label)
    assert "Added a line" not in author.markdown("HEAD")


@pytest.mark.parametrize(
    "words",
    [
        "Added `RedisCache` to keep the tax of each basket.",
        "Raised the tax timeout for baskets to 45m.",
        "Updated the tax for baskets, as you asked.",
        "Moved the tax of baskets into a file of its own.",
    ],
)
def test_a_report_that_the_commit_does_not_bear_out_or_that_is_chat_is_left_out(author, words):
    reported(author.chat(), words)
    assert "report" not in text_of_a_bare_commit(author)


def test_a_report_stands_for_a_subject_that_says_nothing(author):
    reported(author.chat(), f"I've a{REPORT[1:]}")
    author.commit("Some more changes", at=after(hours=1))
    text = author.markdown("HEAD")
    assert REPORT in text
    assert "Some more" not in text


def test_a_quote_ends_before_its_answer_to_the_user(author):
    chat = author.chat().prompt("go").say(f"{REASON}. That's a real scenario, not just an edge case.")
    chat.make("tax.py", rates("tax"))
    assert text_of_a_bare_commit(author).endswith(f"{REASON}.\n")


def test_lines_of_a_body_that_were_ended_by_hand_do_not_run_on(author):
    wrapped = "Parcels were charged too little whenever their weight was asked of\nPostnord."
    text = branch_text(author, (f"Add duty\n\nOrder: tier, then weight\nDefault: none\n\n{wrapped}", DUTY[1]))
    assert "Order: tier, then weight\n\nDefault: none\n" in text
    assert "asked of Postnord." in text


def test_a_file_that_ends_as_it_began_is_not_named(author):
    author.commit("Start", {"README.md": "A shop for parcels.\n"}, at=after(days=-1))
    first = ("Add duty", {"duty.py": rates("duty"), "README.md": rates("note", 30)})
    text = branch_text(author, first, ("wip", {"README.md": "A shop for parcels.\n"}))
    assert text.endswith("- Add duty\n\nMain file: `duty.py`.\n")


def test_the_part_of_a_subject_that_was_reverted_is_told_as_dropped(author):
    first = ("perf: cache prices, look duty up by tier", {"duty.py": rates("duty") + CACHED})
    second = ("Revert the price cache\n\nIt served stale prices.", {"duty.py": rates("duty")})
    kept, dropped = branch_text(author, first, second).split("## Tried and dropped")
    assert "- perf: look duty up by tier" in kept
    assert "cache" not in kept
    assert re.search(r"\*\*cache prices\*\* was reverted in \w+\. It served stale prices", dropped)


def test_a_commit_that_a_later_one_replaces_gives_way_to_it(author):
    first = ("Spool the parcels", {"duty.py": rates("spool", 20)})
    second = ("Fix the stall\n\nReplaces the spool with a stream.", {"duty.py": rates("stream", 20)})
    text = branch_text(author, first, second)
    assert "### Fix the stall" in text
    assert "Spool" not in text


def test_the_fix_of_a_test_that_opens_a_branch_is_told(author):
    author.commit("Check the duty", {"tests/test_duty.py": rates("check")}, at=after(days=-1))
    fix = ("Fix the hanging duty check", {"tests/test_duty.py": rates("check", 4) + rates("wait", 2)})
    assert "Fix the hanging duty check" in branch_text(author, fix, DUTY)


def test_a_later_step_of_some_size_is_told_beside_a_large_feature(author):
    feature = ("Add duty", {"duty.py": rates("duty", 300)})
    step = ("Fall back to the flat fee abroad", {"duty.py": rates("duty", 300) + rates("flat", 20)})
    assert "- Fall back to the flat fee abroad" in branch_text(author, feature, step)
