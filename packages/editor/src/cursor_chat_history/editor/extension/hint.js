// The reason for the current line: faintly at its end, or in the status bar.

const vscode = require("vscode");
const { isCursor } = require("./commands.js");

const PAUSE_AFTER_MOVING_MS = 100;
const PAUSE_AFTER_TYPING_MS = 1500;

// The quotes come escaped, and are not trusted. The links are a text of their own, which may run only those.
function hoverOf(found) {
  const quotes = new vscode.MarkdownString(found.markdown);
  const links = new vscode.MarkdownString(linksOf(found));
  links.isTrusted = { enabledCommands: ["chatHistory.why", "chatHistory.openPage", "chatHistory.openInCursor"] };
  return [quotes, links];
}

function linksOf({ conversation }) {
  const links = ["[Why these lines](command:chatHistory.why)"];
  if (conversation) links.push("[Open the conversation](command:chatHistory.openPage)");
  if (conversation?.isInCursor && isCursor()) links.push("[Open it in Cursor](command:chatHistory.openInCursor)");
  return links.join(" · ");
}

class Hint {
  constructor() {
    this.decoration = vscode.window.createTextEditorDecorationType({
      after: { color: new vscode.ThemeColor("editorGhostText.foreground"), fontStyle: "italic", margin: "0 0 0 3em" },
    });
    this.status = vscode.window.createStatusBarItem("chatHistory.reason", vscode.StatusBarAlignment.Left);
    this.status.name = "Chat history";
    this.status.command = "chatHistory.why";
    this.place = null;
    this.quietUntil = 0;
  }

  follow(client) {
    this.client = client;
    this.update();
    return [
      vscode.window.onDidChangeActiveTextEditor(() => this.update()),
      vscode.window.onDidChangeTextEditorSelection(() => this.update()),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.askAgain()),
      vscode.workspace.onDidSaveTextDocument(() => this.askAgain()),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document !== vscode.window.activeTextEditor?.document || !contentChanges.length) return;
        this.quietUntil = Date.now() + PAUSE_AFTER_TYPING_MS;
        this.update();
      }),
    ];
  }

  // Moving within a line changes nothing, so the hint does not flicker.
  update() {
    const editor = vscode.window.activeTextEditor;
    const place = editor && `${editor.document.uri} ${editor.viewColumn} ${editor.document.version} ${editor.selection.active.line}`;
    if (place === this.place) return;
    this.place = place;
    this.clear();
    this.askAgain();
  }

  askAgain() {
    clearTimeout(this.timer);
    this.asking?.abort();
    this.timer = setTimeout(() => this.show(), Math.max(PAUSE_AFTER_MOVING_MS, this.quietUntil - Date.now()));
  }

  async show() {
    const editor = vscode.window.activeTextEditor;
    const where = vscode.workspace.getConfiguration("chatHistory").get("show");
    const { signal } = (this.asking = new AbortController());
    const line = editor?.selection.active.line;
    const found = editor && where !== "off" && (await this.client.ask("chatHistory/reasons", editor.document, { line }, signal));
    if (signal.aborted) return;
    const shown = found && JSON.stringify([where, found]);
    if (shown && shown === this.shown) return; // or a hover that is open would close
    this.clear();
    if (!found) return;
    this.shown = shown;
    if (where === "statusBar") this.showInStatusBar(found);
    else this.showAtEnd(editor, line, found);
  }

  showAtEnd(editor, line, found) {
    const { end } = editor.document.lineAt(line).range;
    const renderOptions = { after: { contentText: found.hint } };
    editor.setDecorations(this.decoration, [{ range: new vscode.Range(end, end), hoverMessage: hoverOf(found), renderOptions }]);
  }

  showInStatusBar(found) {
    // There, `$(name)` would be an icon.
    this.status.text = `$(comment) ${found.hint.replaceAll("$(", "\\$(")}`;
    this.status.tooltip = new vscode.MarkdownString(found.markdown);
    this.status.show();
  }

  clear() {
    this.shown = null;
    for (const editor of vscode.window.visibleTextEditors) editor.setDecorations(this.decoration, []);
    this.status.hide();
  }

  dispose() {
    clearTimeout(this.timer);
    this.decoration.dispose();
    this.status.dispose();
  }
}

module.exports = { Hint };
