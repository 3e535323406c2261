// A conversation.

import { all, isNewVisit, one, stepThrough } from "./common.js";

// Mark the prompt that is being read, and keep it in view in the outline.
function followInOutline() {
  const outline = one(".outline");
  const prompts = all(".prompt");
  const mark = () => {
    const read = prompts.findLast((prompt) => prompt.getBoundingClientRect().top < innerHeight / 2) ?? prompts[0];
    const link = read && one(`a[href="#${read.id}"]`, outline);
    if (!link || link.hasAttribute("aria-current")) return;
    one("[aria-current]", outline)?.removeAttribute("aria-current");
    link.setAttribute("aria-current", "true");
    outline.scrollTop = link.offsetTop - outline.clientHeight / 2;
  };
  addEventListener("scroll", mark, { passive: true });
  mark();
}

export function startConversation() {
  stepThrough(".prompt");
  followInOutline();
  if (isNewVisit() && !location.hash) one(".chosen")?.scrollIntoView();
}
