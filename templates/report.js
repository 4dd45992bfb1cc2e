// Shows what the address's hash asks for. Controls only change the hash, so Back, Forward and reload stay in step.

import { clock, shortCount, trend } from "./report-chart.js";
import { count, countSessions, readSessions, select } from "./report-data.js";
import { counted, detailRow } from "./report-detail.js";
import { oneTabStop } from "./report-keys.js";

const ROWS_AT_FIRST = 25;
const ROWS_MORE = 100;
const NOTICES_AT_FIRST = 3;
const DAY_MS = 24 * 60 * 60 * 1000;
const NO_FILTER = { search: "", agent: "", project: "", period: "", from: "", to: "" };
const NO_SESSION = "none";
const DEFAULTS = { ...NO_FILTER, view: "sessions", sort: "", order: "descending", session: "" };
// A rank is null where the log does not say.
const RANKS = {
  sessions: {
    last: (session) => session.last || null,
    name: (session) => session.name,
    agent: (session) => session.agent,
    notices: (session) => session.notices.length,
    compactions: (session) => session.compactions,
    missed: (session) => (session.known ? session.known - session.delivered : null),
    peak: (session) => session.peak || null,
  },
  events: {
    time: (event) => (event.minute ? event.order : null),
    name: (event) => cellText(event, ".name"),
    trigger: (event) => (cellText(event, ".trigger") === "-" ? null : cellText(event, ".trigger")),
    before: (event) => JSON.parse(event.element.dataset.before),
    after: (event) => JSON.parse(event.element.dataset.after),
    next: (event) => JSON.parse(event.element.dataset.next),
    took: (event) => JSON.parse(event.element.dataset.took),
    brief: (event) => event.brief || null,
  },
};
const COLLATOR = new Intl.Collator(undefined, { numeric: true });

const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];
const digits = (number) => number.toLocaleString("en");
const cellText = (event, selector) => find(selector, event.element).textContent;

const form = find(".filters");
const allSessions = readSessions();
const expandedGroups = new Set();
const tabStops = [
  oneTabStop(find("#sessions table"), ".opener"),
  oneTabStop(find("#events table"), "a, summary"),
  ...findAll(".view thead").map((head) => oneTabStop(head, "button", true)),
  ...findAll(".notice ul").map((list) => oneTabStop(list, "a")),
];
let lastControl = null;

/** Each entry in the history keeps its number of rows, so that the browser can scroll back to the same place. */
function rowLimit() {
  return history.state?.rows ?? ROWS_AT_FIRST;
}

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = Object.fromEntries(Object.entries(DEFAULTS).map(([name, value]) => [name, given.get(name) ?? value]));
  if (!Object.hasOwn(RANKS, state.view)) state.view = DEFAULTS.view;
  if (!Object.hasOwn(RANKS[state.view], state.sort)) state.sort = "";
  if (state.order !== "ascending") state.order = DEFAULTS.order;
  for (const end of ["from", "to"]) {
    if (!/^\d{4}-\d\d-\d\d$/.test(state[end]) || Number.isNaN(Date.parse(state[end]))) state[end] = "";
  }
  const isPreset = Number(state.period) > 0 && !state.to && state.from === firstDayOf(state.period);
  if (!isPreset) state.period = state.from || state.to || state.period === "range" ? "range" : "";
  return state;
}

/** Typing in one control makes one entry in the history, not one for each key. */
function change(changes, control = null) {
  const changed = Object.entries({ ...readState(), ...changes }).filter(([name, value]) => value !== DEFAULTS[name]);
  const hash = `#${new URLSearchParams(changed)}`;
  const rows = Object.keys(changes).every((name) => name === "session") ? rowLimit() : ROWS_AT_FIRST;
  if (control && control === lastControl) history.replaceState({ rows }, "", hash);
  else if (hash !== (location.hash || "#")) history.pushState({ rows }, "", hash);
  lastControl = control;
  show();
}

/** The first of the last so many days, counted back from the day on which the page was written. */
function firstDayOf(days) {
  const isOffered = [...form.elements.period.options].some((option) => option.value === days);
  return isOffered ? new Date(Date.parse(form.dataset.today) - (days - 1) * DAY_MS).toISOString().slice(0, 10) : null;
}

