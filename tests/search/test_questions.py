"""Plain questions and other languages, by words alone."""

import pytest

from cursor_chat_history.store import (
    Filter,
    Message,
    Search,
    Transcript,
    list_conversations,
    record,
    search_conversations,
)


def chat(name, *texts):
    return Transcript(name, "cursor", [Message("user", text) for text in texts])


def ids(found):
    return [row.conversation_id for row in found.conversations]


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("Добавь проверки ввода", "проверка"),
        ("Исправь зелёные кнопки", "Зелёный"),
        ("Οι έλεγχοι αποτυγχάνουν", "έλεγχος"),
        ("Die Prüfungen schlagen fehl", "Prüfung"),
        ("Die Rechnung ist falsch", "Rechnungen"),
        ("Estamos configurando el servidor", "configurar"),
    ],
)
def test_a_word_is_found_with_another_ending(store, said, asked):
    record(store, chat("right", said), chat("other", "Это который провод", "Die Rechte"))
    found = search_conversations(store, Search(asked))
    assert (ids(found), found.partial, bool(found.conversations[0].excerpts[0].highlights)) == (
        ["right"],
        False,
        True,
    )
    assert ids(list_conversations(store, Filter(keywords=[asked]))) == ["right"]


def test_a_word_that_only_begins_alike_is_not_another_form(store):
    record(store, chat("other", "Это который провод"))
    assert ids(search_conversations(store, Search("кот"))) == []


@pytest.fixture
def chats(store):
    filler = [f"Then we looked at step {n} of the long build" for n in range(40)]
    scattered = [
        "The export is slow",
        "A tenant asked",
        "Raise the timeout",
        "It fails at night",
        "Add a large font",
    ]
    record(
        store,
        chat("scattered", *scattered, *filler),
        chat("together", *filler, "The export hits a timeout for each large tenant"),
    )


def test_words_that_share_a_passage_beat_more_that_are_scattered(store, chats):
    found = search_conversations(store, Search("Why did the export fail with a timeout for a large tenant?"))
    assert (ids(found)[0], found.partial, found.nothing_relevant) == ("together", False, None)


def test_an_off_topic_question_is_not_answered_with_chance_words(store, chats):
    found = search_conversations(store, Search("How long did we proof the sourdough in the fridge at night?"))
    assert (ids(found), found.total_found, found.nothing_relevant) == ([], 0, True)
