"""Telling characters that were drawn at random from a name that someone made up."""

from itertools import pairwise

from cursor_chat_history.store.text.secrets.names import words_of

# The letters that often follow each letter. These are 97.5% of the pairs in the words of Python's standard
# library, and under half of all pairs.
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxy b:aceijloprsuy c:acehiklmorstuy d:adefgilnorstuy e:abcdefgiklmnopqrstuvwxy
    f:aefilorstuy g:aeghilnorsu h:aeiortu i:abcdefglmnoprstvxz j:eu k:aeilsw l:abcdefilnopstuy
    m:abdeilmopstu n:acdefgiklmnopstuvy o:abcdfgiklmnoprstuvwx p:adehiloprstuy q:u r:acdefgiklmnoprstuvwy
    s:acdefghiklmnoprstuwy t:abcdefhilmnoprstuwy u:abcdefgilmnoprst v:aeio w:aehinors x:ceipt y:eimnpst z:ei
"""
_COMMON_PAIRS = frozenset((row[0], follower) for row in _FOLLOWERS.split() for follower in row[2:])
_SHORT_WORDS = frozenset(
    """to by id is of in on or as at if no up db ui io ok url xml html http https json jwt sql css js ts pdf
    csv tcp tls ssl ssh rsa ecdsa ecdhe aes gcm cbc sha utf aws sdk rpc grpc dns cpu gpu ctx cfg""".split()  # noqa: SIM905
)
_MOST_IN_WORDS = 0.6
_SURPRISES_PER_CHARACTER = 0.4


def is_random(characters: str) -> bool:
    """Whether a long run of letters and digits changes course too often to be made of words.

    Each new word or number is a surprise, and so is each rare pair of letters. A name has few of them.
    """
    words = words_of(characters)
    if _is_a_sequence("".join(words)):
        return False
    surprises = 0
    in_words = 0
    for word in words:
        if word.isdigit():
            surprises += 1
        elif word not in _SHORT_WORDS:
            rare_pairs = sum(pair not in _COMMON_PAIRS for pair in pairwise(word))
            surprises += 1 + rare_pairs
            if len(word) > 2 and not rare_pairs:
                in_words += len(word)
    length = sum(map(len, words))
    return surprises >= _SURPRISES_PER_CHARACTER * length and in_words < _MOST_IN_WORDS * length


def _is_a_sequence(characters: str) -> bool:
    """Whether most characters repeat the last one or are next to it, as in padding and in an alphabet."""
    small_steps = sum(abs(ord(first) - ord(second)) <= 1 for first, second in pairwise(characters))
    return 2 * small_steps >= len(characters)
