"""The `store.db` in which Cursor's command-line agent keeps one chat, as a tree of blobs."""

import sqlite3

from cursor_chat_history.readers.agents.cursor import protobuf, wire
from cursor_chat_history.readers.formats.fitting import fit_json
from cursor_chat_history.readers.formats.report import UnreadableSourceError

_BLOB_ID_BYTES = 32


def read_meta(connection: sqlite3.Connection) -> wire.CliMeta:
    row = connection.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
    if not row:
        return wire.CliMeta()
    try:
        data = bytes.fromhex(row[0] or "")
    except ValueError:
        raise UnreadableSourceError("unknown layout: its meta row is not hexadecimal") from None
    return fit_json(data, wire.CliMeta)


def read_blob(connection: sqlite3.Connection, blob_id: str) -> bytes:
    """One blob, which is empty if it is not there."""
    row = connection.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (blob_id,)).fetchone()
    if not row:
        return b""
    return row[0] or b""


def read_messages(connection: sqlite3.Connection, root: bytes) -> list[wire.AgentMessage]:
    """The messages that the root lists, after those that were compacted. Others are abandoned branches."""
    message_lists = []
    for compacted in protobuf.values(root, protobuf.COMPACTED_FIELD):
        if len(compacted) == _BLOB_ID_BYTES:
            message_lists.append(read_blob(connection, compacted.hex()))
        else:
            message_lists.append(compacted)
    message_lists.append(root)

    blob_ids: list[bytes] = []
    for message_list in message_lists:
        earlier = set(blob_ids)
        listed = protobuf.values(message_list, protobuf.MESSAGES_FIELD)
        blob_ids += [blob_id for blob_id in listed if blob_id not in earlier]
    return [fit_json(read_blob(connection, blob_id.hex()), wire.AgentMessage) for blob_id in blob_ids]
