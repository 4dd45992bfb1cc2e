// Draws a session's context size as SVG.
// A point is { x, minute, tokens, stretch }, with 0 tokens where none are logged. A line joins the points of a stretch.
// A mark is an event, with { x, minute, status }.

const MARGIN = { top: 30, right: 14, bottom: 36, left: 42 };
const HEIGHT = 220;
const MARK_RADIUS = 9;
const SMALLEST_MARK_SCALE = 0.5;
const MARK_REACH = 24; // A pointer within this many pixels of a mark picks it, and not a request.
const LINE_REACH = 4; // Further than this from every line, a pointer is in a gap.
const GAP_LABEL_WIDTH = 80;
const TIME_LABEL_WIDTH = 84;
const MOST_SIZE_STEPS = 4;
const TREND = { width: 96, height: 26 };
const SIGNS = { unknown: "?", delivered: "✓", missing: "", trouble: "✕" };
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0, roundingMode: "halfEven" });
const TENTHS = new Intl.NumberFormat("en", { maximumFractionDigits: 1, roundingMode: "halfEven" });

/** `950`, `142k` or `1.2M`, as in the rows. */
export function shortCount(tokens) {
  if (tokens < 1000) return String(tokens);
  if (tokens < 999_500) return `${WHOLE.format(tokens / 1000)}k`;
  return `${TENTHS.format(tokens / 1_000_000)}M`;
}

/** The minutes are already local to the machine that wrote the page, so no time zone applies. */
export function clock(minute) {
  return minute ? new Date(minute * 60_000).toISOString().slice(0, 16).replace("T", " ") : "?";
}

export function peakOf(points) {
  return points.reduce((peak, point) => Math.max(peak, point.tokens), 0);
}

/** A small line for a row of the table. */
export function trend(points) {
  const svg = shape("svg", { viewBox: `0 0 ${TREND.width} ${TREND.height}`, "aria-hidden": "true" });
  const peak = peakOf(points);
  const y = (tokens) => TREND.height * (1 - tokens / peak);
  const x = horizontalScale(points, 0, TREND.width);
  svg.append(...stretchesOf(points).flatMap((stretch) => curve(stretch, x, y)));
  return svg;
}

/** Draws a chart with axes in `plot`. `onPick` gets the point or mark that a pointer or a key picks, or {} in a gap. */
export function drawChart(plot, points, marks, onPick) {
  const right = plot.clientWidth - MARGIN.right;
  const x = horizontalScale([...points, ...marks], MARGIN.left, right);
  const sizes = sizeTicks(peakOf(points));
  const y = (tokens) => MARGIN.top + (HEIGHT - MARGIN.top - MARGIN.bottom) * (1 - tokens / sizes.at(-1));
  const cursor = shape("line", { class: "cursor", y1: MARGIN.top - 6, y2: y(0), visibility: "hidden" });
  const svg = shape("svg", { width: plot.clientWidth, height: HEIGHT, "aria-hidden": "true" });
  svg.append(sizeAxis(sizes, y, right), timeAxis([...points, ...marks], x, y(0), right));
  const stretches = stretchesOf(points);
  const gaps = gapsBetween(stretches, x, right);
  svg.append(...stretches.flatMap((stretch) => curve(stretch, x, y)), ...gapLabels(gaps, y(0) - 8));
  const sized = stretches.flat();
  // Crowded marks shrink, and where they still overlap, those that matter most lie on top.
  const room = (right - MARGIN.left) / marks.length / (2 * MARK_RADIUS);
  const scaleOf = (mark) => (mark.status === "trouble" ? 1 : Math.min(1, Math.max(SMALLEST_MARK_SCALE, room)));
  const stacked = Object.keys(SIGNS).flatMap((status) => marks.filter((mark) => mark.status === status));
  svg.append(...stacked.map((mark) => flag(mark, x(mark.x), y(0), scaleOf(mark))), cursor);
  plot.replaceChildren(svg);

  let picked = null;
  function pick(item, pixel = x(item.x)) {
    picked = "x" in item ? item : null;
    setAttributes(cursor, { x1: pixel, x2: pixel, visibility: "visible" });
    onPick(item);
  }
  function pickNear(event) {
    const pixel = event.clientX - svg.getBoundingClientRect().left;
    const distance = (item) => Math.abs(x(item.x) - pixel);
    const mark = least(marks, distance);
    if (mark && distance(mark) <= MARK_REACH) pick(mark);
    else if (gaps.some(([from, to]) => pixel > from + LINE_REACH && pixel < to - LINE_REACH)) pick({}, pixel);
    else pick(least(sized, distance));
  }
  svg.addEventListener("pointerdown", pickNear);
  svg.addEventListener("pointermove", pickNear);
  // oxlint-disable-next-line prefer-add-event-listener -- each drawing must replace the last one's handler
  plot.onkeydown = (event) => {
    const wantsRequests = event.shiftKey || marks.length === 0;
    const item = stepped(wantsRequests ? sized : marks, picked, event);
    if (item) {
      event.preventDefault();
      pick(item);
    }
  };
}

