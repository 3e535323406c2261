// Shows why the current line is there. The answers come from `cursor-chat-history-mcp lsp`.

const vscode = require("vscode");
const { Client } = require("./client.js");
const { Commands, isCursor } = require("./commands.js");
const { Hint } = require("./hint.js");

function activate(context) {
  const log = vscode.window.createOutputChannel("Chat history");
  const hint = new Hint();
  const client = new Client(log, () => hint.askAgain());
  const commands = new Commands(client);
  vscode.commands.executeCommand("setContext", "chatHistory.isCursor", isCursor());
  context.subscriptions.push(
    hint,
    client,
    commands,
    ...hint.follow(client),
    ...commands.register(),
    vscode.workspace.onDidCloseTextDocument((document) => client.close(document)),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (!change.affectsConfiguration("chatHistory")) return;
      client.dispose();
      hint.askAgain();
    }),
  );
}

module.exports = { activate };
