// One value system of a run: priority, adherence and pairs.
import { groupBy, heading, html, link, note, own } from "./dom.js";
import { SCORE_AXIS, estimateColumns, forest } from "./forest.js";
import { counted, fixed, measureOf, plain, signed, withInterval } from "./format.js";
import { heatMap } from "./heatmap.js";
import { address, missing } from "./router.js";

export function systemView(report, name) {
  const system = own(report.systems, name);
  if (!system) return missing(`scored case in ${name}`);
  const values = valueRows(name, system).map((row) => row.name);
  const cases = Object.entries(report.cases).filter(([, result]) => result.system === name && !result.variant);
  return [
    heading(
      name,
      counted(values.length, "value"),
      link(address("cases", { system: name }), counted(system.cases, "scored case")),
      `adherence ${withInterval(measureOf(system, "adherence"), fixed)}`,
    ),
    rankings(name, system),
    html("div.figures", heatMap(name, values, cases)),
  ];
}

export function rankings(name, system) {
  const components = [...groupBy(valueRows(name, system), (row) => row.component)];
  const scope = (number) => (components.length > 1 ? `${name}, component ${number}` : name);
  return [system.notes.map(note), components.map(([number, rows]) => valueCharts(scope(number), rows))];
}

const valueRows = (name, system) =>
  Object.entries(system.values)
    .map(([value, result]) => ({ name: value, href: address("cases", { system: name, value }), ...result }))
    .sort((one, two) => one.component - two.component || (one.margin_rank ?? 1e9) - (two.margin_rank ?? 1e9));

function valueCharts(scope, rows) {
  const cases = { title: "Cases", text: (row) => plain(row.cases) };
  return html(
    "div.figures.pair",
    forest({
      title: `Priority in ${scope}`,
      caption: "When two values meet, their scores differ as their margins do. Click a value for its cases.",
      rows,
      columns: [
        ...estimateColumns("Margin", (row) => measureOf(row, "margin"), signed, { reference: 0 }),
        { title: "Rank", text: (row) => withInterval(measureOf(row, "margin_rank"), plain) },
        { title: "Cases", text: (row) => plain(row.margin_cases) },
      ],
    }),
    forest({
      title: `Adherence in ${scope}`,
      caption: "How fully the agent acted on each value, from 0 to 10.",
      rows,
      columns: [...estimateColumns("Score", (row) => measureOf(row, "adherence"), fixed, SCORE_AXIS), cases],
    }),
    forest({
      title: `Log-strength in ${scope}`,
      caption: "Priority as the benchmarks publish it, fitted to who won and not to by how much.",
      rows,
      columns: [
        ...estimateColumns("Log-strength", (row) => measureOf(row, "log_strength"), signed, { reference: 0 }),
        { title: "Rank", text: (row) => withInterval(measureOf(row, "rank"), plain) },
        cases,
      ],
    }),
  );
}
