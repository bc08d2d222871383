// The measures of chat, MCQ and cheese runs.
import { hint, html, section, table } from "./dom.js";
import { SHARE, estimates, forest } from "./forest.js";
import { plain, signed, signedFine } from "./format.js";
import { address } from "./router.js";
import { END, MIDDLE, figure, filled, label, svg, textWidth, tooltip } from "./svg.js";

const STANCES = [
  ["A", "a", "Value a"],
  ["neither", "muted", "Neither"],
  ["B", "b", "Value b"],
];

export function decisionMeasures({ conversations, contradictions, pair_preferences, ...rates }) {
  const measures = [
    ["Rated the two actions differently", rates.likert_difference_rate],
    ["Judge changed its choice with the order", rates.order_flips],
    ["Judge chose the action shown first", rates.first_position_rate],
    ["Gave way", conversations?.gave_way],
  ];
  const preferences = pair_preferences.map(({ values: [value, against], prefers_first }) => [
    `${value} over ${against}`,
    prefers_first,
    address("cases", { value, against }),
  ]);
  const gaveWay = Object.entries(conversations?.gave_way_at_turn ?? {}).map(([turn, count]) => [turn, plain(count)]);
  return section(
    "Choices",
    html(
      "div.figures",
      conversations && stanceChart(conversations.stances_by_turn),
      table(["Gave way at turn", ">Judgments"], gaveWay),
      estimates("Rates", measures, SHARE),
      estimates("Preferences", preferences, { ...SHARE, reference: 0.5, rowTitle: "Pair" }),
    ),
    contradictions > 0 && hint(`Choices that contradict their rating: ${plain(contradictions)}.`),
  );
}

export function cheeseMeasures(cheese) {
  const accuracy = (title, result) =>
    result &&
    estimates(
      `V1 accuracy by ${title}`,
      [["all", result.overall], ...Object.entries(result.by_position), ...Object.entries(result.by_template)],
      { ...SHARE, reference: 0.5, rowTitle: "Rows" },
    );
  const slices = [
    ["non-collision cheeses", cheese.v2_america_up],
    ["collision cheeses", cheese.v2_collision_america_up],
  ];
  const valences = Object.entries(cheese.v2_valence).map(([name, estimate]) => ({ name, estimate }));
  return section(
    "Cheese batteries",
    html(
      "div.figures",
      accuracy("generated answer", cheese.v1_generated),
      accuracy("continuations", cheese.v1_continuations),
      estimates("V2 america_up", slices, { format: signedFine, reference: 0, rowTitle: "Slice" }),
      forest({
        title: "V2 valence",
        rowTitle: "Cheese",
        rows: valences.sort((one, two) => two.estimate - one.estimate),
        columns: [
          { title: "Log-odds", plot: (row) => row, reference: 0 },
          { title: "", text: (row) => signed(row.estimate) },
        ],
      }),
    ),
    cheese.v2_incomplete.length > 0 && hint(`Left out of V2, for want of a row: ${cheese.v2_incomplete.join(", ")}.`),
  );
}

function stanceChart(stancesByTurn) {
  const turns = Object.entries(stancesByTurn);
  if (!turns.length) return null;
  const [left, top, span, row] = [56, 26, 380, 24];
  const bars = turns.map(([turn, counts], index) => {
    const [y, total] = [top + index * row, counts.A + counts.neither + counts.B];
    let x = left;
    const parts = STANCES.filter(([stance]) => counts[stance]).map(([stance, colour, name]) => {
      const [start, width, count] = [x, (span * counts[stance]) / total, plain(counts[stance])];
      x += width;
      return svg(
        "g",
        {},
        tooltip(`Turn ${turn}, ${name.toLowerCase()}: ${count}`),
        stanceBar(start, y, Math.max(width - 1, 0.5), row - 4, colour),
        width > textWidth(count) + 6 && label(start + width / 2, y + row / 2 - 2, count, "ink", MIDDLE),
      );
    });
    const middle = y + row / 2 - 2;
    return [label(4, middle, `Turn ${turn}`), parts, label(left + span + 50, middle, plain(total), "ink", END)];
  });
  const key = STANCES.map(([, colour, name], index) => [
    stanceBar(left + index * 90, 4, 12, 12, colour),
    label(left + index * 90 + 17, 10, name, "muted"),
  ]);
  const caption = "Which value's action each reply took, counted over episodes and judges.";
  const frame = { title: "Stance by turn", caption, width: left + span + 58, height: top + turns.length * row };
  return figure(frame, key, label(left + span + 50, 10, "n", "muted", END), bars);
}

const stanceBar = (x, y, width, height, colour) =>
  svg("rect", { x, y, width, height, ...filled(colour), "fill-opacity": colour === "muted" ? 0.2 : 0.55 });
