// Home, a search, a folder, a commit or a range.

import { all, fetchPage, one, stepThrough } from "./common.js";

// A large diff comes with its first files. The others come as they are scrolled to or, if very long, unfolded.
function completeDiff() {
  const bringIn = async (file) => {
    const { address } = file.dataset;
    if (!address) return;
    delete file.dataset.address;
    const whole = one(".changed", await fetchPage(address));
    // The summary stays, since it may have the focus. Until now, the footer linked to the file's own page.
    one("footer", file).replaceWith(...all(":scope > :not(summary)", whole));
    file.open = true;
  };
  const nearing = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => bringIn(entry.target)),
    { rootMargin: "600px" },
  );
  for (const file of all(".changed[data-address]")) file.addEventListener("toggle", () => bringIn(file));
  for (const file of all(".changed[data-unasked]")) nearing.observe(file);
}

export function startList() {
  completeDiff();
  stepThrough("[data-rows] > li > a:first-child, [data-rows] .chat-line > a, .changed > summary");
}
