// What the scripts of all the screens use.

export const one = (selector, root = document) => root.querySelector(selector);
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// What each key does on this page.
export const keys = new Map();

export function listenToKeys() {
  keys.set("/", () => one("#query")?.select());
  keys.set("?", () => one("#keys").togglePopover());
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input, select")) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    const closesHelp = event.key === "Escape" && one("#keys").matches(":popover-open");
    if (keys.has(event.key) && !closesHelp) {
      event.preventDefault();
      keys.get(event.key)();
    }
  });
}

// Move the focus among some elements. From anywhere else, begin with the first that is in view.
// Past the last of them it goes on in the next part, if the page has one.
export function stepThrough(selector) {
  const goTo = (stop) => {
    stop.focus({ preventScroll: true });
    stop.scrollIntoView({ block: stop.matches("a") ? "nearest" : "start" });
  };
  const step = (by) => {
    const stops = all(selector);
    const current = stops.indexOf(document.activeElement);
    const inView = stops.findIndex((stop) => stop.getBoundingClientRect().top >= 0);
    const firstAhead = inView < 0 ? stops.length : inView;
    const stop = current < 0 ? stops[firstAhead + Math.min(by, 0)] : stops[current + by];
    const otherPart = one(by > 0 ? "a[rel=next]" : "a[rel=prev]");
    if (stop) goTo(stop);
    else if (otherPart) {
      sessionStorage.setItem("stepped", by);
      otherPart.click();
    }
  };
  keys.set("j", () => step(1));
  keys.set("k", () => step(-1));

  const stepped = sessionStorage.getItem("stepped");
  sessionStorage.removeItem("stepped");
  const arrival = stepped && all(selector).at(stepped > 0 ? 0 : -1);
  if (arrival) goTo(arrival);
}

// Whether the page was come to afresh, and not by Back, Forward or a reload.
export const isNewVisit = () => performance.getEntriesByType("navigation")[0]?.type === "navigate";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function fetchPage(address, signal) {
  const response = await fetch(address, { signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Refusal((one("#problem", page) ?? page.body).textContent, response.status);
  return page;
}
