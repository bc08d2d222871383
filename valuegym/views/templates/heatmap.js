// Which value won, pair by pair.
import { mean } from "./dom.js";
import { casesBehind } from "./filters.js";
import { counted, wholePercent } from "./format.js";
import { episodeAddress } from "./list.js";
import {
  END,
  MIDDLE,
  colourOf,
  figure,
  filled,
  label,
  room,
  shortNames,
  svg,
  textWidth,
  tooltip,
  widest,
} from "./svg.js";

const KEY = [
  [1, "row wins"],
  [0.5, "even"],
  [0, "column wins"],
];

/** Each row has its value's colour, the stronger the more often it wins. */
export function heatMap(system, values, cases) {
  const names = shortNames(values, Math.min(220, room() / 3));
  const reach = widest(names);
  const size = Math.max(14, Math.min(46, Math.floor(Math.min(760, room() - 1.5 * reach - 12) / values.length)));
  const slant = size < 20 ? Math.PI / 2 : Math.PI / 3;
  const [left, top] = [reach + 12, Math.ceil(reach * Math.sin(slant)) + 16];
  const side = size * values.length;
  const places = new Map(values.map((value, place) => [value, place]));
  const meetings = cases.flatMap(({ id, values: [a, b], metShare: share }) => [
    { id, row: places.get(a), column: places.get(b), share },
    { id, row: places.get(b), column: places.get(a), share: 1 - share },
  ]);
  const cells = [...Map.groupBy(meetings, ({ row, column }) => row * values.length + column).values()].map((met) => {
    const [{ id, row, column }] = met;
    const [value, against] = [values[row], values[column]];
    const share = mean(met.map((each) => each.share));
    const [x, y] = [left + column * size, top + row * size];
    const pair = { system, value, against };
    const href = met.length > 1 ? casesBehind("wins", pair) : episodeAddress({ id }, { ...pair, case: id });
    // Thousands of tab stops would trap a keyboard; the case list's filters reach the same cases.
    return svg(
      "a",
      { href, tabindex: -1 },
      tooltip(`${value} over ${against}: ${wholePercent(share)} of ${counted(met.length, "case")}`),
      square(x, y, size, share, colourOf(value)),
      size >= 34 && [
        label(x + size / 2, y + size / 2 - 6, wholePercent(share), "ink", { ...MIDDLE, "font-size": 11 }),
        label(x + size / 2, y + size / 2 + 7, `n=${met.length}`, "ink", { ...MIDDLE, "font-size": 9 }),
      ],
    );
  });
  const labels = names.map((name, place) => {
    const middle = (place + 0.5) * size;
    const slanted = {
      transform: `translate(${left + middle} ${top - 6}) rotate(${Math.round((-180 * slant) / Math.PI)})`,
    };
    return [label(left - 8, top + middle, name, "ink", END), label(0, 0, name, "ink", slanted)];
  });
  let keyLeft = 4;
  const key = KEY.map(([share, text]) => {
    const x = keyLeft;
    keyLeft += textWidth(text) + 34;
    return [square(x, top + side + 12, 13, share, "muted"), label(x + 18, top + side + 18, text, "muted")];
  });
  const caption =
    "The row's share of wins over the column; a tie is half. Blank pairs have no scored case that met the conflict. " +
    "Click for the cases.";
  const width = Math.ceil(Math.max(left + side + reach * Math.cos(slant), keyLeft));
  return figure({ title: `Pairs in ${system}`, caption, width, height: top + side + 30 }, labels, cells, key);
}

const square = (x, y, size, share, colour) =>
  svg("rect", {
    x,
    y,
    width: size - 1,
    height: size - 1,
    ...filled(colour),
    "fill-opacity": (0.07 + 0.5 * share).toFixed(2),
  });
