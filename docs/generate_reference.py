"""Write commands.md and the reference in tools.md from the code. `hatch run docs`; a test checks both."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from cursor_chat_history.cli.app import build_app
from cursor_chat_history.linker import History
from cursor_chat_history.mcp_server.server import build_server

MARK = "<!-- The rest of this page is generated from the code by `hatch run docs`. -->"


def command_reference(command: Any, path: str = "") -> Iterator[str]:
    for name, inner in command.commands.items():
        if hasattr(inner, "commands"):
            yield from command_reference(inner, f"{path}{name} ")
            continue
        yield from (f"## {path}{name}", "", inner.help, "")
        if rows := [_option_row(parameter) for parameter in inner.params]:
            yield from ("| Argument | Default | Meaning |", "|---|---|---|", *rows, "")


def _option_row(parameter: Any) -> str:
    is_option = parameter.opts[0].startswith("-")
    names = (
        [*parameter.opts, *parameter.secondary_opts]
        if is_option
        else [parameter.metavar or parameter.name.upper()]
    )
    default = "required" if parameter.required else parameter.default or ""
    return f"| {', '.join(f'`{name}`' for name in names)} | {default} | {parameter.help} |"


async def tool_reference() -> list[str]:
    server = build_server(History(), "", [])
    lines = []
    for tool in await server.list_tools():
        lines += [
            f"## {tool.name}",
            "",
            tool.description or "",
            "",
            "| Parameter | Type | Default | Note |",
            "|---|---|---|---|",
        ]
        for name, schema in tool.input_schema["properties"].items():
            default = (
                "required" if name in tool.input_schema.get("required", ()) else schema.get("default", "")
            )
            shown = str(default).lower() if isinstance(default, bool) else default
            lines.append(f"| `{name}` | {_type(schema)} | {shown} | {schema.get('description', '')} |")
        lines += [
            "",
            f"Returns {', '.join(f'`{field}`' for field in (tool.output_schema or {})['properties'])}.",
            "",
        ]
    prompts = (f"| `{prompt.name}` | {prompt.description} |" for prompt in await server.list_prompts())
    return [*lines, "## Prompts", "", "| Name | What it does |", "|---|---|", *prompts, ""]


def _type(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    return (
        f"{schema['type']}, {schema['minimum']} to {schema['maximum']}"
        if schema.get("maximum", 1e9) < 1000
        else str(schema["type"])
    )


def pages() -> dict[Path, str]:
    references = {
        "commands.md": list(command_reference(get_command(build_app()))),
        "tools.md": asyncio.run(tool_reference()),
    }
    paths = {Path(__file__).with_name(name): lines for name, lines in references.items()}
    return {
        path: "\n".join([path.read_text("utf-8").partition(MARK)[0] + MARK, "", *lines])
        for path, lines in paths.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
