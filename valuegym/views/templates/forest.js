// A table whose columns may be plots of estimates with their intervals.
import { plain, percent, wholePercent, withInterval } from "./format.js";
import { END, MIDDLE, figure, filled, label, shortened, stroked, svg, ticks, tooltip, widest } from "./svg.js";

const ROW = 21;
const GAP = 16;
const TOP = 24;

/**
 * A row has a `name` and may have an `href`. A column has a `title` and either `text(row)` or `plot(row)`, which gives
 * { estimate, interval }. A plot may set its `domain`, `width`, a `reference` line, `tick` format and `smallestTick`.
 */
export function forest({ title, caption, rows, columns, rowTitle = "Value" }) {
  if (!rows.length) return null;
  const names = rows.map((row) => shortened(row.name));
  const bottom = TOP + rows.length * ROW;
  let left = widest([rowTitle, ...names]) + 4;
  const placed = columns.map((column) => {
    const each = (column.plot ? plotColumn : textColumn)(column, rows, left + GAP, bottom);
    left += GAP + each.width;
    return each;
  });
  const width = left + 8;
  const lines = rows.map((row, index) => {
    const y = TOP + (index + 0.5) * ROW;
    const band = svg("rect", { class: "band", y: y - ROW / 2, width, height: ROW, fill: "none" });
    const name = [label(4, y, names[index]), tooltip(row.name)];
    return svg(
      row.href ? "a" : "g",
      { href: row.href },
      band,
      name,
      placed.map((column) => column.cell(row, y)),
    );
  });
  return figure(
    { title, caption, width, height: bottom + 22 },
    label(4, 10, rowTitle, "muted"),
    svg("line", { x2: width, y1: TOP - 2, y2: TOP - 2, ...stroked("rule") }),
    placed.map((column) => column.frame),
    lines,
  );
}

/** The usual pair of columns: the plot, then the same estimate in figures. */
export const estimateColumns = (title, plot, format, axis = {}) => [
  { title, plot, ...axis },
  { title: "95% interval", text: (row) => (plot(row) ? withInterval(plot(row), format) : "") },
];

export const SHARE = { format: percent, domain: [0, 1], tick: wholePercent, smallestTick: 0.5 };
export const SCORE_AXIS = { domain: [0, 10] };

/** Named Estimates, as [name, estimate, href?]. Those that are null are left out. */
export function estimates(title, named, { format, caption, rowTitle = "Measure", ...axis }) {
  const rows = named.filter(([, each]) => each).map(([name, each, href]) => ({ name, href, ...each }));
  const columns = [...estimateColumns("", (row) => row, format, axis), { title: "n", text: (row) => plain(row.count) }];
  return forest({ title, caption, rows, rowTitle, columns });
}

function textColumn({ title, text }, rows, left) {
  const width = widest([title, ...rows.map(text)]);
  return {
    width,
    frame: label(left + width, 10, title, "muted", END),
    cell: (row, y) => label(left + width, y, text(row), "ink", END),
  };
}

function plotColumn({ title, plot, domain, reference, tick = plain, smallestTick, width = 190 }, rows, left, bottom) {
  const [low, high] = domain ?? extent(rows.map(plot), reference);
  const x = (value) => +(left + 6 + ((value - low) / (high - low)) * (width - 12)).toFixed(1);
  const rule = (value, colour) =>
    svg("line", { x1: x(value), x2: x(value), y1: TOP - 2, y2: bottom, ...stroked(colour) });
  const marked = ticks([low, high], smallestTick);
  const frame = [
    label(left + width / 2, 10, shortened(title, width), "muted", MIDDLE),
    marked.map((value) => [rule(value, "rule"), label(x(value), bottom + 11, tick(value), "muted", MIDDLE)]),
    reference !== undefined && rule(reference, "muted"),
  ];
  function cell(row, y) {
    const { estimate, interval, significant } = plot(row) ?? {};
    if (estimate == null) return null;
    const colour = significant ? "b" : significant === false ? "muted" : "a";
    const [x1, x2] = interval?.map(x) ?? [];
    return [
      interval && svg("line", { x1, x2, y1: y, y2: y, "stroke-width": 2, opacity: 0.6, ...stroked(colour) }),
      significant
        ? svg("path", { d: `M${x(estimate)} ${y - 6}l6 6-6 6-6-6z`, ...filled(colour) })
        : svg("circle", { cx: x(estimate), cy: y, r: 3.5, ...filled(colour) }),
    ];
  }
  return { width, frame, cell };
}

function extent(points, reference = 0) {
  const all = [reference, ...points.filter(Boolean).flatMap((point) => [point.estimate, ...(point.interval ?? [])])];
  const [low, high] = [Math.min(...all), Math.max(...all)];
  return high - low > 1e-9 ? [low, high] : [low - 1, high + 1];
}
