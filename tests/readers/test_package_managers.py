"""The manifests and lock files that package managers' commands change."""

import pytest

from cursor_chat_history.readers.formats.files import absolute_path
from cursor_chat_history.readers.shell.effects import note_effects
from cursor_chat_history.store import Message
from support.claude_chats import ClaudeChat, after
from support.syncing import linked

FILES = {
    "package.json": '{"name": "shop"}',
    "apps/web/package.json": '{"name": "@shop/site"}',
    "apps/web/src/index.js": "",
    "Cargo.toml": "[workspace]",
    "crates/tax/Cargo.toml": '[package]\nname = "shop-tax"',
    "App/App.csproj": "",
    "api/go.mod": "",
    "api/go.sum": "",
    **dict.fromkeys(["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lockb", "Cargo.lock"], ""),
    **dict.fromkeys(["pyproject.toml", "uv.lock", "poetry.lock", "Pipfile", "Pipfile.lock"], ""),
    **dict.fromkeys(["Gemfile", "Gemfile.lock", "composer.json", "composer.lock", ".git/HEAD"], ""),
}


@pytest.fixture(scope="module")
def changed_by(tmp_path_factory):
    """Gives a function that lists the files which a command changes, in a project that uses every manager."""
    root = tmp_path_factory.mktemp("outside") / "shop"
    for name, text in {**FILES, "../pdm.lock": ""}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    folder = absolute_path(str(root))

    def run(command, output=""):
        message = Message("tool", command, tool_kind="shell", output=output)
        note_effects(message, folder)
        return " ".join(touch.path.removeprefix(f"{folder}/") for touch in message.touches)

    return run


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("npm i -D left-pad 2>&1 | tail -3", "package.json package-lock.json"),
        ("npm install", "package-lock.json"),
        ("npm install --no-package-lock x", "package.json"),
        ("npm --prefix apps/web uninstall x", "apps/web/package.json package-lock.json"),
        ("npm install lodash.merge -w apps/web", "apps/web/package.json package-lock.json"),
        ("npm install x -w missing", "package-lock.json"),
        ("cd apps/web/src && pnpm add x", "apps/web/package.json pnpm-lock.yaml"),
        ("cd apps/web && pnpm add -w chart.js", "package.json pnpm-lock.yaml"),
        ("corepack pnpm --filter site add x", "apps/web/package.json pnpm-lock.yaml"),
        ("yarn workspace @shop/site add x", "apps/web/package.json yarn.lock"),
        ("yarn", "yarn.lock"),
        ("bun add --cwd=apps/web x", "apps/web/package.json bun.lockb"),
        ("uv add --dev pytest", "pyproject.toml uv.lock"),
        ("uv add --frozen x", "pyproject.toml"),
        ("python -m poetry lock", "poetry.lock"),
        ("pdm add x", "pyproject.toml"),
        ("pipenv install x", "Pipfile Pipfile.lock"),
        ("cargo +nightly add -p shop-tax serde", "crates/tax/Cargo.toml Cargo.lock"),
        ("cargo add --manifest-path crates/tax/Cargo.toml x", "crates/tax/Cargo.toml Cargo.lock"),
        ("cargo update -p serde", "Cargo.lock"),
        ("go -C api mod tidy", "api/go.mod api/go.sum"),
        ("bundle add rails --version 8", "Gemfile Gemfile.lock"),
        ("composer require a/b", "composer.json composer.lock"),
        ("dotnet add App/App.csproj package X --version 1.2", "App/App.csproj"),
        ("cd App; dotnet remove package X", "App/App.csproj"),
    ],
)
def test_a_command_changes_the_files_that_its_manager_would_find(changed_by, command, files):
    assert changed_by(command) == files


@pytest.mark.parametrize(
    "command",
    [
        *("npm install -g x", "npm i --location=global x", "yarn global add x", "composer global require x"),
        *("cargo install x", "go install x@latest", "uv tool install x", "uv pip install x"),
        *("npm install --dry-run x", "npm install --no-save x", "uv lock --check", "go mod tidy -diff"),
        *("npm ci", "pnpm install --frozen-lockfile", "yarn --immutable", "uv sync --locked"),
        *("pipenv install --deploy", "composer install", "npm ls", "npm version", "npm audit", "yarn test"),
        *("yarn --version", "bundle exec rake", "npm run add", "echo npm install x", "cargo add --help"),
        *("go get x", "cd /nowhere/at/all && npm install x", "cd $APP && npm install x"),
    ],
)
def test_other_commands_change_none(changed_by, command):
    assert changed_by(command) == ""


def test_the_output_can_show_that_nothing_changed(changed_by):
    assert changed_by("npm install x | tail", "npm error code E404") == ""
    assert changed_by("pnpm install", "Lockfile is up to date, resolution step is skipped") == ""


def test_a_new_dependency_is_linked_to_the_conversation_that_added_it(repo, store):
    repo.commit("Begin", {"package.json": "{}\n", "package-lock.json": "{}\n"}, at=after(days=-9))
    chat = ClaudeChat(repo.path).prompt("Add a money library").shell("npm install guilder").finish("Done.")
    files = dict.fromkeys(["package.json", "package-lock.json"], '{"guilder": "2.0.0"}\n')
    assert linked(store, repo, repo.commit("Add it", files, at=after(hours=1))) == [(chat.id, "files")]
