// An open session: its notices, its chart and its events.

import { clock, drawChart, shortCount } from "./report-chart.js";
import { oneTabStop } from "./report-keys.js";

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** The row to put under the session's own. */
export function detailRow(session, listsEvents) {
  const row = document.getElementById("detail").content.firstElementChild.cloneNode(true);
  const part = (selector) => row.querySelector(selector);
  part(".advice").append(...session.notices.map((notice) => advice(notice, session.id)));
  part(".advice").hidden = session.notices.length === 0;
  part(".identity").textContent = `Session ${session.id}${session.subagent ? `, subagent ${session.subagent}` : ""}`;

  const marks = session.events.map((event) => ({ ...event, copy: copyOf(event.element) }));
  part(".events").hidden = marks.length === 0;
  part(".events").open = listsEvents;
  part(".events > summary").textContent = counted(marks.length, "event");
  for (const mark of marks) part("table").append(mark.copy);
  oneTabStop(part("table"), "tbody summary")();

  const hasChart = session.peak > 0;
  part("figure").hidden = !hasChart;
  part(".no-chart").hidden = hasChart;
  if (!hasChart) return row;
  part(".caption").textContent = `peak ${shortCount(session.peak)} · ${counted(session.compactions, "compaction")}`;
  function showPicked(item) {
    part(".readout").textContent = item.copy ? description(item.copy) : sizeAt(item);
    part(".readout").classList.remove("faint");
    for (const mark of marks) mark.copy.classList.toggle("is-picked", mark === item);
  }
  // The browser scrolls only the chart into view, and the readout is below it.
  part("figure").addEventListener("keydown", (event) => {
    if (event.defaultPrevented) part(".readout").scrollIntoView({ block: "nearest" });
  });
  // The chart is drawn in pixels so that its labels keep their size, and so again whenever its width changes.
  let width = 0;
  new ResizeObserver(([{ target }]) => {
    if (target.clientWidth > 0 && target.clientWidth !== width) {
      width = target.clientWidth;
      drawChart(target, session.points, marks, showPicked);
    }
  }).observe(part(".plot"));
  return row;
}

function advice(notice, id) {
  const item = document.createElement("li");
  const message = document.createElement("b");
  message.className = "flag";
  message.textContent = `${notice.querySelector(".message").textContent}.`;
  const fix = notice.closest(".notice").querySelector(".fix");
  item.append(message, " ", ...fix.cloneNode(true).childNodes, notice.querySelector(".quote")?.cloneNode(true) ?? "");
  // The command is there to be copied, so only an id that a shell would take as it is goes into it.
  if (/^\w[\w-]*$/.test(id)) {
    for (const code of item.querySelectorAll("code")) code.textContent = code.textContent.replace("SESSION", id);
  }
  return item;
}

function copyOf(eventRows) {
  const copy = eventRows.cloneNode(true);
  copy.querySelector(".name").remove();
  for (const cell of copy.querySelectorAll("[colspan]")) cell.colSpan -= 1;
  return copy;
}

function sizeAt({ minute, tokens }) {
  return tokens ? `${clock(minute)} · ${tokens.toLocaleString("en")} tokens in the context` : "Size not logged";
}

function description(eventRows) {
  const values = [...eventRows.rows[0].cells].map(({ dataset: { label = "" }, textContent }) => {
    if (textContent !== "-") return `${label} ${textContent}`.trim();
    return ["Before", "After"].includes(label) ? `${label} not logged` : "";
  });
  return [...values, eventRows.querySelector(".remark")?.textContent].filter(Boolean).join(" · ");
}
