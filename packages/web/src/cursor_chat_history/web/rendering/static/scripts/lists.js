// Home, a search, a folder, a list of commits, a commit or a range.

import { all, fetchPage, one, stepThrough } from "./common.js";

// Telling a conversation's fate takes git, so a list gets those afterwards.
async function addFates(list) {
  const page = await fetchPage(list.dataset.fates).catch(() => null);
  for (const fate of page ? all("[data-conversation]", page) : []) {
    one(`[data-conversation="${CSS.escape(fate.dataset.conversation)}"] > .meta`, list)?.append(" ", ...fate.children);
  }
}

export function startList() {
  all("[data-fates]").forEach(addFates);
  stepThrough("[data-rows] > li > a:first-child, [data-rows] > li > div:first-child > a, .changed > summary");
}
