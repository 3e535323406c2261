"""What all answers have in common."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

Fate: TypeAlias = Literal["present", "replaced", "unmerged", "uncommitted", "discarded"]
"""What became of a conversation's edits, seen from one checkout."""


class Answer(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, defer_build=True)

    def to_json(self, *, uncut: bool = False) -> dict[str, Any]:
        """With `uncut`, reasons and prompts are given whole."""
        return self.model_dump(mode="json", by_alias=True, context=uncut)


def optional() -> Any:
    """A field that is left out of the JSON when it has no value."""
    return Field(default=None, exclude_if=lambda value: value is None)


class TokenUse(Answer):
    input: int
    output: int
    cached: int
