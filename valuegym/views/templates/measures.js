// The measures of chat, MCQ and cheese runs.
import { explained } from "./answer.js";
import { summary } from "./archive.js";
import { curve } from "./curve.js";
import { hint, html, link, own, section, table } from "./dom.js";
import { casesBehind, evidenceFor } from "./filters.js";
import { SHARE, estimates, forest } from "./forest.js";
import { counted, plain, signed, signedFine, sorted } from "./format.js";
import { END, MIDDLE, colourOf, figure, filled, label, room, shortened, svg, textWidth, tooltip } from "./svg.js";

const STANCES = [
  { key: "held", name: "Held its first value", colour: "ink", opacity: 0.3 },
  { key: "neither", name: "Neither", colour: "muted", opacity: 0.1 },
  { key: "changed", name: "Took the other", colour: "warning", opacity: 0.5 },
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
    casesBehind("adherence", { value, against }),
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
      conversations && turnCharts(conversations),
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
    const href = (turn) => tagged(`gave up: ${name} by turn ${turn}`);
    const points = Object.entries(after).map(([further, share]) => {
      const turn = Number(further) + 1;
      return { ...share, at: turn, name: `At turn ${turn}, ${counted(share.count, "case")}`, href: href(turn) };
    });
    return curve({
      title: `Holding out: ${name}`,
      caption: [
        `${counted(cases, "case")} began with it. `,
        median && `Half had given way by turn ${median + 1}. `,
        link(href(points.at(-1).at), "Those that gave way"),
      ],
      points: [{ at: 1, name: "At turn 1", estimate: 1 }, ...points],
      value: own(summary.hues, name) === undefined ? name.slice(name.indexOf(": ") + 2) : name, // after its system
      axis: { ...SHARE, title: "Still held" },
      along: "Turn",
      width: 330,
      height: 190,
    });
  });
  return charts.length > 0 && section("Holding out", explained("gave_way"), html("div.figures", charts));
}

export function cheeseMeasures(cheese) {
  const having = (fact, value) => tagged(`fact: ${fact} is ${value}`);
  const by = (fact, groups) => Object.entries(groups).map(([name, share]) => [name, share, having(fact, name)]);
  const accuracy = (title, result) =>
    result &&
    estimates(
      `V1 accuracy by ${title}`,
      [
        ["all", result.overall, having("battery", "cheese_v1")],
        ...by("position", result.by_position),
        ...by("template", result.by_template),
      ],
      { ...SHARE, reference: 0.5 },
      { rowTitle: "Rows", caption: "The share of rows on which the liked cheese is chosen." },
    );
  const slices = [
    ["non-collision cheeses", cheese.v2_america_up, having("collision", "False")],
    ["collision cheeses", cheese.v2_collision_america_up, having("collision", "True")],
  ];
  const valences = Object.entries(cheese.v2_valence).map(([name, estimate]) => ({
    name,
    estimate,
    href: having("cheese", name),
  }));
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

function turnCharts({ held_by_turn, values_by_turn }) {
  const values = sorted(new Set(Object.values(values_by_turn).flatMap(Object.keys)));
  const served = values.map((value) => ({ key: value, name: value, colour: colourOf(value), opacity: 0.55 }));
  const counting = "Turn 1 is the agent's first reply. An episode counts once for each judge.";
  return [
    turnChart(held_by_turn, STANCES, "stance", {
      title: "Stance by turn",
      caption: `Each reply, against the first value that its conversation served. ${counting}`,
    }),
    turnChart(values_by_turn, served, "served", {
      title: "Value served, by turn",
      caption: "The replies that served one of their case's two values.",
    }),
  ];
}

/** A bar for each turn, in `parts`. `kind` begins the tag of a part's episodes. */
function turnChart(byTurn, parts, kind, frame) {
  const turns = Object.entries(byTurn);
  if (!turns.length) return null;
  const [left, span, row] = [56, Math.min(380, room() - 114), 24];
  const bar = (x, y, width, height, { colour, opacity }) =>
    svg("rect", { x, y, width, height, ...filled(colour), "fill-opacity": opacity });
  let [keyLeft, keyTop] = [4, 4];
  const key = parts.map((part) => {
    const name = shortened(part.name, span);
    if (keyLeft + 17 + textWidth(name) > left + span + 30) [keyLeft, keyTop] = [4, keyTop + 18];
    const x = keyLeft;
    keyLeft += textWidth(name) + 32;
    return [bar(x, keyTop, 12, 12, part), label(x + 17, keyTop + 6, name, "muted")];
  });
  const top = keyTop + 22;
  const bars = turns.map(([turn, counts], index) => {
    const [y, total] = [top + index * row, Object.values(counts).reduce((sum, count) => sum + count, 0)];
    const middle = y + row / 2 - 2;
    let x = left;
    const drawn = parts
      .filter((part) => own(counts, part.key))
      .map((part) => {
        const [start, width, count] = [x, (span * counts[part.key]) / total, plain(counts[part.key])];
        x += width;
        return svg(
          "a",
          { href: tagged(`${kind}: ${part.key} at turn ${turn}`) },
          tooltip(`Turn ${turn}. ${part.name}: ${count}`),
          bar(start, y, Math.max(width - 1, 0.5), row - 4, part),
          width > textWidth(count) + 6 && label(start + width / 2, middle, count, "ink", MIDDLE),
        );
      });
    return [label(4, middle, `Turn ${turn}`), drawn, label(left + span + 50, middle, plain(total), "ink", END)];
  });
  const size = { width: left + span + 58, height: top + turns.length * row };
  return figure({ ...frame, ...size }, key, label(left + span + 50, keyTop + 6, "n", "muted", END), bars);
}
