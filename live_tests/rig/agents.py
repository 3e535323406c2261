"""Each agent: its package, its documented settings for another model endpoint, and its tools."""

import json
from abc import ABC, abstractmethod
from pathlib import Path

from rig.script import Call, Json

MADE_UP_KEY = "not-a-real-key-but-long-enough"


class Agent(ABC):
    name: str
    """As conversations' ids have it."""
    label: str
    package: str
    program: str
    reads_prompt_from_input = False
    runs_git_hooks = True

    @abstractmethod
    def configure(self, home: Path, repository: Path, model_url: str) -> dict[str, str]:
        """Leave the home as it is after the agent's first start. Returns the variables to run it with."""

    @abstractmethod
    def one_turn(self) -> list[str]:
        """The arguments that come before the prompt."""

    @abstractmethod
    def allow_everything(self, home: Path) -> dict[str, str]:
        """Have the user's own settings approve every tool. Returns any variables that this takes."""

    @abstractmethod
    def create(self, path: Path, text: str) -> Call: ...

    @abstractmethod
    def read(self, path: Path) -> Call: ...

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def our_tool(self, tool: str, arguments: Json) -> Call: ...


class ClaudeCode(Agent):
    name = "claude-code"
    label = "Claude Code"
    package = "@anthropic-ai/claude-code"
    program = "claude"

    def configure(self, home: Path, repository: Path, model_url: str) -> dict[str, str]:
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [MADE_UP_KEY[-20:]]},
            "projects": {str(repository): {"hasTrustDialogAccepted": True}},
        }
        _save(home / ".claude.json", json.dumps(state, indent=2))
        return {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": MADE_UP_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def one_turn(self) -> list[str]:
        allowed = "Bash,Write,mcp__cursor-chat-history"
        return ["--permission-mode", "acceptEdits", "--allowedTools", allowed, "-p"]

    def allow_everything(self, home: Path) -> dict[str, str]:
        permissions = {"defaultMode": "acceptEdits", "allow": ["Bash", "Edit", "Write", "Read"]}
        _save(home / ".claude/settings.json", json.dumps({"permissions": permissions}))
        return {}

    def create(self, path: Path, text: str) -> Call:
        return Call("Write", {"file_path": str(path), "content": text})

    def read(self, path: Path) -> Call:
        return Call("Read", {"file_path": str(path)})

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def our_tool(self, tool: str, arguments: Json) -> Call:
        return Call(f"mcp__cursor-chat-history__{tool}", arguments)


class Codex(Agent):
    name = "codex"
    label = "Codex"
    package = "@openai/codex"
    program = "codex"

    def configure(self, home: Path, repository: Path, model_url: str) -> dict[str, str]:
        settings = f"""# A scripted model
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[projects.{json.dumps(str(repository))}]
trust_level = "trusted"

[model_providers.scripted]
name = "scripted"
base_url = "{model_url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
        _save(home / ".codex/config.toml", settings)
        return {"SCRIPTED_KEY": MADE_UP_KEY}

    def one_turn(self) -> list[str]:
        return ["exec", "--sandbox", "danger-full-access"]  # its other sandboxes make `.git` read-only

    def allow_everything(self, home: Path) -> dict[str, str]:
        file = home / ".codex/config.toml"
        _save(file, f'sandbox_mode = "danger-full-access"\napproval_policy = "never"\n{file.read_text()}')
        return {}

    def create(self, path: Path, text: str) -> Call:
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return self._call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch")

    def read(self, path: Path) -> Call:
        return self.shell(f"sed -n 1,40p {path.name}")

    def shell(self, command: str) -> Call:
        return self._call("exec_command", {"cmd": command})

    def our_tool(self, tool: str, arguments: Json) -> Call:
        return self._call(f"mcp__cursor_chat_history__{tool}", arguments)

    def _call(self, tool: str, argument: Json | str) -> Call:
        """Its default model calls tools from a script."""
        return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}));")


class CodexWithPlainTools(Codex):
    """Codex with an older model, which calls each tool directly."""

    def configure(self, home: Path, repository: Path, model_url: str) -> dict[str, str]:
        variables = super().configure(home, repository, model_url)
        file = home / ".codex/config.toml"
        _save(file, f'model = "gpt-5.5"\n{file.read_text()}')
        return variables

    def _call(self, tool: str, argument: Json | str) -> Call:
        return Call(tool, argument)


class GeminiCli(Agent):
    name = "gemini-cli"
    label = "Gemini CLI"
    package = "@google/gemini-cli"
    program = "gemini"
    runs_git_hooks = False

    def configure(self, home: Path, repository: Path, model_url: str) -> dict[str, str]:
        settings = """{
  // A scripted model
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false}
}
"""
        _save(home / ".gemini/settings.json", settings)
        return {
            "GOOGLE_GEMINI_BASE_URL": model_url,
            "GEMINI_API_KEY": MADE_UP_KEY,
            "GEMINI_MODEL": "gemini-2.5-pro",  # a named model needs no routing request
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def one_turn(self) -> list[str]:
        return ["--yolo", "-p"]

    def allow_everything(self, home: Path) -> dict[str, str]:
        rule = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\nallowRedirection = true\n'
        _save(home / ".gemini/policies/everything.toml", rule)
        file = home / ".gemini/settings.json"
        context = json.dumps({"includeDirectories": [str(home)]})
        _save(file, file.read_text().replace("{", f'{{"context": {context},', 1))
        return {}

    def create(self, path: Path, text: str) -> Call:
        return Call("write_file", {"file_path": str(path), "content": text})

    def read(self, path: Path) -> Call:
        return Call("read_file", {"file_path": str(path)})

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def our_tool(self, tool: str, arguments: Json) -> Call:
        return Call(f"mcp_cursor-chat-history_{tool}", arguments)


class OpenCode(Agent):
    name = "opencode"
    label = "OpenCode"
    package = "opencode-ai"
    program = "opencode"
    reads_prompt_from_input = True  # it puts quotes around an argument that holds spaces

    def configure(self, home: Path, repository: Path, model_url: str) -> dict[str, str]:
        settings = """{
  "$schema": "https://opencode.ai/config.json",
  "model": "scripted/scripted", // A scripted model
}
"""
        _save(home / ".config/opencode/opencode.jsonc", settings)
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model_url}/v1", "apiKey": MADE_UP_KEY},
            "models": {"scripted": {}},
        }
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"scripted": provider}}),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        }

    def one_turn(self) -> list[str]:
        return ["run"]

    def allow_everything(self, home: Path) -> dict[str, str]:
        file = home / ".config/opencode/opencode.jsonc"
        permission = json.dumps(dict.fromkeys(("*", "bash", "edit", "external_directory"), "allow"))
        _save(file, file.read_text().replace("{", f'{{"permission": {permission},', 1))
        return {}

    def create(self, path: Path, text: str) -> Call:
        return Call("write", {"filePath": str(path), "content": text})

    def read(self, path: Path) -> Call:
        return Call("read", {"filePath": str(path)})

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command})

    def our_tool(self, tool: str, arguments: Json) -> Call:
        return Call(f"cursor-chat-history_{tool}", arguments)


class CopilotCli(Agent):
    name = "copilot"
    label = "Copilot CLI"
    package = "@github/copilot"
    program = "copilot"

    def configure(self, home: Path, repository: Path, model_url: str) -> dict[str, str]:
        _save(home / ".copilot/config.json", json.dumps({"trustedFolders": [str(repository)]}))
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
            "COPILOT_PROVIDER_API_KEY": MADE_UP_KEY,
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
        }

    def one_turn(self) -> list[str]:
        return ["--allow-all-tools", "-p"]

    def allow_everything(self, home: Path) -> dict[str, str]:
        return {"COPILOT_ALLOW_ALL": "true"}

    def create(self, path: Path, text: str) -> Call:
        return Call("create", {"path": str(path), "file_text": text})

    def read(self, path: Path) -> Call:
        return Call("view", {"path": str(path)})

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def our_tool(self, tool: str, arguments: Json) -> Call:
        return Call(f"cursor-chat-history-{tool}", arguments)


def _save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


AGENTS = (ClaudeCode(), Codex(), GeminiCli(), OpenCode(), CopilotCli())
