// The commands. Each is about the lines that are selected, or the one that the cursor is on.

const path = require("node:path");
const vscode = require("vscode");
const program = require("./program.js");

const CURSOR_LINK = "cursor://anysphere.cursor-deeplink";
const OPEN_COMPOSER = "composer.openComposer";
const ANSWERS = "chat-history";

const isCursor = () => vscode.env.uriScheme === "cursor";

// Break long lines at spaces, under their own indentation, since the text is shown in half a window.
function wrapped(text) {
  return text.replace(/^( *)(.{72,})$/gm, (_, indent, words) =>
    words.replace(/(.{1,72})(?: +|$)/g, (_, row) => `${indent}${row}\n`).trimEnd(),
  );
}

class Commands {
  constructor(client) {
    this.client = client;
    this.answers = new Map();
    this.pages = new Set();
  }

  register() {
    const provideTextDocumentContent = (uri) => this.answers.get(uri.query) ?? "Ask again, with “Why These Lines”.";
    return [
      vscode.workspace.registerTextDocumentContentProvider(ANSWERS, { provideTextDocumentContent }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === ANSWERS && this.answers.delete(uri.query)),
      ...["why", "openPage", "openInCursor", "askAgent"].map((name) =>
        vscode.commands.registerCommand(`chatHistory.${name}`, () => this.run(name)),
      ),
    ];
  }

  async run(name) {
    const editor = vscode.window.activeTextEditor;
    try {
      if (editor?.document.uri.scheme !== "file") throw new Error("Put the cursor on a line of a file first.");
      program.findProgram();
      await this[name](editor);
    } catch (error) {
      // A notification would make a link of `[words](address)`, and an error can quote a file's name.
      vscode.window.showInformationMessage(`Chat history: ${error.message.replaceAll("](", "] (")}`);
    }
  }

  // Show what `why` prints, as plain text that cannot be edited.
  async why(editor) {
    const file = editor.document.uri.fsPath;
    const lines = await this.savedLines(editor);
    const text = await program.outputOf(program.start(["why", "--", `./${path.basename(file)}:${lines}`], path.dirname(file)));
    const query = String(Date.now());
    this.answers.set(query, wrapped(text));
    const uri = vscode.Uri.from({ scheme: ANSWERS, path: `Why ${path.basename(file)} ${lines}.txt`, query });
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside, preview: true });
  }

  async openPage(editor) {
    const { id, message } = await this.conversation(editor);
    const target = message ? `${id}#${message}` : id;
    // If no page is being served, this process goes on to serve it, until the editor closes.
    const child = program.start(["open", "--no-browser", "--json", "--", target], path.dirname(editor.document.uri.fsPath));
    this.pages.add(child);
    child.on("close", () => this.pages.delete(child));
    const { urlForOneUse } = JSON.parse(await program.outputOf(child, { firstLine: true }));
    // code-server would send 127.0.0.1 through its proxy, which drops the path. It lets this spelling be.
    const url = process.env.VSCODE_PROXY_URI ? urlForOneUse.replace("127.0.0.1", "127.1") : urlForOneUse;
    await vscode.env.openExternal(vscode.Uri.parse(url));
  }

  async openInCursor(editor) {
    const { id, isInCursor } = await this.conversation(editor);
    if (!isInCursor) throw new Error("This machine’s Cursor does not have that conversation. Open it on the page.");
    if ((await vscode.commands.getCommands()).includes(OPEN_COMPOSER)) await vscode.commands.executeCommand(OPEN_COMPOSER, id);
    else await this.followCursorLink(`agent?id=${encodeURIComponent(id)}`);
  }

  // The prompt has no word of any conversation, and Cursor asks before it is sent.
  async askAgent(editor) {
    const file = vscode.workspace.asRelativePath(editor.document.uri, false);
    const prompt = `Why is ${file}:${await this.savedLines(editor)} the way it is? Call get_file_context for those lines, and answer from its quotes.`;
    await this.followCursorLink(`prompt?text=${encodeURIComponent(prompt)}`);
  }

  // Given as text, the link keeps its encoding. A `Uri` would decode a `&` in a file's name.
  followCursorLink(rest) {
    return vscode.env.openExternal(`${CURSOR_LINK}/${rest}`);
  }

  async savedLines({ document, selection }) {
    // A selection of whole lines ends at the start of the next.
    const end = selection.end.line - (selection.end.character === 0 && !selection.isSingleLine ? 1 : 0);
    const lines = await this.client.ask("chatHistory/savedLines", document, { start: selection.start.line, end });
    if (!lines) throw new Error("Nothing can be said of these lines. They may not be saved, or the log under Output has the cause.");
    return lines[0] === lines[1] ? `${lines[0]}` : lines.join("-");
  }

  async conversation({ document, selection }) {
    const found = await this.client.ask("chatHistory/conversation", document, { line: selection.active.line });
    if (!found) throw new Error("No conversation that wrote this line was found on this machine.");
    return found;
  }

  dispose() {
    for (const child of this.pages) child.kill();
  }
}

module.exports = { Commands, isCursor };
