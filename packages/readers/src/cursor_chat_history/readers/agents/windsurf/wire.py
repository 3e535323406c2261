"""Windsurf's records, as it writes them."""

from msgspec import Struct

from cursor_chat_history.readers.formats.json_records import Flag


class Line(Struct, frozen=True):
    """One line of a transcript. Its step is under a further key, which `type` names."""

    type: str = ""
    status: str = ""


class Step(Struct, frozen=True):
    """A prompt, a reply or a tool call. A call's arguments are beside these fields."""

    user_response: str = ""
    response: str = ""
    output: str = ""
    acknowledgement_type: str = ""
    user_rejected: Flag = False
    exit_code: Flag = 0
