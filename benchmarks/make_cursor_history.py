"""Build a synthetic Linux Cursor profile, with planted words, for tests and benchmarks."""

import argparse
import hashlib
import itertools
import json
import random
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DDL = "CREATE TABLE {} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"
END_MS, SPAN_MS = 1_767_225_600_000, 365 * 86_400_000  # The year 2025.
PROJECTS = ["shop-api", "web-app", "billing", "infra", "mobile", "docs-site", "etl", "auth-service"]
FOLDERS = ["src", "src/api", "src/auth", "src/db", "src/ui", "tests", "scripts"]
LANGUAGES = {"py": "python", "ts": "typescript", "go": "go", "rs": "rust"}
COMMON = [
    "the",
    "to",
    "a",
    "and",
    "in",
    "is",
    "it",
    "this",
    "that",
    "for",
    "with",
    "file",
    "function",
    "error",
    "test",
    "we",
    "should",
    "not",
    "use",
    "fix",
    "add",
    "return",
    "type",
    "value",
    "request",
    "cache",
    "query",
    "token",
    "user",
    "database",
    "config",
    "retry",
    "timeout",
    "index",
]
EMPTY_FIELDS = [
    "approximateLintErrors",
    "lints",
    "codebaseContextChunks",
    "commits",
    "pullRequests",
    "gitDiffs",
    "attachedCodeChunks",
    "assistantSuggestedDiffs",
    "interpreterResults",
    "images",
    "attachedFolders",
    "toolResults",
    "attachedFoldersNew",
    "userResponsesToSuggestedCodeBlocks",
    "suggestedCodeBlocks",
    "diffsForCompressingFiles",
    "relevantFiles",
    "notepads",
    "capabilities",
    "multiFileLinterErrors",
    "diffHistories",
    "recentLocationsHistory",
    "todos",
    "recentlyViewedFiles",
    "fileDiffTrajectories",
    "docsReferences",
    "webReferences",
    "aiWebSearchResults",
    "cursorRules",
    "attachedFoldersListDirResults",
    "humanChanges",
    "summarizedComposers",
    "contextPieces",
    "editTrailContexts",
    "allThinkingBlocks",
    "diffsSinceLastApply",
    "deletedFiles",
    "supportedTools",
    "consoleLogs",
    "uiElementPicked",
    "attachedFileCodeChunksMetadataOnly",
    "knowledgeItems",
    "documentationSelections",
    "externalLinks",
    "projectLayouts",
    "capabilityContexts",
    "codeBlocks",
]
PHASES = [
    "mutate-request",
    "start-submit-chat",
    "before-submit-chat",
    "chat-stream-finished",
    "before-apply",
    "after-apply",
    "accept-all-edits",
    "composer-done",
    "process-stream",
    "add-pending-action",
]
CONTEXT_FIELDS = [
    "notepads",
    "composers",
    "quotes",
    "selectedCommits",
    "selectedPullRequests",
    "selectedImages",
    "folderSelections",
    "fileSelections",
    "terminalFiles",
    "selections",
    "terminalSelections",
    "selectedDocs",
    "externalLinks",
    "cursorRules",
    "cursorCommands",
    "uiElementSelections",
    "consoleLogs",
]
CONTEXT: Json = {**{f: [] for f in CONTEXT_FIELDS}, "mentions": {f: {} for f in CONTEXT_FIELDS}}
BLANK: Json = {
    "_v": 3, **{f: [] for f in EMPTY_FIELDS}, "capabilityStatuses": {p: [] for p in PHASES},
    "isAgentic": False, "existedSubsequentTerminalCommand": False, "isRefunded": False,
    "existedPreviousTerminalCommand": False, "useWeb": False, "unifiedMode": 2, "requestId": "",
    "tokenCount": {"inputTokens": 0, "outputTokens": 0}, "isQuickSearchQuery": False, "text": "",
}  # fmt: skip
TURN = ("user", "thinking", "read", "assistant", "edit", "read", "edit", "assistant")