/** The item that a key moves to from the picked one, which may be of the other kind. */
function stepped(items, picked, { key, altKey, metaKey }) {
  if (altKey || metaKey) return undefined; // the browser's Back and Forward
  const index = items.indexOf(picked);
  switch (key) {
    case "Home":
      return items[0];
    case "End":
      return items.at(-1);
    case "ArrowRight":
      return index >= 0 ? items[index + 1] : items.find((item) => !picked || item.x >= picked.x);
    case "ArrowLeft":
      return index >= 0 ? items[index - 1] : items.findLast((item) => !picked || item.x <= picked.x);
    default:
      return undefined;
  }
}

function least(items, measure) {
  return items.reduce((best, item) => (measure(item) < measure(best) ? item : best), items[0]);
}

function horizontalScale(items, left, right) {
  const first = least(items, (item) => item.x).x;
  const last = least(items, (item) => -item.x).x;
  return (x) => left + (right - left) * (first === last ? 0.5 : (x - first) / (last - first));
}

/** Round sizes from 0 to the peak or just above. */
function sizeTicks(peak) {
  const smallest = Math.max(1, peak / MOST_SIZE_STEPS);
  const power = 10 ** Math.floor(Math.log10(smallest));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= smallest) * power;
  return Array.from({ length: Math.max(1, Math.ceil(peak / step)) + 1 }, (_, index) => index * step);
}

function sizeAxis(sizes, y, right) {
  const axis = shape("g", { class: "size-axis" });
  for (const size of sizes) {
    axis.append(
      shape("line", { class: size ? "grid" : "axis", x1: MARGIN.left, x2: right, y1: y(size), y2: y(size) }),
      shape("text", { x: MARGIN.left - 6, y: y(size) + 4, "text-anchor": "end" }, shortCount(size)),
    );
  }
  return axis;
}

/** Pauses are shortened, so time does not run evenly. Each tick therefore stands at a point, and gives its time. */
function timeAxis(items, x, bottom, right) {
  const axis = shape("g", { class: "time-axis" });
  let free = 0;
  let lastMinute = 0;
  for (const item of items.filter(({ minute }) => minute).toSorted((a, b) => a.x - b.x)) {
    const pixel = x(item.x);
    if (pixel < free || item.minute === lastMinute) continue;
    const [day, time] = clock(item.minute).split(" ");
    const label = { x: pixel, "text-anchor": pixel > right - MARGIN.right * 2 ? "end" : "middle" };
    axis.append(shape("line", { class: "axis", x1: pixel, x2: pixel, y1: bottom, y2: bottom + 4 }));
    axis.append(shape("text", { ...label, y: bottom + 17 }, time));
    if (!clock(lastMinute).startsWith(day)) axis.append(shape("text", { ...label, y: bottom + 31 }, day));
    free = pixel + TIME_LABEL_WIDTH + MARGIN.right * 2;
    lastMinute = item.minute;
  }
  return axis;
}

function stretchesOf(points) {
  const sized = points.filter((point) => point.tokens);
  return [...Map.groupBy(sized, (point) => point.stretch).values()];
}

/** The ranges of pixels that no line covers. */
function gapsBetween(stretches, x, right) {
  const starts = [MARGIN.left, ...stretches.map((stretch) => x(stretch.at(-1).x))];
  const ends = [...stretches.map((stretch) => x(stretch[0].x)), right];
  return starts.map((start, index) => [start, ends[index]]);
}

function gapLabels(gaps, y) {
  const wide = gaps.filter(([from, to]) => to - from >= GAP_LABEL_WIDTH);
  return wide.map(([from, to]) => shape("text", { class: "gap", x: (from + to) / 2, y }, "not logged"));
}

function curve(points, x, y) {
  const path = points.map((point) => `${x(point.x).toFixed(1)},${y(point.tokens).toFixed(1)}`).join(" ");
  const line = shape("polyline", { class: "line", points: path });
  const [left, right] = [x(points[0].x), x(points.at(-1).x)];
  if (left === right) {
    return [line, ...points.map((point) => shape("circle", { class: "dot", cx: left, cy: y(point.tokens), r: 2.5 }))];
  }
  return [shape("polygon", { class: "area", points: `${left},${y(0)} ${path} ${right},${y(0)}` }), line];
}

function flag(mark, pixel, bottom, scale) {
  const group = shape("g", { class: `mark ${mark.status}` });
  const middle = MARK_RADIUS + 5;
  const badge = shape("g", { transform: `translate(${pixel} ${middle}) scale(${scale})` });
  badge.append(shape("circle", { r: MARK_RADIUS }));
  badge.append(shape("text", { y: 4, "text-anchor": "middle" }, SIGNS[mark.status]));
  group.append(shape("line", { x1: pixel, x2: pixel, y1: middle, y2: bottom }), badge);
  return group;
}

function shape(name, attributes, text = "") {
  // The page's own SVG supplies the namespace, so that the file holds no address.
  const element = document.createElementNS(document.getElementById("svg").namespaceURI, name);
  element.textContent = text;
  setAttributes(element, attributes);
  return element;
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}