function show() {
  const state = readState();
  const focused = document.activeElement;
  const sessions = select(allSessions, state);
  const events = sessions.flatMap((session) => session.events);
  events.sort((a, b) => b.order - a.order);
  showFilters(state, sessions);
  showTotals(sessions, events);
  showNotices(sessions);
  showView(state, state.view === "sessions" ? sessions : events);
  for (const refresh of tabStops) refresh();
  // Moving a row takes the focus off it.
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function showFilters(state, sessions) {
  for (const name of Object.keys(NO_FILTER)) {
    const control = form.elements[name];
    // A link may come from an earlier page, with an agent or a project that this one lacks.
    if (control.options && ![...control.options].some((option) => option.value === state[name])) {
      control.add(new Option(state[name], state[name]));
    }
    if (control.value !== state[name]) control.value = state[name];
  }
  for (const label of findAll(".range")) label.hidden = state.period !== "range";
  find("#filtered").hidden = !Object.keys(NO_FILTER).some((name) => state[name]);
  find("#headline span").hidden = find("#filtered").hidden;
  const share = `${digits(countSessions(sessions))} of ${counted(countSessions(allSessions), "session")}`;
  const isReversed = state.from && state.to && state.from > state.to;
  find("#filtered span").textContent = isReversed ? "The range ends before it begins." : `Showing ${share}.`;
}

function showTotals(sessions, events) {
  const subagents = sessions.filter((session) => session.subagent).length;
  const totals = { ...count(events), sessions: countSessions(sessions), subagents };
  for (const element of findAll("[data-total]")) element.textContent = digits(totals[element.dataset.total]);
}

function showNotices(sessions) {
  const keys = new Set(sessions.map((session) => session.key));
  for (const group of findAll(".notice")) {
    const items = findAll("li", group);
    const matching = items.filter((item) => item.dataset.concerns.split(" ").some((key) => keys.has(key)));
    const shown = new Set(expandedGroups.has(group) ? matching : matching.slice(0, NOTICES_AT_FIRST));
    for (const item of items) item.hidden = !shown.has(item);
    group.hidden = matching.length === 0;
    find(".how-many", group).textContent = counted(matching.length, "notice");
    find(".latest time", group).textContent = matching[0] ? find("time", matching[0]).textContent : "";
    const button = find("button", group);
    button.hidden = matching.length <= NOTICES_AT_FIRST;
    button.textContent = expandedGroups.has(group) ? "Show fewer" : `Show all ${digits(matching.length)}`;
  }
  find("#no-notices").hidden = Boolean(find(".notice:not([hidden])"));
}

function showView(state, items) {
  for (const link of findAll(".views a")) link.ariaCurrent = link.dataset.view === state.view ? "true" : null;
  for (const view of findAll(".view")) view.hidden = view.id !== state.view;
  const view = document.getElementById(state.view);
  const sort = state.sort || Object.keys(RANKS[state.view])[0];
  for (const heading of findAll("th[data-sort]", view)) {
    heading.ariaSort = heading.dataset.sort === sort ? state.order : null;
  }
  const ranked = sorted(items, RANKS[state.view][sort], state.order);
  // The newest session is open until the reader picks another or ranks them.
  const openKey = state.session || (state.sort ? NO_SESSION : ranked[0]?.key);
  const shown = ranked.filter((item, index) => index < rowLimit() || (item.key && item.key === openKey));
  if (state.view === "sessions") {
    // A session that opened by itself keeps its events folded, so that they do not push the other sessions away.
    const listsEvents = Boolean(state.session) || items.length === 1;
    for (const session of shown) fillRow(session, session.key === openKey ? detailRow(session, listsEvents) : null);
  }
  const table = find("table", view);
  table.replaceChildren(table.tHead);
  for (const item of shown) table.append(item.element);
  find(".shown", view).textContent =
    items.length > 0 ? `Showing ${digits(shown.length)} of ${counted(items.length, "row")}` : view.dataset.none;
  find(".more", view).hidden = shown.length === items.length;
}

/** The items come newest first, and ties stay so. Unknown values come last in either order. */
function sorted(items, rank, order) {
  const direction = order === "ascending" ? 1 : -1;
  const pairs = items.map((item) => [rank(item), item]);
  const known = pairs.filter(([value]) => value !== null);
  const unknown = pairs.filter(([value]) => value === null);
  known.sort(([a], [b]) => direction * (typeof a === "string" ? COLLATOR.compare(a, b) : a - b));
  return [...known, ...unknown].map(([, item]) => item);
}

/** A range of dates changes a row's figures. */
function fillRow(session, detail) {
  const { element, known, delivered } = session;
  const row = element.rows[0];
  find(".last", row).textContent = clock(session.last);
  find(".notices", row).textContent = session.notices.length || "";
  find(".notices", row).classList.toggle("flag", session.notices.length > 0);
  find(".compactions", row).textContent = digits(session.compactions);
  find(".missed", row).textContent = known ? `${digits(known - delivered)} of ${digits(known)}` : "-";
  find(".peak", row).textContent = session.peak ? shortCount(session.peak) : "-";
  find(".trend", row).replaceChildren(session.peak ? trend(session.points) : "");
  find(".opener", row).ariaExpanded = String(Boolean(detail));
  element.classList.toggle("is-open", Boolean(detail));
  element.replaceChildren(row, detail ?? "");
}

function currentRow() {
  return find(".view:not([hidden]) :is(.opener, tbody a)[tabindex='0']");
}

function goToSession(key) {
  const opener = document.getElementById(`session=${key}`)?.querySelector(".opener");
  opener?.focus({ preventScroll: true });
  opener?.closest("tbody").scrollIntoView();
}

function onClick(selector, action) {
  document.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    const opensNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
    if (target && !opensNewTab) {
      event.preventDefault();
      action(target);
    }
  });
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("focusout", () => (lastControl = null));
form.addEventListener("input", ({ target }) => {
  const { name, value } = target;
  if (name === "period" && value !== "range") change({ period: value, from: value && firstDayOf(value), to: "" });
  else change({ [name]: value }, target.options ? null : target);
});
onClick("#filtered button", () => {
  change(NO_FILTER);
  form.elements.search.focus();
});
onClick(".skip", () => currentRow()?.focus());
onClick(".views a", (link) => change({ view: link.dataset.view, sort: "", order: DEFAULTS.order }));
onClick("th[data-sort]", (heading) => {
  const reversed = { ascending: "descending", descending: "ascending" }[heading.ariaSort];
  const first = heading.matches(".text") ? "ascending" : "descending";
  change({ sort: heading.dataset.sort, order: reversed ?? first, session: "" });
});
onClick(".session", (row) => {
  const before = row.getBoundingClientRect().top;
  change({ session: row.parentElement.matches(".is-open") ? NO_SESSION : row.parentElement.dataset.key });
  // Closing a session further up would move this row from under the pointer.
  if (row.isConnected) scrollBy(0, row.getBoundingClientRect().top - before);
});
onClick("[data-session] a", (link) => {
  const { session } = link.closest("[data-session]").dataset;
  const ranking = readState().view === "sessions" ? {} : { sort: "", order: DEFAULTS.order };
  change({ view: "sessions", session, ...ranking });
  goToSession(session);
});
onClick(".more", (button) => {
  const table = find("table", button.closest(".view"));
  const firstNew = rowLimit();
  history.replaceState({ rows: firstNew + ROWS_MORE }, "");
  show();
  table.tBodies[firstNew]?.querySelector(".opener, a").focus();
});
onClick(".notice button", (button) => {
  const group = button.closest(".notice");
  if (!expandedGroups.delete(group)) expandedGroups.add(group);
  show();
});
// Unlike hashchange, this comes before the browser restores the scroll position.
addEventListener("popstate", () => {
  const hadFocus = document.activeElement.closest(".view");
  lastControl = null;
  show();
  if (hadFocus?.hidden) currentRow()?.focus({ preventScroll: true });
});

show();
document.body.classList.add("ready");
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") goToSession(readState().session);
