"""Building a WHERE clause in which what the user typed is always a parameter."""

from dataclasses import dataclass, field


@dataclass
class Where:
    conditions: list[str] = field(default_factory=list)
    parameters: list[object] = field(default_factory=list)

    def add(self, condition: str, *parameters: object) -> None:
        self.conditions.append(f"({condition})")
        self.parameters += (
            p.encode(errors="replace").decode() if isinstance(p, str) else p for p in parameters
        )

    def __str__(self) -> str:
        return " AND ".join(self.conditions) or "1"


def containing(text: str) -> str:
    """A pattern for `LIKE ? ESCAPE '^'` that takes `text` literally."""
    return "%" + text.replace("^", "^^").replace("%", "^%").replace("_", "^_") + "%"


def under(column: str) -> str:
    """Whether `column` is a folder or something inside it. Takes that folder three times."""
    return f"({column} = ? OR ({column} > ? || '/' AND {column} < ? || '0'))"