def dump(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def uri(path: str) -> Json:
    return {"$mid": 1, "fsPath": path, "external": f"file://{path}", "path": path, "scheme": "file"}


def open_store(folder: Path) -> sqlite3.Connection:
    """Create an empty state.vscdb. Fails on an existing one, so a real profile is never changed."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "state.vscdb").touch(exist_ok=False)
    db = sqlite3.connect(folder / "state.vscdb")
    for table in ("ItemTable", "cursorDiskKV"):
        db.execute(DDL.format(table))
    return db


class Generator:
    """Seeded source of ids, Zipf-distributed text and Cursor records."""

    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        syllables = [c + v for c in "bcdfghklmnprstv" for v in "aeiou"]  # No z or q: see needles.
        invented = ("".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(40_000))
        self.vocabulary = list(dict.fromkeys([*COMMON, *invented]))
        self.weights = list(itertools.accumulate(1 / n for n in range(1, len(self.vocabulary) + 1)))
        stems = self.vocabulary[100:220]
        self.files = [f"{rng.choice(FOLDERS)}/{s}.{rng.choice(list(LANGUAGES))}" for s in stems]
        self.needles: list[Json] = []

    def id(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def words(self, low: int, high: int) -> str:
        count = self.rng.randint(low, high)
        return " ".join(self.rng.choices(self.vocabulary, cum_weights=self.weights, k=count))

    def code(self, lines: int) -> str:
        parts = iter(self.words(lines * 4, lines * 4).split())
        rows = zip(*[parts] * 4, strict=True)
        return "\n".join(f"    {a} = {b}({c}, {d})" for a, b, c, d in rows)

    def tool(self, kind: str, path: str, language: str) -> Json:
        call: Json = {"toolCallId": f"call_{self.id()}", "toolIndex": 0, "modelCallId": self.id(),
                      "status": "completed", "additionalData": {}}  # fmt: skip
        if kind == "read":
            call |= {"tool": 40, "name": "read_file", "rawArgs": dump({"target_file": path})}
            call["params"] = dump({"targetFile": path, "effectiveUri": f"file://{path}"})
            call["result"] = dump({"contents": self.code(self.rng.randint(20, 140))})
            return {"capabilityType": 15, "toolFormerData": call}
        old, new = self.code(8), self.code(self.rng.randint(8, 30))
        diff = "\n".join(s + x for s, t in (("-", old), ("+", new)) for x in t.splitlines())
        call |= {"tool": 38, "name": "search_replace", "userDecision": "accepted"}
        call["rawArgs"] = dump({"file_path": path, "old_string": old, "new_string": new})
        call["params"] = dump({"relativeWorkspacePath": path})
        call["result"] = dump({"diff": {"chunks": [{"diffString": diff}]}})
        block = {"uri": uri(path), "codeBlockIdx": 0, "content": new, "languageId": language}
        return {"capabilityType": 15, "toolFormerData": call, "codeBlocks": [block]}

    def bubble(self, kind: str, path: str, at_ms: int, needle: str) -> Json:
        at = datetime.fromtimestamp(at_ms / 1000, UTC).isoformat(timespec="milliseconds")
        bubble = {**BLANK, "type": 2, "bubbleId": self.id(), "createdAt": at[:-6] + "Z"}
        language = LANGUAGES[path.rpartition(".")[2]]
        if kind in ("read", "edit"):
            return bubble | self.tool(kind, path, language)
        if kind == "thinking":
            return bubble | {"capabilityType": 30, "thinking": {"text": self.words(30, 200)}}
        text = " ".join(filter(None, (self.words(5, 40), needle, self.words(3, 20))))
        if kind == "assistant":
            fence = f"\n\n```{language}\n{self.code(8)}\n```" if self.rng.random() < 0.3 else ""
            return bubble | {"text": f"{text}.\n\n{self.words(20, 250)}.{fence}"}
        paragraph = {"children": [{"text": text, "type": "text"}], "type": "paragraph"}
        return bubble | {
            "type": 1, "text": text, "isAgentic": True, "requestId": self.id(),
            "richText": dump({"root": {"children": [paragraph], "type": "root"}}),
            "modelInfo": {"modelName": "gpt-5"},
            "context": CONTEXT | {"fileSelections": [{"uri": uri(path)}]},
        }  # fmt: skip

    def conversation(self, head: Json, root: str, count: int, plant: bool) -> Iterator[list[str]]:
        """Yield one conversation's cursorDiskKV rows: its bubbles, then its composerData."""
        cid, headers, edited = head["composerId"], [], {}
        paths = [f"{root}/{name}" for name in self.rng.sample(self.files, 4)]
        kinds = [TURN[i % len(TURN)] for i in range(count)]
        role = "assistant" if len(self.needles) % 2 and "assistant" in kinds else "user"
        late = max(i for i, kind in enumerate(kinds) if kind == role) if plant else -1
        for i, kind in enumerate(kinds):
            path, word = self.rng.choice(paths), f"zq{self.id()[:8]}x" if i == late else ""
            bubble = self.bubble(kind, path, head["createdAt"] + i * 20_000, word)
            headers.append({"bubbleId": bubble["bubbleId"], "type": bubble["type"]})
            if kind == "edit" and f"file://{path}" not in edited:
                edited[f"file://{path}"] = {"content": self.code(60), "isNewlyCreated": False}
            if word:
                self.needles.append({"word": word, "conversationId": cid, "messageIndex": i,
                    "bubbleId": bubble["bubbleId"], "role": role, "workspace": root})  # fmt: skip
            yield [f"bubbleId:{cid}:{bubble['bubbleId']}", dump(bubble)]
        yield [f"composerData:{cid}", dump({
            "_v": 10, **head, "text": "", "hasLoaded": True, "status": "completed",
            "fullConversationHeadersOnly": headers, "conversationMap": {}, "isAgentic": True,
            "context": CONTEXT | {"fileSelections": [{"uri": uri(paths[0])}]},
            "originalFileStates": edited, "modelConfig": {"modelName": "gpt-5", "maxMode": False},
        })]  # fmt: skip


def build(home: Path, conversations: int, messages: int, needles: int, seed: int) -> None:
    gen, user = Generator(seed), home / ".config/Cursor/User"
    planted = {(2 * i + 1) * conversations // (2 * needles) for i in range(needles)}
    heads: dict[str, list[Json]] = {}
    with closing(open_store(user / "globalStorage")) as db, db:
        for n in range(conversations):
            root = f"/home/dev/projects/{gen.rng.choice(PROJECTS)}"
            start = END_MS - SPAN_MS + n * SPAN_MS // conversations
            head = {"composerId": gen.id(), "name": gen.words(3, 6).capitalize(),
                    "createdAt": start, "lastUpdatedAt": start + (messages - 1) * 20_000,
                    "unifiedMode": "agent", "forceMode": "edit", "isArchived": False}  # fmt: skip
            heads.setdefault(root, []).append({"type": "head", **head})
            rows = gen.conversation(head, root, messages, n in planted)
            db.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", rows)
    for root, composers in heads.items():
        folder = user / "workspaceStorage" / hashlib.sha256(root.encode()).hexdigest()[:32]
        with closing(open_store(folder)) as db, db:
            value = dump({"allComposers": composers, "selectedComposerIds": []})
            db.execute("INSERT INTO ItemTable VALUES ('composer.composerData', ?)", (value,))
        (folder / "workspace.json").write_text(dump({"folder": f"file://{root}"}))
    (home / "needles.json").write_text(json.dumps(gen.needles, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True, metavar="DIR", help="scratch home")
    parser.add_argument("--conversations", type=int, default=200, metavar="N")
    parser.add_argument("--messages", type=int, default=50, metavar="M", help="per conversation")
    parser.add_argument("--needles", type=int, default=20, help="unique words to plant")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if min(args.conversations, args.messages) < 1:
        parser.error("--conversations and --messages must be at least 1")
    try:
        build(args.home, args.conversations, args.messages, args.needles, args.seed)
    except FileExistsError as error:
        parser.error(f"refusing to overwrite {error.filename}")


if __name__ == "__main__":
    main()
