// Folds whose content comes after the page, and the reader's place among them.

import { all, fetchPage, isNewVisit, one } from "./common.js";

const fillings = new WeakMap();

// A commit's file comes whole. An edit of a conversation comes whole and in colour.
async function bringIn(fold) {
  const page = await fetchPage(fold.dataset.address);
  if (fold.matches(".changed")) {
    // The summary stays, since it may have the focus. Until now, the footer linked to the file's own page.
    one("footer", fold).replaceWith(...all(".changed > :not(summary)", page));
  } else {
    one(".diff", fold).replaceWith(one(".diff", page));
    one(".rest", fold)?.remove();
  }
}

// If that fails, the fold keeps its link, and the next unfolding tries again.
function fill(fold) {
  if (!fold.dataset.address) return null;
  if (!fillings.has(fold)) fillings.set(fold, bringIn(fold).catch(() => fillings.delete(fold)));
  return fillings.get(fold);
}

function fillWhenNeeded() {
  for (const fold of all("details[data-address]")) fold.addEventListener("toggle", () => fold.open && fill(fold));
  const nearing = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        nearing.unobserve(target);
        fill(target).then(() => (target.open = true));
      }
    },
    { rootMargin: "600px" },
  );
  for (const fold of all("details[data-unasked]")) nearing.observe(fold);
}

// Telling an edit's fate takes git, so a conversation gets those afterwards.
async function addEditFates() {
  const address = one("[data-edit-fates]")?.dataset.editFates;
  const page = address && (await fetchPage(address).catch(() => null));
  for (const told of page ? all("[data-edit]", page) : []) {
    const edit = one(`.edit[data-edit="${told.dataset.edit}"]`);
    if (!edit) continue;
    one("summary", edit).append(...all(".tag", told));
    one("footer", edit).prepend(one(".edit-fate", told));
  }
}

// Pages are kept out of the browser's cache, so Back loads them again, with every fold as it began.
async function keepPlace(fatesAdded) {
  const folds = all(".messages details, .change details, .sheet details");
  const panes = all(".panel");
  const name = () => `place ${location.href}`;
  addEventListener("pagehide", () => {
    const place = { open: folds.map((fold) => fold.open), scrolls: panes.map((pane) => pane.scrollTop), y: scrollY };
    sessionStorage.setItem(name(), JSON.stringify(place));
  });

  const place = !isNewVisit() && JSON.parse(sessionStorage.getItem(name()));
  // A conversation may have grown meanwhile, and then its earlier folds are still the same.
  if (!place || folds.length < place.open.length) return;
  place.open.forEach((isOpen, index) => (folds[index].open = isOpen));
  const scrollBack = () => {
    panes.forEach((pane, index) => (pane.scrollTop = place.scrolls[index]));
    scrollTo(0, place.y);
  };
  scrollBack();
  const loaded = document.readyState === "complete" || new Promise((resolve) => addEventListener("load", resolve));
  await Promise.all([loaded, fatesAdded, ...folds.filter((fold) => fold.open).map(fill)]);
  scrollBack();
}

export function startFolds() {
  fillWhenNeeded();
  keepPlace(addEditFates());
}
