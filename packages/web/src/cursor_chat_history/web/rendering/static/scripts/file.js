// A file: the address says which lines are chosen, and the rows and the panel follow it.

import { all, fetchPage, isNewVisit, keys, one } from "./common.js";

const FILE_HAS_CHANGED = 409;

export class FileView {
  constructor(code, panel) {
    this.code = code;
    this.panel = panel;
    this.loading = null;
    this.loaded = Promise.resolve();
    this.isTabToPanel = this.chosen() !== null;
    code.addEventListener("click", (event) => this.onRowClick(event));
    panel.parentElement.addEventListener("click", (event) => this.onPanelClick(event));
    addEventListener("popstate", () => this.show());
    keys.set("j", () => this.stepLine(1));
    keys.set("k", () => this.stepLine(-1));
    keys.set("n", () => this.stepRun(1));
    keys.set("p", () => this.stepRun(-1));
    keys.set("Escape", () => this.chosen() && this.choose(null));
    for (const key of ["o", "b"]) keys.set(key, () => this.pressButton(key));
    addEventListener("keydown", (event) => this.onTab(event));
    if (isNewVisit()) this.reveal();
    if (this.chosen()) history.replaceState(null, "", this.withVersion(new URL(location)));
    this.followMoves();
  }

  chosen() {
    const line = new URLSearchParams(location.search).get("line");
    const ends = line?.split(/[-–]/).map(Number);
    if (!line || !ends.every((end) => end >= 1) || !one(`#L${Math.trunc(Math.min(...ends))}`)) return null;
    return { start: Math.min(...ends), end: Math.max(...ends) };
  }

  numberOf(row) {
    return Number(row.id.slice(1));
  }

  // The address of this version of the file, without the lines or the step that led here.
  ownAddress() {
    const address = new URL(location.pathname, location);
    const revision = new URLSearchParams(location.search).get("at");
    if (revision) address.searchParams.set("at", revision);
    return address;
  }

  // With its version, a line is followed if the file has changed by the time of a reload or of Back.
  withVersion(address) {
    const version = new URL(this.panel.dataset.address, location).searchParams.get("version");
    if (version) address.searchParams.set("version", version);
    return address;
  }

  // Keys replace the address, so that Back does not have to undo every press.
  choose(start, end = start, { replaces = false } = {}) {
    const address = this.ownAddress();
    const firstShown = this.numberOf(this.code.firstElementChild);
    address.hash = start ? `L${start}` : "";
    if (start) this.withVersion(address).searchParams.set("line", start === end ? start : `${start}-${end}`);
    else if (firstShown > 1) address.searchParams.set("from", firstShown);
    if (address.href === location.href) return;
    history[replaces ? "replaceState" : "pushState"](null, "", address);
    this.show();
  }

  show() {
    const lines = this.chosen();
    for (const notice of all("[data-passing]")) notice.remove();
    const present = one("#present");
    if (present) present.search = `${this.ownAddress().search}${lines ? `&line=${lines.start}` : ""}`;
    this.isTabToPanel = lines !== null;
    this.markRows();
    this.loaded = this.loadReasons(lines);
  }

  markRows() {
    const lines = this.chosen();
    for (const row of this.code.children) {
      const number = this.numberOf(row);
      row.classList.toggle("chosen", lines !== null && lines.start <= number && number <= lines.end);
    }
  }

  async loadReasons(lines) {
    this.loading?.abort();
    const { signal } = (this.loading = new AbortController());
    // Until the answer comes, the panel is about another line.
    this.panel.inert = lines !== null;
    this.panel.ariaBusy = String(lines !== null);
    if (!lines) {
      this.panel.replaceChildren();
      return;
    }
    const address = new URL(this.panel.dataset.address, location);
    address.searchParams.set("line", `${lines.start}-${lines.end}`);
    try {
      // A key that is held down should ask only about the line where it stops.
      await new Promise((resolve) => setTimeout(resolve, 40));
      this.panel.replaceChildren(...(await fetchPage(address, signal)).body.childNodes);
    } catch (error) {
      if (signal.aborted) return;
      if (error.status === FILE_HAS_CHANGED) {
        this.panel.replaceChildren();
        location.replace(`${location.pathname}${address.search}`);
        return;
      }
      const warning = document.createElement("p");
      warning.className = "warning";
      warning.textContent = error instanceof TypeError ? "The page’s server has stopped. Run `open` again." : error.message;
      this.panel.replaceChildren(warning);
    }
    this.colourPanel();
    this.panel.inert = false;
    this.panel.ariaBusy = "false";
    this.panel.parentElement.scrollTop = 0;
    one(".chosen", this.code)?.scrollIntoView({ block: "nearest" });
  }

