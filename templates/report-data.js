// Reads the sessions, events and notices from the page's rows, and selects those that a filter leaves.

import { peakOf } from "./report-chart.js";

const MINUTES_PER_DAY = 24 * 60;

export function readSessions() {
  const sessions = new Map();
  for (const element of document.querySelectorAll("#sessions tbody")) {
    const { key, agent, project, id, subagent, points, last } = element.dataset;
    const name = element.querySelector(".name").textContent.trim();
    sessions.set(key, {
      key,
      element,
      agent,
      project,
      id,
      subagent,
      name,
      words: `${name} ${agent} ${id} ${subagent}`.toLowerCase(),
      last: Number(last),
      points: JSON.parse(points).map(([x, minute, tokens, stretch]) => ({ x, minute, tokens, stretch })),
      events: [],
      notices: [],
    });
  }
  // The rows are newest first, and a session's events are kept oldest first.
  for (const [order, element] of [...document.querySelectorAll("#events tbody")].toReversed().entries()) {
    const { session, kind, brief, status, x, minute } = element.dataset;
    const event = { element, order, kind, brief, status, x: Number(x), minute: Number(minute) };
    sessions.get(session).events.push(event);
  }
  for (const element of document.querySelectorAll(".notice li")) {
    sessions.get(element.dataset.session).notices.push(element);
  }
  return [...sessions.values()];
}

/** The matching sessions, each cut down to the range of dates. */
export function select(sessions, { search, agent, project, from, to }) {
  const patterns = search.toLowerCase().split(/\s+/).filter(Boolean).map(wordStart);
  const start = from ? minuteOf(from) : 0;
  const end = to ? minuteOf(to) + MINUTES_PER_DAY : Infinity;
  const hasRange = Boolean(from || to);
  const isInRange = ({ minute }) => !hasRange || (minute > 0 && minute >= start && minute < end);
  return sessions
    .filter((session) => (!agent || session.agent === agent) && (!project || session.project === project))
    .filter((session) => patterns.every((pattern) => pattern.test(session.words)))
    .map((session) => narrowed(session, isInRange))
    .filter((session) => !hasRange || session.last > 0);
}

export function count(events) {
  const howMany = (test) => events.filter(test).length;
  return {
    compactions: howMany((event) => event.kind === "summary"),
    failed: howMany((event) => event.kind === "failed"),
    delivered: howMany((event) => event.brief === "delivered"),
    known: howMany((event) => event.brief),
  };
}

/** A session and its subagents count once, as in the terminal. */
export function countSessions(sessions) {
  return new Set(sessions.map(({ agent, id }) => `${agent} ${id}`)).size;
}

function narrowed(session, isInRange) {
  const points = session.points.filter(isInRange);
  const events = session.events.filter(isInRange);
  const newest = [points.at(-1), events.at(-1), { minute: session.last }].filter((item) => item && isInRange(item));
  return {
    ...session,
    ...count(events),
    points,
    events,
    peak: peakOf(points),
    last: Math.max(0, ...newest.map((item) => item.minute)),
  };
}

/** "shop" must not find "workshop". Scripts that have no spaces between words still match anywhere. */
function wordStart(word) {
  return new RegExp(`${/^[a-z\d]/.test(word) ? "(?<![a-z\\d])" : ""}${word.replaceAll(/\W/g, "\\$&")}`);
}

function minuteOf(day) {
  return Date.parse(day) / 60_000;
}
