"""Other endings of a word. The index knows those of English, and Snowball's stemmers know the rest."""

import unicodedata
from dataclasses import replace

from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.search.terms import Term
from cursor_chat_history.store.text.words import folded

# A word does not say which language it is in, so each that uses its script has a say.
_LANGUAGES = {
    "CYRILLIC": ("russian",),
    "GREEK": ("greek",),
    "ARABIC": ("arabic",),
    "ARMENIAN": ("armenian",),
    "LATIN": (
        "german",
        "spanish",
        "french",
        "portuguese",
        "italian",
        "dutch",
        "swedish",
        "polish",
        "turkish",
    ),
}
_SHORTEST_STEM = 3
_SHORTEST_LATIN_STEM = 5
_LONGEST_ENDING = 6
_MOST_WORDS_TRIED = 200


def with_other_forms(reading: Reading, term: Term) -> Term:
    """A word in plain ASCII is taken to be English, unless the index does not have it."""
    word = term.text.lower()
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if not word.isalpha() or script not in _LANGUAGES:
        return term
    query = "SELECT 1 FROM message_search WHERE message_search MATCH :match"
    if word.isascii() and (len(word) <= _SHORTEST_LATIN_STEM or reading.exists(query, match=term.match)):
        return term
    import snowballstemmer  # slow, and most searches do without

    forms: set[str] = set()
    for language in _LANGUAGES[script]:
        stem_of = snowballstemmer.stemmer(language).stemWord
        stem = folded(stem_of(word))
        if len(stem) >= (_SHORTEST_LATIN_STEM if script == "LATIN" else _SHORTEST_STEM):
            # The index keeps the accents of scripts other than Latin.
            beginnings = {stem, stem_of(word), word[: len(stem)]}
            alike = (other for start in beginnings for other in _words_beginning(reading, start))
            forms.update(other for other in alike if stem in (folded(other), folded(stem_of(other))))
    return replace(term, other_forms=tuple(sorted(forms)))


def _words_beginning(reading: Reading, start: str) -> list[str]:
    return reading.column(
        str,
        """SELECT term FROM message_words
        WHERE term >= :start AND term < :end AND length(term) <= :longest
        LIMIT :most""",
        start=start,
        end=start + "\U0010ffff",
        longest=len(start) + _LONGEST_ENDING,
        most=_MOST_WORDS_TRIED,
    )
