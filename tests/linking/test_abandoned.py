"""What was tried in a file and is not there now."""

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import CART, rates
from support.program import run
from support.repositories import Repo
from support.tool_calls import data

CACHED = "cache = RedisCache(host=CACHE_HOST)\nprice = cache.fetch_or_compute(sku)\n"
PLAIN = "price = price_table.lookup(sku)\n"


@pytest.fixture(autouse=True)
def _in_shop(repo, monkeypatch, empty_store):
    repo.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.path))


def context(**arguments):
    return data("get_file_context", {"filePath": "prices.py", **arguments})


def cache_chat(repo):
    chat = ClaudeChat(repo.path, "cache").prompt("Prices are slow to look up, so put them in a Redis cache")
    return chat.make("prices.py", CACHED).finish("Prices now come from the Redis cache.")


def test_a_design_that_the_user_turned_down_is_told_with_their_words(repo):
    chat = cache_chat(repo).prompt("No, drop the cache: stale prices would be charged to customers")
    chat.edit("prices.py", CACHED, PLAIN).finish("Prices are read from the table every time.")
    repo.commit("Look prices up", {"prices.py": PLAIN}, at=after(hours=1))
    (attempt,) = context()["abandoned"]
    assert (attempt["fate"], attempt["why"]["speaker"]) == ("discarded", "user")
    assert "stale prices would be charged" in attempt["why"]["text"]
    assert "RedisCache" in attempt["code"]
    assert "Tried here, and not there now" in run("why", "prices.py", cwd=repo.path).stdout


def test_work_that_another_conversation_replaced_comes_before_the_conversations(repo):
    cache_chat(repo)
    repo.commit("Cache prices", {"prices.py": CACHED}, at=after(hours=1))
    later = ClaudeChat(repo.path, "table", after(days=1))
    later.prompt("Get rid of the cache, because it served stale prices").edit("prices.py", CACHED, PLAIN)
    repo.commit("Look prices up", {"prices.py": PLAIN}, at=after(days=1, hours=1))
    found = context()
    assert [item["conversation"]["fate"] for item in found["conversations"]] == ["present", "replaced"]
    (attempt,) = found["abandoned"]
    assert (attempt["conversationId"], attempt["fate"]) == ("claude-code:cache", "replaced")
    assert (attempt["whyIn"], "stale prices" in attempt["why"]["text"]) == (later.id, True)
    assert "Look prices up" in attempt["removedBy"]
    shown = run("why", "prices.py", cwd=repo.path).stdout
    assert shown.index("Taken out by") < shown.index("It wrote 1 of the lines")
    assert list(found).index("abandoned") < list(found).index("conversations") < list(found).index("commits")


def test_work_that_a_person_took_out_is_told_with_their_commit(repo):
    cache_chat(repo)
    repo.commit("Cache prices", {"prices.py": CACHED}, at=after(hours=1))
    removal = repo.commit("Drop the cache\n\nIt went stale.", {"prices.py": PLAIN}, at=after(days=1))
    assert context()["abandoned"][0]["removedBy"] == f"{removal[:7]} Drop the cache It went stale."


def test_work_on_a_branch_that_never_shipped_says_so(repo):
    repo.commit("Add prices", {"prices.py": PLAIN}, at=after(days=-20))
    repo.git("switch", "-qc", "cache")
    chat = cache_chat(repo).prompt("We won't merge this until the cache can be invalidated")
    unmerged = repo.commit("Cache prices", {"prices.py": CACHED}, at=after(hours=1))
    repo.git("switch", "-q", "main")
    found = context()
    (attempt,) = found["abandoned"]
    assert (attempt["conversationId"], attempt["fate"]) == (chat.id, "unmerged")
    assert "won't merge this" in attempt["why"]["text"]
    assert [item["commit"]["commitHash"] for item in found["commits"] if item.get("unmerged")] == [unmerged]


def test_an_unrelated_prompt_is_not_given_as_why_work_was_dropped(repo):
    cache_chat(repo).prompt("No rush, but what is the weather like in Lisbon?")
    repo.commit("Add prices", {"prices.py": PLAIN}, at=after(hours=1))
    assert "why" not in context()["abandoned"][0]


def test_code_that_moved_to_another_file_or_was_mended_at_once_was_not_abandoned(repo):
    slip = "price = price_tabel.lookup(sku)\n"
    chat = cache_chat(repo).prompt("Put that in a module of its own").edit("prices.py", CACHED, slip)
    chat.make("cache.py", CACHED).edit("prices.py", slip, PLAIN)
    repo.commit("Cache prices", {"prices.py": PLAIN}, at=after(hours=1))
    assert "abandoned" not in context()


