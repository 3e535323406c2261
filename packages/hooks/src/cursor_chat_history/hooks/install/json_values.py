"""Looking into other people's settings, where anything may be missing or of another type."""


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    found = at(value, *keys)
    return found if isinstance(found, str) else ""


def list_at(value: object, *keys: str) -> list[object]:
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def fields_at(value: object, *keys: str) -> dict[str, object]:
    found = at(value, *keys)
    return found if isinstance(found, dict) else {}
