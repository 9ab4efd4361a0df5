// Plots of GET /api/plots, whose points are [start, lowest, highest, mean].
// The drawing stretches to its box, so its labels are ordinary text beside it.

import { h, redraw } from "./dom.js";
import { clockTime, dated } from "./format.js";

const [START, LOWEST, HIGHEST, MEAN] = [0, 1, 2, 3];
const LEAST_RANGE = 2; // or a steady room would look wild
const DATE = { day: "numeric", month: "short" };
const TICKS = {
  day: { hour: "numeric" },
  week: { weekday: "short" },
  month: DATE,
  year: { month: "short" },
};

const tenths = (figure) => Math.round(10 * figure) / 10;

export function sparkline(plot, points) {
  const { x, y } = scales(plot, points);
  const line = runs(plot, points).map((run) => trace(run, MEAN, x, y));
  return canvas("sparkline", h("path", { class: "line", d: line.map((d) => `M${d}h0`).join("") }));
}

/** `cursor.at` is the start of the point that is picked, by pointer or by arrow keys. */
export function chart(name, plot, points, period, cursor) {
  const { x, y, levels } = scales(plot, points);
  const found = points.findIndex((point) => point[START] === cursor.at);
  const index = found < 0 ? points.length - 1 : found;
  const picked = points[index];
  const day = dated(namedFor(picked[START], plot, period), { weekday: "short", ...DATE });
  const when = period === "year" ? day : `${day}, ${clockTime(picked[START])}`;
  const readout = `${tenths(picked[MEAN])} ${plot.unit} · ${when}`;
  const pick = (point) => ((cursor.at = point[START]), redraw());

  function onpointermove({ currentTarget, clientX }) {
    const box = currentTarget.getBoundingClientRect();
    const off = (point) => Math.abs(x(point[START]) - (100 * (clientX - box.left)) / box.width);
    pick(points.reduce((best, point) => (off(point) < off(best) ? point : best)));
  }

  const scrubber = h("input", {
    ...{ type: "range", min: 0, max: points.length - 1, value: index },
    ...{ "aria-label": `${name} over time`, "aria-valuetext": readout },
    oninput: ({ target }) => pick(points[target.value]),
  });
  return h(
    "figure",
    { class: `chart ${name.toLowerCase()}` },
    h("figcaption", {}, h("span", {}, readout), h("span", { class: "quiet" }, range(plot, points))),
    h(
      "div",
      { class: "area", onpointermove },
      levels.map((level) => label("level", y(level), level)),
      canvas("curve", curves(plot, points, x, y)),
      ticks(plot, period).map(([moment, text]) => label("tick", x(moment), text)),
      h("span", { class: "cursor", vars: { x: x(picked[START]), y: y(picked[MEAN]) } }),
      scrubber,
    ),
  );
}

/** A year's step is a day in UTC, which is named for the house's day that it mostly covers. */
function namedFor(start, { step_s, until }, period) {
  return period === "year" ? Math.min(start + step_s / 2, until) : start;
}

/** Some of the moments at which the hour, the day or the month changes. */
function ticks(plot, period) {
  const { since, until, step_s } = plot;
  const changes = [];
  for (let moment = since; moment <= until; moment += step_s) {
    const text = dated(namedFor(moment, plot, period), TICKS[period]);
    if (text !== changes.at(-1)?.[1]) changes.push([moment, text]);
  }
  const every = Math.ceil((changes.length - 1) / (period === "week" ? 7 : 5));
  return changes.slice(1).filter((_, at) => at % every === 0);
}

function curves(plot, points, x, y) {
  return runs(plot, points).map((run) => {
    const band = `M${trace(run, HIGHEST, x, y)} ${trace([...run].reverse(), LOWEST, x, y)}z`;
    const line = `M${trace(run, MEAN, x, y)}h0`; // so that a single point shows
    return [h("path", { class: "band", d: band }), h("path", { class: "line", d: line })];
  });
}

function canvas(kind, content) {
  const box = { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true };
  return h("svg", { class: kind, ...box }, content);
}

function label(kind, at, text) {
  return h("span", { class: kind, "aria-hidden": true, vars: { at } }, h("span", {}, text));
}

function trace(points, figure, x, y) {
  return points.map((one) => `${x(one[START]).toFixed(2)},${y(one[figure]).toFixed(2)}`).join(" ");
}

/** A time with no readings is a gap, not a straight line. */
function runs(plot, points) {
  const found = [];
  points.forEach((point, at) => {
    if (!at || point[START] - points[at - 1][START] > plot.step_s) found.push([]);
    found.at(-1).push(point);
  });
  return found;
}

function extremes(points) {
  const all = (figure) => points.map((point) => point[figure]);
  return [Math.min(...all(LOWEST)), Math.max(...all(HIGHEST))];
}

function range(plot, points) {
  return `${[...new Set(extremes(points).map(tenths))].join(" to ")} ${plot.unit}`;
}

function scales(plot, points) {
  const [lowest, highest] = extremes(points);
  const spare = Math.max(0, LEAST_RANGE - (highest - lowest)) / 2;
  const step = [1, 2, 5, 10, 20, 50, 100].find((size) => 4 * size >= highest - lowest);
  const bottom = Math.floor((lowest - spare) / step) * step;
  const top = Math.ceil((highest + spare) / step) * step;
  return {
    x: (moment) => (100 * (moment - plot.since)) / (plot.until - plot.since),
    y: (value) => (100 * (top - value)) / (top - bottom),
    levels: Array.from({ length: 1 + (top - bottom) / step }, (_, n) => bottom + n * step),
  };
}
