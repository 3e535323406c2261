// Finding and starting cursor-chat-history-mcp. Nothing that a workspace holds can choose it.

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

const NAME = process.platform === "win32" ? "cursor-chat-history-mcp.exe" : "cursor-chat-history-mcp";

// Written by `editor install`: the program that ran it, and the variables that move its store.
const installed = require("./program.json");

function findProgram() {
  const chosen = vscode.workspace.getConfiguration("chatHistory").get("program").replace(/^~(?=[\\/])/, os.homedir());
  const onPath = (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.join(folder, NAME));
  const candidates = chosen ? [chosen] : [installed.path, ...onPath];
  const found = candidates.find((file) => path.isAbsolute(file) && fs.statSync(file, { throwIfNoEntry: false })?.isFile());
  if (found) return found;
  throw new Error(
    chosen
      ? `There is no program at ${chosen}. Give its whole path in the setting chatHistory.program, or empty that.`
      : "cursor-chat-history-mcp was not found. Install it on this machine, or give its path in the setting chatHistory.program.",
  );
}

function start(args, folder = os.homedir()) {
  return spawn(findProgram(), args, { cwd: folder, env: { ...installed.variables, ...process.env }, windowsHide: true });
}

// Give what a command prints: all of it or, for one that goes on running, its first line.
function outputOf(child, { firstLine = false } = {}) {
  return new Promise((resolve, reject) => {
    let printed = "";
    let said = "";
    child.stdout.setEncoding("utf8").on("data", (text) => {
      printed += text;
      if (firstLine && printed.includes("\n")) resolve(printed.split("\n")[0]);
    });
    child.stderr.setEncoding("utf8").on("data", (text) => (said = (said + text).slice(-2000)));
    child.on("error", reject);
    child.on("close", (status) => (status === 0 ? resolve(printed) : reject(new Error(said.trim().split("\n").at(-1)))));
  });
}

module.exports = { findProgram, outputOf, start };
