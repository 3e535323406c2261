"""Failures that a user can act on. Each message names the cause and, where there is one, the way out."""


class HistoryError(Exception):
    """The base of every expected failure; its message is fit to show as it is."""


class InvalidInputError(HistoryError):
    """An argument cannot be understood, or is past a limit."""


class NotFoundError(HistoryError):
    """No conversation, commit or file goes by that name."""


class AmbiguousError(HistoryError):
    """A shortened id or hash fits more than one thing."""


class StoreError(HistoryError):
    """The store cannot be opened, read or written."""


class CorruptStoreError(StoreError):
    """The store's file is damaged. It is left as it is."""


class ReplacedStoreError(StoreError):
    """Another file replaced the store in the middle of some work, which must be done again."""


class NewerStoreError(StoreError):
    """A later release wrote the store. It is left as it is."""
