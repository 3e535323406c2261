// The language server: starting it, keeping it in step with documents, and starting it again if it dies.

const vscode = require("vscode");
const program = require("./program.js");

const MOST_STARTS_IN_A_ROW = 5;
const FIRST_PAUSE_MS = 500;
const HEALTHY_AFTER_MS = 30_000;
const LARGEST_TEXT = 2 ** 20;

// One run of the server.
class Connection {
  constructor(log, onNewHistory, onEnd) {
    this.log = log;
    this.onNewHistory = onNewHistory;
    this.waiting = new Map();
    this.versions = new Map();
    this.lastId = 0;
    this.unread = Buffer.alloc(0);
    this.child = program.start(["lsp"]);
    this.child.stdout.on("data", (data) => this.read(data));
    this.child.stderr.setEncoding("utf8").on("data", (text) => log.append(text));
    this.child.stdin.on("error", () => {}); // `close` follows
    this.child.on("error", (error) => log.appendLine(error.message));
    this.child.on("close", () => {
      for (const resolve of this.waiting.values()) resolve(null);
      onEnd(this);
    });
    const about = { processId: process.pid, clientInfo: { name: "chat-history" }, capabilities: {} };
    this.ready = this.request("initialize", about).then(() => this.send({ method: "initialized", params: {} }));
  }

  send(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    this.child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  // The answer is null if the request was cancelled, or the server died.
  request(method, params, signal) {
    const id = ++this.lastId;
    this.send({ id, method, params });
    signal?.addEventListener("abort", () => this.waiting.has(id) && this.send({ method: "$/cancelRequest", params: { id } }));
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  read(data) {
    this.unread = Buffer.concat([this.unread, data]);
    for (;;) {
      const headerEnd = this.unread.indexOf("\r\n\r\n");
      if (headerEnd < 0) return;
      const length = Number(/Content-Length: *(\d+)/i.exec(this.unread.toString("latin1", 0, headerEnd))?.[1]);
      const start = headerEnd + "\r\n\r\n".length;
      if (this.unread.length < start + length) return;
      const body = this.unread.toString("utf8", start, start + length);
      this.unread = this.unread.subarray(start + length);
      this.take(JSON.parse(body));
    }
  }

  take(message) {
    if (message.method === "window/logMessage") this.log.appendLine(message.params.message);
    else if (message.method === "chatHistory/changed") this.onNewHistory();
    else if (!message.method) {
      this.waiting.get(message.id)?.(message.result ?? null);
      this.waiting.delete(message.id);
    }
  }

  // A document's text is sent only when something is asked of it, so typing costs nothing.
  share(document) {
    const uri = document.uri.toString();
    const { version, languageId } = document;
    if (this.versions.get(uri) === version) return;
    const text = document.getText().slice(0, LARGEST_TEXT + 1);
    if (this.versions.has(uri)) {
      this.send({ method: "textDocument/didChange", params: { textDocument: { uri, version }, contentChanges: [{ text }] } });
    } else {
      this.send({ method: "textDocument/didOpen", params: { textDocument: { uri, version, languageId, text } } });
    }
    this.versions.set(uri, version);
  }

  close(document) {
    const uri = document.uri.toString();
    if (this.versions.delete(uri)) this.send({ method: "textDocument/didClose", params: { textDocument: { uri } } });
  }
}

class Client {
  constructor(log, onNewHistory) {
    this.log = log;
    this.onNewHistory = onNewHistory;
    this.connection = null;
    this.failures = 0;
    this.isPaused = false;
    this.hasWarned = false;
  }

  // Ask about a document. The answer is null if there is none, or no server just now.
  async ask(method, document, params, signal) {
    const connection = document.uri.scheme === "file" ? this.connect() : null;
    await connection?.ready;
    if (!connection || connection !== this.connection || signal?.aborted) return null;
    connection.share(document);
    return connection.request(method, { uri: document.uri.toString(), ...params }, signal);
  }

  close(document) {
    this.connection?.close(document);
  }

  connect() {
    if (this.connection || this.isPaused) return this.connection;
    try {
      const startedAt = Date.now();
      this.connection = new Connection(this.log, this.onNewHistory, (ended) => this.onEnd(ended, startedAt));
      this.hasWarned = false;
    } catch (error) {
      this.warnOnce(error.message);
    }
    return this.connection;
  }

  onEnd(ended, startedAt) {
    if (ended !== this.connection) return;
    this.connection = null;
    this.isPaused = true;
    this.failures = Date.now() - startedAt > HEALTHY_AFTER_MS ? 1 : this.failures + 1;
    if (this.failures >= MOST_STARTS_IN_A_ROW) {
      this.warnOnce("Its server keeps stopping. Run `cursor-chat-history-mcp doctor`, and then reload the window.");
      return;
    }
    this.log.appendLine("The server stopped, and is started again.");
    this.timer = setTimeout(
      () => {
        this.isPaused = false;
        this.onNewHistory();
      },
      FIRST_PAUSE_MS * 2 ** (this.failures - 1),
    );
  }

  async warnOnce(message) {
    if (this.hasWarned) return;
    this.hasWarned = true;
    this.log.appendLine(message);
    if (await vscode.window.showWarningMessage(`Chat history: ${message}`, "Open the setting")) {
      vscode.commands.executeCommand("workbench.action.openSettings", "chatHistory.program");
    }
  }

  // End the server. The next question starts it afresh.
  dispose() {
    clearTimeout(this.timer);
    this.connection?.child.kill();
    Object.assign(this, { connection: null, failures: 0, isPaused: false, hasWarned: false });
  }
}

module.exports = { Client };
