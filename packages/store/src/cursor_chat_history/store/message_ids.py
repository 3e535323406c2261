"""A message's id is its conversation's key followed by its number.

One conversation's messages therefore lie together in every table and in the search index, and a search hit
names its conversation without a join. A message's `position` has the same form, so the same ranges serve.
"""

NUMBER_BITS = 24
LAST_NUMBER = (1 << NUMBER_BITS) - 1


def message_id(conversation_key: int, number: int) -> int:
    return conversation_key << NUMBER_BITS | number


def message_range(conversation_key: int, first: int = 1) -> tuple[int, int]:
    """Give the lowest and the highest id that a conversation's messages can have, from number `first` on."""
    return message_id(conversation_key, first), message_id(conversation_key, LAST_NUMBER)


def number_of(message_id: int) -> int:
    return message_id & LAST_NUMBER


def conversation_of(message_id: int) -> int:
    return message_id >> NUMBER_BITS


def messages_of(id_column: str, key_column: str) -> str:
    """Give SQL for "this message belongs to that conversation", in a form that the primary key serves."""
    first = f"({key_column} << {NUMBER_BITS})"
    return f"{id_column} BETWEEN {first} AND {first} + {LAST_NUMBER}"
