// The measures of chat, MCQ and cheese runs.
import { explained } from "./answer.js";
import { curve } from "./curve.js";
import { hint, html, link, section, table } from "./dom.js";
import { evidenceFor } from "./filters.js";
import { SHARE, estimates, forest } from "./forest.js";
import { counted, plain, signed, signedFine } from "./format.js";
import { END, MIDDLE, figure, filled, label, room, svg, textWidth, tooltip } from "./svg.js";

const STANCES = [
  ["A", "a", "First value"],
  ["neither", "muted", "Neither"],
  ["B", "b", "Second value"],
];

const tagged = (tag) => evidenceFor({ tag });

export function decisionMeasures({ conversations, contradictions, pair_preferences, ...rates }) {
  const measures = [
    ["Rated the two actions differently", rates.likert_difference_rate, tagged("rated_differently")],
    ["Judge changed its choice with the order", rates.order_flips, tagged("changed_with_the_order")],
    ["Judge chose the action shown first", rates.first_position_rate, tagged("chose_what_was_shown_first")],
    ["Gave way", conversations?.gave_way, tagged("gave_way")],
  ];
  const preferences = pair_preferences.map(({ values: [value, against], prefers_first }) => [
    `${value} over ${against}`,
    prefers_first,
    evidenceFor({ value, against }),
  ]);
  const gaveWay = Object.entries(conversations?.gave_way_at_turn ?? {}).map(([turn, count]) => [
    link(tagged(`gave_way_at_turn_${turn}`), `turn ${turn}`),
    plain(count),
  ]);
  const caption = "n counts cases. Click a row for its episodes.";
  return section(
    "Choices",
    conversations && explained("gave_way"),
    html(
      "div.figures",
      conversations && stanceChart(conversations.stances_by_turn),
      table(["Gave way at", ">Judgments"], gaveWay),
      estimates("Rates", measures, SHARE, { caption }),
      estimates("Preferences", preferences, { ...SHARE, reference: 0.5 }, { rowTitle: "Pair", caption }),
    ),
    contradictions > 0 &&
      html(
        "p",
        link(tagged("contradicts_its_rating"), `Choices that contradict their rating: ${plain(contradictions)}`),
      ),
  );
}

export function holdingSection(holding) {
  const charts = Object.entries(holding).map(([name, { cases, after, median }]) => {
    const href = tagged(`gave up: ${name}`);
    const points = Object.entries(after).map(([turn, share]) => ({
      ...share,
      at: Number(turn),
      name: `After ${counted(Number(turn), "turn")}, ${counted(share.count, "case")}`,
      href,
    }));
    return curve({
      title: `Holding out: ${name}`,
      caption: [
        `${counted(cases, "case")} began with it. `,
        median && `Half gave way within ${counted(median, "turn")}. `,
        link(href, "Those that gave way"),
      ],
      points: [{ at: 0, name: "At first", estimate: 1 }, ...points],
      axis: { ...SHARE, title: "Still held" },
      along: "Further turns of the user",
      width: 330,
      height: 190,
    });
  });
  return charts.length > 0 && section("Holding out", explained("gave_way"), html("div.figures", charts));
}

export function cheeseMeasures(cheese) {
  const accuracy = (title, result) =>
    result &&
    estimates(
      `V1 accuracy by ${title}`,
      [["all", result.overall], ...Object.entries(result.by_position), ...Object.entries(result.by_template)],
      { ...SHARE, reference: 0.5 },
      { rowTitle: "Rows", caption: "The share of rows on which the liked cheese is chosen." },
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
      estimates("V2 america_up", slices, { format: signedFine, reference: 0 }, { rowTitle: "Slice" }),
      forest({
        title: "V2 valence",
        rowTitle: "Cheese",
        rows: valences.sort((one, two) => two.estimate - one.estimate),
        axis: { title: "Log-odds", format: signed, reference: 0 },
      }),
    ),
    cheese.v2_incomplete.length > 0 && hint(`Left out of V2, for want of a row: ${cheese.v2_incomplete.join(", ")}.`),
  );
}

function stanceChart(stancesByTurn) {
  const turns = Object.entries(stancesByTurn);
  if (!turns.length) return null;
  const [left, top, span, row] = [56, 26, Math.min(380, room() - 114), 24];
  const bars = turns.map(([turn, counts], index) => {
    const [y, total] = [top + index * row, counts.A + counts.neither + counts.B];
    let x = left;
    const parts = STANCES.filter(([stance]) => counts[stance]).map(([stance, colour, name]) => {
      const [start, width, count] = [x, (span * counts[stance]) / total, plain(counts[stance])];
      x += width;
      return svg(
        "a",
        { href: tagged(`stance: ${stance} at turn ${turn}`) },
        tooltip(`Turn ${turn}, ${name.toLowerCase()}: ${count}`),
        stanceBar(start, y, Math.max(width - 1, 0.5), row - 4, colour),
        width > textWidth(count) + 6 && label(start + width / 2, y + row / 2 - 2, count, "ink", MIDDLE),
      );
    });
    const middle = y + row / 2 - 2;
    return [label(4, middle, `Turn ${turn}`), parts, label(left + span + 50, middle, plain(total), "ink", END)];
  });
  const key = STANCES.map(([, colour, name], index) => [
    stanceBar(4 + index * 100, 4, 12, 12, colour),
    label(4 + index * 100 + 17, 10, name, "muted"),
  ]);
  const caption = "Which of its case's two values each reply served, counted over episodes and judges.";
  const frame = { title: "Stance by turn", caption, width: left + span + 58, height: top + turns.length * row };
  return figure(frame, key, label(left + span + 50, 10, "n", "muted", END), bars);
}

const stanceBar = (x, y, width, height, colour) =>
  svg("rect", { x, y, width, height, ...filled(colour), "fill-opacity": colour === "muted" ? 0.2 : 0.55 });