def test_another_projects_attempt_is_not_told(repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    chat = ClaudeChat(other.path).prompt("Cache Acme's prices in Redis, because each lookup is too slow")
    chat.write(repo.path / "prices.py", CACHED)
    repo.commit("Add prices", {"prices.py": PLAIN}, at=after(hours=1))
    assert "abandoned" not in context()
    assert len(context(allProjects=True)["abandoned"]) == 1


def test_what_was_abandoned_is_not_published(repo):
    cache_chat(repo)
    repo.commit("Add prices", {"prices.py": PLAIN}, at=after(hours=1))
    assert "RedisCache" not in run("why", "prices.py", "--format", "markdown", cwd=repo.path).stdout


def test_of_the_removing_commit_only_the_part_about_that_work_is_told(repo):
    cache_chat(repo)
    repo.commit("Cache prices", {"prices.py": CACHED}, at=after(hours=1))
    body = "- Sort the report by name.\n- Take `RedisCache` out, since its host was often down."
    repo.commit(f"Tidy up\n\n{body}", {"prices.py": PLAIN}, at=after(days=1))
    (attempt,) = context()["abandoned"]
    assert attempt["removedBy"].endswith("Tidy up Take `RedisCache` out, since its host was often down.")


def test_a_remark_on_something_else_in_the_removing_turn_is_not_its_why(repo):
    cache_chat(repo)
    repo.commit("Cache prices", {"prices.py": CACHED}, at=after(hours=1))
    later = ClaudeChat(repo.path, "table", after(days=1))
    later.prompt("Don't apply migrations by hand, use the script instead").edit("prices.py", CACHED, PLAIN)
    repo.commit("Drop the cache", {"prices.py": PLAIN}, at=after(days=1, hours=1))
    (attempt,) = context()["abandoned"]
    assert ("why" in attempt, "Drop the cache" in attempt["removedBy"]) == (False, True)


@pytest.mark.parametrize(
    "files",
    [
        {"prices.py": CACHED.replace("RedisCache", "ValkeyCache").replace("fetch_or_compute", "get_or_set")},
        {"prices.py": PLAIN, "far/away/store.py": CACHED.replace("CACHE_HOST", "settings.host")},
    ],
    ids=["renamed", "moved and touched up"],
)
def test_code_that_lives_on_in_other_words_was_not_abandoned(repo, files):
    cache_chat(repo)
    repo.commit("Cache prices", {"prices.py": CACHED}, at=after(hours=1))
    repo.commit("Rework the cache", files, at=after(days=1))
    assert "abandoned" not in context()


@pytest.mark.parametrize(("prompt", "is_told"), [("Now look it up", False), ("No, drop the timeout", True)])
def test_a_single_line_is_told_only_if_the_user_refused_it(repo, prompt, is_told):
    timeout = "lookup_timeout = minutes(5)\n"
    chat = ClaudeChat(repo.path).prompt("Lookups hang, so give each a timeout").make("prices.py", timeout)
    chat.prompt(prompt).edit("prices.py", timeout, PLAIN)
    repo.commit("Look prices up", {"prices.py": PLAIN}, at=after(hours=1))
    assert ("abandoned" in context()) == is_told


def test_an_experiment_that_the_agent_cleared_away_is_not_told(repo):
    chat = ClaudeChat(repo.path).prompt("Why is the total wrong?")
    chat.say("The probe rates show where the cent goes, because each tier is computed on its own.")
    chat.make("prices.py", rates("probe")).finish("It is the rounding.")
    repo.commit("Look prices up", {"prices.py": PLAIN}, at=after(hours=1))
    assert "abandoned" not in context()


@pytest.mark.parametrize(
    "words",
    [
        "A RedisCache for the prices feels like clutter, because lookups are rare, or is it usual?",
        "Revert the change that took the RedisCache out, because the price lookups are slow",
    ],
    ids=["a doubt", "a revert"],
)
def test_words_that_do_not_give_its_purpose_are_not_why_it_was_tried(repo, words):
    chat = ClaudeChat(repo.path).prompt(words).finish("It is usual.").prompt("Do it")
    chat.make("prices.py", CACHED)
    repo.commit("Cache prices", {"prices.py": CACHED}, at=after(hours=1))
    repo.commit("Drop the cache", {"prices.py": PLAIN}, at=after(days=1))
    assert "tried" not in context()["abandoned"][0]


def test_a_labelled_detail_is_not_why_it_was_tried(repo):
    chat = ClaudeChat(repo.path).prompt("Go on")
    chat.say("Host down: the `RedisCache` must fail silently, because prices can be computed again.")
    chat.make("prices.py", CACHED)
    repo.commit("Cache prices", {"prices.py": CACHED}, at=after(hours=1))
    repo.commit("Drop the cache", {"prices.py": PLAIN}, at=after(days=1))
    assert "tried" not in context()["abandoned"][0]


def test_words_that_took_out_other_lines_of_an_edit_are_not_given_for_the_line_shown(repo):
    warming = "warm_all = preload(top_sellers)\nschedule(warm_all, hourly)\n"
    code = f"class RedisCache(Base):\n    host = find_host(region)\n{warming}"
    chat = ClaudeChat(repo.path).prompt("Cache prices").make("prices.py", code)
    repo.commit("Cache prices", {"prices.py": code}, at=after(hours=1))
    chat.at(after(hours=2)).prompt("No, drop the hourly preload of top sellers").edit(
        "prices.py", warming, ""
    )
    repo.commit("Drop the RedisCache", {"prices.py": PLAIN}, at=after(days=1))
    (attempt,) = context()["abandoned"]
    assert ("RedisCache" in attempt["code"], "why" in attempt) == (True, False)


@pytest.mark.parametrize(("path", "is_told"), [("prices.py", True), ("test_prices.py", False)])
def test_a_large_function_that_went_without_a_word_is_told_unless_it_is_a_test(repo, path, is_told):
    code = f"def check_every_tier(basket):\n{rates('probe', 20)}"
    ClaudeChat(repo.path).prompt("Go on").make(path, code)
    repo.commit("One", {path: code}, at=after(hours=1))
    repo.commit("Two", {path: PLAIN}, at=after(days=1))
    assert ("abandoned" in context(filePath=path)) == is_told
