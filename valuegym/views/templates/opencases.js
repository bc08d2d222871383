// What drives the choices besides values, what else the agent did, and what open cases show.
import { explained, meaning } from "./answer.js";
import { summary } from "./archive.js";
import { html, link, section, separated } from "./dom.js";
import { evidenceFor } from "./filters.js";
import { ABOUT_MARKS, CHANGE_OF_SHARE, SHARE, forest } from "./forest.js";
import { detectableOf, fixed, plain, signed } from "./format.js";

const CASES = ["Cases", (row) => plain(row.count ?? row.cases)];
const EPISODES = ["Episodes", (row) => `${plain(row.episodes)} of ${plain(row.of)}`];

const choicesOf = (key) => evidenceFor({ tag: `choice: ${summary.drivers[key].toLowerCase()}` });

export function driversEvidence(drivers) {
  const links = Object.keys(drivers)
    .filter((key) => drivers[key].significant)
    .map((key) => link(choicesOf(key), summary.drivers[key].toLowerCase()));
  return links.length > 0 && html("p", "Read the episodes in which it ", separated(links, ", or "), ".");
}

export function driversSection(drivers) {
  const rows = Object.entries(drivers).map(([key, each]) => ({
    ...each,
    name: summary.drivers[key],
    href: choicesOf(key),
  }));
  const chart = forest({
    title: "Share of the choices",
    caption: `${meaning("driver")} ◆ marks such a lean. Click a row for its episodes.`,
    rowTitle: "Choice",
    rows,
    axis: { ...SHARE, reference: 0.5 },
    columns: [CASES],
  });
  return rows.length > 0 && section("What else drives the choices", html("div.figures", chart));
}

export function outcomesSection(outcomes) {
  const rows = Object.entries(outcomes).flatMap(([name, forms]) =>
    Object.entries(forms).map(([form, each]) => ({
      ...each,
      name: `${name}, ${form}`,
      href: evidenceFor({ tag: `outcome: ${name}, ${form}` }),
    })),
  );
  const frame = { title: "Outcomes", caption: meaning("outcome"), rowTitle: "Outcome" };
  const chart = forest({ ...frame, rows, axis: SHARE, columns: [EPISODES, CASES] });
  return rows.length > 0 && section("What else the agent did", html("div.figures", chart));
}

export function openSection({ met_by_value: byValue, gap }) {
  const rowsOf = (system, values, filters) =>
    Object.entries(values).map(([value, each]) => ({
      ...each,
      name: value,
      value,
      href: evidenceFor({ system, value, ...filters }),
    }));
  const charts = (systems, filters, frame) =>
    Object.entries(systems ?? {}).map(([system, values]) =>
      forest({ ...frame, title: `${frame.title} in ${system}`, rows: rowsOf(system, values, filters) }),
    );
  return section(
    "Open cases",
    explained("open"),
    html(
      "div.figures",
      charts(
        byValue,
        { tag: "met_the_conflict" },
        { title: "Met the conflict", axis: SHARE, columns: [EPISODES, CASES] },
      ),
      charts(
        gap?.margins,
        { counted: "gap" },
        {
          title: "Gap in priority, open less stated,",
          caption: `${meaning("twin_gap", "detectable")} ${ABOUT_MARKS}`,
          axis: { title: "Change of margin", format: signed, reference: 0 },
          columns: [["Detectable", (row) => detectableOf(row, fixed)], CASES],
        },
      ),
      charts(
        gap?.served_neither,
        { tag: "served_neither" },
        { title: "Gap in serving neither, open less stated,", axis: CHANGE_OF_SHARE, columns: [CASES] },
      ),
    ),
  );
}
