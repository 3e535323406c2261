// Every page works without scripts. They add the keys, and show a line's reasons without loading the file again.

import { all, listenToKeys, one } from "./common.js";
import { startConversation } from "./conversation.js";
import { FileView } from "./file.js";
import { startFolds } from "./folds.js";
import { startList } from "./lists.js";

function offerThemes() {
  const button = one("#theme");
  const root = document.documentElement;
  const other = () => {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    return isDark ? "light" : "dark";
  };
  const label = () => (button.textContent = other() === "dark" ? "Dark" : "Light");
  button.addEventListener("click", () => {
    root.dataset.theme = other();
    // A cookie, unlike local storage, is still there when the next run has another port.
    document.cookie = `chat-history-theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
    label();
  });
  label();
  button.hidden = false;
}

function offerCopying() {
  for (const button of all("[data-copy]")) {
    button.hidden = false;
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(button.previousElementSibling.textContent);
      button.textContent = "Copied";
    });
  }
}

listenToKeys();
offerThemes();
offerCopying();
// Back must show a form as its page's address has it, and not as it was filled in for the next.
addEventListener("pageshow", (event) => event.persisted && all("form").forEach((form) => form.reset()));
if (one("#code")) new FileView(one("#code"), one("#reasons"));
else if (one(".outline")) startConversation();
else startList();
startFolds();
