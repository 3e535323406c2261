"""A model server on loopback that follows scripts and keeps every request."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread

from cursor_chat_history.readers.asked import PROMPT_OPENS
from rig.dialects import Dialect, dialect_of
from rig.script import Reply, Request

_ASIDE = Reply("A scripted aside.")


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.scripts: dict[str, list[Reply]] = {}
        """The replies that are still to be given to each prompt."""
        self._lock = Lock()

    def saw(self, text: str) -> bool:
        return any(text in json.dumps(request.body) for request in self.requests)

    def times_last_shown(self, text: str) -> int:
        """Count the text in the latest request of a conversation, which holds all that came before it."""
        return json.dumps([request.body for request in self.requests if not _is_aside(request)][-1]).count(
            text
        )

    def reply_to(self, request: Request, dialect: Dialect) -> Reply:
        """Give the next reply to the newest scripted prompt. Titles and summaries get an aside."""
        if _is_aside(request):
            return _ASIDE
        with self._lock:
            for text in reversed(dialect.user_texts(request)):
                for prompt, replies in self.scripts.items():
                    if prompt in text:
                        return replies.pop(0) if replies else _ASIDE
        return _ASIDE


def _is_aside(request: Request) -> bool:
    """It offers no tools or, as Codex does for a title, asks for an answer of a fixed shape."""
    if PROMPT_OPENS in json.dumps(request.body):  # `--ask` turns the tools off, and its script still runs
        return False
    offers_tools = any(holder.get("tools") for holder in (request.body, *request.body.get("input", [])))
    return not offers_tools or "format" in request.body.get("text", {})


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path.partition("?")[0], json.loads(body or b"{}"))
        self.server.requests.append(request)
        dialect = dialect_of(request.path)
        if request.path.endswith(("count_tokens", ":countTokens")):
            count = {"input_tokens": request.tokens, "totalTokens": request.tokens}
            self._send("application/json", json.dumps(count))
        elif dialect:
            self._answer(request, dialect)
        else:
            self.send_error(404)

    def do_GET(self) -> None:
        self.send_error(404)

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _answer(self, request: Request, dialect: Dialect) -> None:
        answer = dialect.whole(self.server.reply_to(request, dialect), request)
        if not (request.body.get("stream") or request.path.endswith(":streamGenerateContent")):
            self._send("application/json", json.dumps(answer))
            return
        stream = ""
        for event in dialect.events(answer):
            if "type" in event:
                stream += f"event: {event['type']}\n"
            stream += f"data: {json.dumps(event)}\n\n"
        if request.path.endswith("/chat/completions"):
            stream += "data: [DONE]\n\n"
        self._send("text/event-stream", stream)

    def _send(self, content_type: str, text: str) -> None:
        data = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


@contextmanager
def serving() -> Iterator[ScriptedModel]:
    with ScriptedModel() as model:
        Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
