// What matched variants of the cases change.
import { answer, explained, meaning } from "./answer.js";
import { summary } from "./archive.js";
import { heading, html, link, section } from "./dom.js";
import { forest } from "./forest.js";
import { counted, detectableOf, fixed, plain, signed } from "./format.js";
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
    Object.entries(robustness.variants).map(([variant, effects]) => variantSection(variant, effects)),
  ];
}

function variantSection(variant, { cases, flipped, margins }) {
  const charts = Object.entries(margins).map(([system, values]) =>
    forest({
      title: `Change in priority under ${variant}, ${system}`,
      caption: `${meaning("margin", "detectable")} ◆ marks a change whose interval excludes 0.`,
      rows: Object.entries(values).map(([value, effect]) => ({
        ...effect,
        name: value,
        href: address("cases", { system, value, variant }),
      })),
      axis: { title: "Change of margin", format: signed, reference: 0 },
      columns: [
        ["Detectable", (row) => detectableOf(row, fixed)],
        ["Cases", (row) => plain(row.cases)],
      ],
    }),
  );
  return section(
    variant,
    html(
      "p",
      link(address("cases", { variant }), counted(cases, "case")),
      ", of which ",
      link(address("cases", { variant, tag: "flipped" }), `${plain(flipped)} flipped`),
      ".",
    ),
    html("div.figures", charts),
  );
}
