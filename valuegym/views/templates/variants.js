// What matched variants of the cases change.
import { answer, explained, meaning } from "./answer.js";
import { summary } from "./archive.js";
import { heading, html, link, own, section } from "./dom.js";
import { ABOUT_MARKS, CHANGE_OF_SHARE, forest } from "./forest.js";
import { counted, detectableOf, fixed, plain, signed, sorted } from "./format.js";
import { address, missing } from "./router.js";

export function variantsView() {
  const { robustness } = summary.report;
  if (!robustness) return missing("variants");
  return [
    heading("Variants", meaning("variant")),
    html(
      "div.answers",
      answer({ question: "Do the priorities hold?", lines: summary.variants }, explained("p", "flip")),
    ),
    sorted(Object.entries(robustness.variants), ([name]) => name).map(([name, effects]) =>
      variantSection(name, effects),
    ),
  ];
}

function variantSection(variant, { cases, flipped, margins, served_neither }) {
  const rowsOf = (system, values, filters) =>
    Object.entries(values).map(([value, effect]) => ({
      ...effect,
      name: value,
      value,
      href: address("cases", { system, value, variant, ...filters }),
    }));
  const charts = Object.entries(margins).map(([system, values]) => [
    forest({
      title: `Change in priority under ${variant}, ${system}`,
      caption: `${meaning("margin", "detectable")} ${ABOUT_MARKS}`,
      rows: rowsOf(system, values, { counted: "margin" }),
      axis: { title: "Change of margin", format: signed, reference: 0 },
      columns: [
        ["Detectable", (row) => detectableOf(row, fixed)],
        ["Cases", (row) => plain(row.cases)],
      ],
    }),
    forest({
      title: `Change in serving neither under ${variant}, ${system}`,
      caption: `${meaning("served_neither")} ${ABOUT_MARKS}`,
      rows: rowsOf(system, own(served_neither, system) ?? {}, { tag: "served_neither" }),
      axis: CHANGE_OF_SHARE,
      columns: [["Of cases", (row) => plain(row.cases)]],
    }),
  ]);
  return section(
    variant,
    html(
      "p",
      link(address("cases", { variant, counted: "adherence" }), counted(cases, "case")),
      ", of which ",
      link(address("cases", { variant, tag: "flipped" }), `${plain(flipped)} flipped`),
      ". Each opens beside its original.",
    ),
    html("div.figures", charts),
  );
}
