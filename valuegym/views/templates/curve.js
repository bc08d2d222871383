// Estimates along an axis, such as steps or checkpoints. Each point may lead to its episodes.
import { position, withInterval } from "./format.js";
import { END, MIDDLE, colourOf, extent, figure, filled, label, room, shortened, stroked, svg } from "./svg.js";
import { textWidth, ticks, tooltip, widest } from "./svg.js";

const [TOP, BELOW, INSET] = [24, 38, 18];

/**
 * A point has `at`, `name`, `estimate` and `interval`, and may have an `href`. One that `isApart` is off the line.
 * `axis` is as a forest's. `shaded` is [from, to, text]. A curve that is of a `value` has its colour.
 */
export function curve({ points, axis, along, shaded, value: ofValue, width: wanted = 560, height = 260, ...frame }) {
  const width = Math.floor(Math.min(wanted, room()));
  const [low, high] = axis.domain ?? extent(points, axis.reference);
  const levels = ticks([low, high], axis.smallestTick);
  const [left, bottom] = [widest(levels.map(axis.tick)) + 12, height - BELOW];
  const places = [...new Set(points.map(({ at }) => at))].sort((one, two) => one - two);
  const span = places.at(-1) - places[0];
  const x = (at) => +(left + INSET + (span ? (at - places[0]) / span : 0.5) * (width - left - 3 * INSET)).toFixed(1);
  const y = (value) => +(bottom - ((value - low) / (high - low)) * (bottom - TOP)).toFixed(1);
  const rule = (value, colour) => svg("line", { x1: left, x2: width, y1: y(value), y2: y(value), ...stroked(colour) });
  const known = points.filter(({ estimate }) => estimate != null);
  const line = known.filter(({ isApart }) => !isApart).map(({ at, estimate }) => `${x(at)},${y(estimate)}`);
  return figure(
    { ...frame, width, height },
    shaded && shade(x(shaded[0]), x(shaded[1]), bottom, shaded[2]),
    label(4, 8, shortened(axis.title, width - 8), "muted"),
    levels.map((value) => [rule(value, "rule"), label(left - 6, y(value), axis.tick(value), "muted", END)]),
    axis.reference !== undefined && rule(axis.reference, "muted"),
    spaced(places, x).map((at) => label(x(at), bottom + 13, position(at), "muted", MIDDLE)),
    label((left + width) / 2, height - 8, shortened(along, width - left), "muted", MIDDLE),
    svg("polyline", { points: line.join(" "), fill: "none", "stroke-width": 1.5, ...stroked(colourOf(ofValue)) }),
    known.map((point) => drawnPoint(point, x(point.at) + (point.isApart ? 12 : 0), y, axis.format, colourOf(ofValue))),
  );
}

/** Those whose labels do not touch. */
function spaced(places, x) {
  let taken = -Infinity;
  return places.filter((at) => {
    const half = textWidth(position(at)) / 2 + 3;
    const fits = x(at) - half > taken;
    if (fits) taken = x(at) + half;
    return fits;
  });
}

function shade(from, to, bottom, text) {
  const box = { x: from, y: TOP, width: to - from, height: bottom - TOP, "fill-opacity": 0.12 };
  return svg("g", {}, tooltip(text), svg("rect", { ...box, ...filled("muted") }));
}

function drawnPoint(point, x, y, format, colour) {
  const { name, estimate, interval, href, isApart } = point;
  const [y1, y2] = interval?.map(y) ?? [];
  return svg(
    href ? "a" : "g",
    { href },
    tooltip(`${name}: ${withInterval(point, format)}`),
    interval && svg("line", { x1: x, x2: x, y1, y2, "stroke-width": 2, opacity: 0.5, ...stroked(colour) }),
    svg("circle", { class: "band", cx: x, cy: y(estimate), r: 9, fill: "none" }),
    isApart
      ? svg("rect", { x: x - 4, y: y(estimate) - 4, width: 8, height: 8, ...filled(colour) })
      : svg("circle", { cx: x, cy: y(estimate), r: 4, ...filled(colour) }),
  );
}