  // The panel comes by itself, so it takes the colours that the gutter has given.
  colourPanel() {
    for (const coloured of all("[class*=hue]", this.panel)) {
      const { conversation } = coloured.closest("[data-conversation]")?.dataset ?? {};
      const writer = one(`#writers [data-conversation="${CSS.escape(conversation)}"]`);
      coloured.className = coloured.className.replace(/hue\w+/, writer?.className.match(/hue\w+/)[0] ?? "hueless");
    }
  }

  // Give the panel's buttons for the line that is chosen now, or none if another is chosen before they come.
  async buttons(selector) {
    const { loaded } = this;
    await loaded;
    return loaded === this.loaded ? all(selector, this.panel) : [];
  }

  async pressButton(key) {
    (await this.buttons(`[data-key="${key}"]`))[0]?.click();
  }

  // The first Tab after choosing a line goes to its buttons.
  async onTab(event) {
    const isAtCode = event.target.matches("body, main, #code *");
    if (event.key !== "Tab" || event.shiftKey || !this.isTabToPanel || !isAtCode) return;
    event.preventDefault();
    this.isTabToPanel = false;
    (await this.buttons("[data-key]"))[0]?.focus();
  }

  reveal() {
    one(".chosen", this.code)?.scrollIntoView({ block: "center" });
  }

  onRowClick(event) {
    const row = event.target.closest(".row");
    const isSelectingText = !event.shiftKey && !getSelection().isCollapsed;
    if (!row || event.ctrlKey || event.metaKey || isSelectingText) return;
    event.preventDefault();
    const number = this.numberOf(row);
    const anchor = event.shiftKey && this.chosen() ? this.chosen().start : number;
    if (event.shiftKey) getSelection().removeAllRanges();
    this.choose(Math.min(anchor, number), Math.max(anchor, number));
  }

  onPanelClick(event) {
    const link = event.target.closest("[data-line], [data-close]");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.choose(Number(link.dataset.line) || null);
    this.reveal();
  }

  firstInView() {
    const top = Math.max(one(".top").offsetHeight, one(".file-head").getBoundingClientRect().bottom);
    return this.numberOf([...this.code.children].find((row) => row.getBoundingClientRect().top >= top) ?? this.code.lastElementChild);
  }

  stepLine(by) {
    const lines = this.chosen();
    const number = lines ? lines.start + by : this.firstInView();
    const row = one(`#L${number}`);
    if (row) this.stepTo(row, "nearest");
    else if (one(by > 0 ? "a[rel=next]" : "a[rel=prev]")) this.goToOtherPart(number);
  }

  goToOtherPart(number) {
    const address = new URL(this.panel.dataset.address, location);
    address.searchParams.set("line", number);
    location.assign(`${location.pathname}${address.search}#L${number}`);
  }

  stepRun(by) {
    const here = this.chosen()?.start ?? this.firstInView() - 1;
    const starts = all(".by a", this.code).map((link) => link.closest(".row"));
    const ahead = starts.filter((row) => (this.numberOf(row) - here) * by > 0);
    this.stepTo(ahead.at(by > 0 ? 0 : -1), "center");
  }

  stepTo(row, block) {
    if (!row) return;
    const number = this.numberOf(row);
    this.choose(number, number, { replaces: this.chosen() !== null });
    row.scrollIntoView({ block });
  }

  // Tracing lines through the commits that moved them is slow, so the gutter gets those afterwards.
  async followMoves() {
    const link = one("#follow-moves");
    if (!link) return;
    const offer = link.textContent;
    link.textContent = "Looking for the writers of lines that were moved…";
    try {
      this.takeWriters(await fetchPage(link.href));
    } catch {
      link.textContent = offer;
    }
  }

  takeWriters(page) {
    const traced = all("#code .row", page);
    const rows = [...this.code.children];
    const textOf = (some) => some.map((row) => row.lastChild.textContent).join("\n");
    if (textOf(traced) !== textOf(rows)) throw new Error("The file has changed meanwhile.");
    traced.forEach((row, index) => {
      const shown = rows[index];
      shown.className = row.className;
      if (!shown.firstChild.isEqualNode(row.firstChild)) shown.firstChild.replaceWith(row.firstChild);
    });
    one("#writers").replaceWith(one("#writers", page));
    this.markRows();
    this.colourPanel();
  }
}
