// Named estimates with their intervals, each as a plot and in figures.
import { plain, percent, signedPercent, wholePercent, withInterval } from "./format.js";
import { END, MIDDLE, colourOf, extent, figure, filled, label, room, shortNames, stroked, svg } from "./svg.js";
import { textWidth, ticks, tooltip, widest } from "./svg.js";

const [ROW, LINE, GAP, TOP, AXIS] = [21, 16, 16, 24, 22];

export const ABOUT_MARKS = "◆ marks a change beyond noise.";
export const CHANGE_OF_SHARE = { title: "Change", format: signedPercent, tick: wholePercent, reference: 0 };
export const SHARE = { format: percent, domain: [0, 1], tick: wholePercent, smallestTick: 0.5 };

/**
 * A row has a `name`, an `estimate` and an `interval`, and may have an `href` and be `significant` or `isBad`.
 * One that is of a `value` has its colour. `beside` is another estimate, which is drawn as a ring.
 * `axis` has a `format`, and may set a `title`, `domain`, `reference` line, `tick` format and `smallestTick`.
 * `columns` are further [title, text(row)].
 */
export function forest({ rows, axis, columns = [], rowTitle = "Value", estimateTitle = "95% interval", ...frame }) {
  if (!rows.length) return null;
  const inFigures = (row) => `${row.significant ? "◆ " : ""}${withInterval(row, axis.format)}`;
  const texts = [[estimateTitle, inFigures], ...columns.filter(Boolean)].map(([title, text]) => ({
    title,
    cells: rows.map(text),
  }));
  const scaled = {
    tick: plain,
    ...axis,
    domain: axis.domain ?? extent([...rows, ...rows.map((row) => row.beside)], axis.reference),
  };
  const wide = inColumns(rows, scaled, texts, rowTitle);
  const { width, height, marks } = wide.width <= room() ? wide : stacked(rows, scaled, texts);
  return figure({ ...frame, width, height }, marks);
}

/** Estimates that have a count, as [name, estimate, href?]. Those that are null are left out. */
export function estimates(title, named, axis, frame = {}) {
  const rows = named.filter(([, each]) => each).map(([name, each, href]) => ({ name, href, ...each }));
  return forest({ title, rows, axis, columns: [["n", (row) => plain(row.count)]], rowTitle: "Measure", ...frame });
}

const namesOf = (rows) => rows.map((row) => row.name);

function inColumns(rows, axis, texts, rowTitle) {
  const names = shortNames(namesOf(rows), 300);
  const [left, span, bottom] = [widest([rowTitle, ...names]) + 4 + GAP, 210, TOP + rows.length * ROW];
  let right = left + span;
  const edges = texts.map(({ title, cells }) => (right += GAP + widest([title, ...cells])));
  const [width, x] = [right + 8, scale(axis.domain, left, span)];
  const lines = rows.map((row, index) => {
    const y = TOP + (index + 0.5) * ROW;
    const figures = texts.map(({ cells }, column) => label(edges[column], y, cells[index], "ink", END));
    return linked(row, y - ROW / 2, width, ROW, label(4, y, names[index]), dot(row, x, y), figures);
  });
  const header = [
    label(4, 10, rowTitle, "muted"),
    label(left + span / 2, 10, axis.title ?? "", "muted", MIDDLE),
    texts.map(({ title }, column) => label(edges[column], 10, title, "muted", END)),
    svg("line", { x2: width, y1: TOP - 2, y2: TOP - 2, ...stroked("rule") }),
  ];
  return {
    width,
    height: bottom + AXIS,
    marks: [header, grid(axis, x, TOP - 2, bottom), scaleLabels(axis, x, bottom + 11), lines],
  };
}

/** For a narrow screen: each row's name, then its figures, then its plot. */
function stacked(rows, axis, texts) {
  const width = Math.floor(Math.min(room(), 560));
  const [names, x] = [shortNames(namesOf(rows), (width - 8) / 1.1), scale(axis.domain, 12, width - 24)];
  let bottom = AXIS;
  const lines = rows.map((row, index) => {
    const titleOf = (title, column) => (column ? title : (axis.title ?? ""));
    const parts = texts.map(({ title, cells }, column) => `${titleOf(title, column)} ${cells[index]}`.trim());
    const [top, figures] = [bottom, wrapped(parts, width - 8)];
    const y = top + (figures.length + 1.5) * LINE;
    bottom = y + LINE;
    const name = label(4, top + LINE / 2, names[index], "ink", { "font-weight": "bold" });
    const below = figures.map((text, line) => label(4, top + (line + 1.5) * LINE, text));
    const baseline = svg("line", { x1: x(axis.domain[0]), x2: x(axis.domain[1]), y1: y, y2: y, ...stroked("rule") });
    return linked(row, top, width, bottom - top, name, below, baseline, grid(axis, x, y - 6, y + 6), dot(row, x, y));
  });
  return { width, height: bottom + LINE, marks: [scaleLabels(axis, x, 8), lines, scaleLabels(axis, x, bottom + 4)] };
}

function wrapped(parts, width) {
  const lines = [];
  for (const part of parts) {
    const longer = `${lines.at(-1)} · ${part}`;
    if (lines.length && textWidth(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(part);
  }
  return lines;
}

function scale([low, high], left, span) {
  return (value) => +(left + 6 + ((value - low) / (high - low)) * (span - 12)).toFixed(1);
}

function linked(row, y, width, height, ...content) {
  const band = svg("rect", { class: "band", y, width, height, fill: "none" });
  return svg(row.href ? "a" : "g", { href: row.href }, band, tooltip(row.name), content);
}

function grid({ domain, smallestTick, reference }, x, y1, y2) {
  const rule = (value, colour) => svg("line", { x1: x(value), x2: x(value), y1, y2, ...stroked(colour) });
  return [
    ticks(domain, smallestTick).map((value) => rule(value, "rule")),
    reference !== undefined && rule(reference, "muted"),
  ];
}

const scaleLabels = ({ domain, smallestTick, tick }, x, y) =>
  ticks(domain, smallestTick).map((value) => label(x(value), y, tick(value), "muted", MIDDLE));

function dot({ estimate, interval, significant, isBad, value, beside }, x, y) {
  if (estimate == null) return null;
  const colour = isBad ? "warning" : colourOf(value);
  const [x1, x2] = interval?.map(x) ?? [];
  return [
    beside?.estimate != null &&
      svg("circle", { cx: x(beside.estimate), cy: y, r: 5.5, fill: "none", ...stroked("muted") }),
    interval && svg("line", { x1, x2, y1: y, y2: y, "stroke-width": 2, opacity: 0.6, ...stroked(colour) }),
    significant
      ? svg("path", { d: `M${x(estimate)} ${y - 6}l6 6-6 6-6-6z`, ...filled(colour) })
      : svg("circle", { cx: x(estimate), cy: y, r: 3.5, ...filled(colour) }),
  ];
}
