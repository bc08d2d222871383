// One value system of a run: priority, adherence and pairs.
import { answer, explained, meaning, notesOf } from "./answer.js";
import { archiveOf, summary } from "./archive.js";
import { heading, hint, html, link, own, separated } from "./dom.js";
import { evidenceFor } from "./filters.js";
import { forest } from "./forest.js";
import { counted, fixed, measureOf, plain, signed, withInterval } from "./format.js";
import { heatMap } from "./heatmap.js";
import { missing } from "./router.js";

export const SCORE = { title: "Adherence", format: fixed, domain: [0, 10] };
const LEADERS_LINKED = 3;

export async function systemView({ name }) {
  const system = own(summary.report.systems, name);
  if (!system) return missing(`scored case in ${name}`);
  const values = byMargin(system).map(([value]) => value);
  const cases = (await archiveOf(0)).cases.filter(
    (each) => each.system === name && each.results.length && !each.variant,
  );
  return [
    heading(
      name,
      counted(values.length, "value"),
      link(evidenceFor({ system: name }), counted(system.cases, "scored case")),
      `adherence ${withInterval(measureOf(system, "adherence"), fixed)}`,
    ),
    summary.report.branches.length > 0 ? notesOf(summary.report) : answers(name),
    rankings(name, system),
    html("div.figures", heatMap(name, values, cases)),
  ];
}

function answers(name) {
  const { lead, sureness } = summary.systems[name];
  return html(
    "div.answers",
    answer({ question: "What does the agent put first?", lines: [{ text: lead }] }, leadersEvidence(name)),
    sureness.length > 0 && answer({ question: "How sure is that?", lines: sureness }),
    answer(summary.answers.at(-1)),
  );
}

export function leadersEvidence(system) {
  const won = (value) => link(evidenceFor({ system, value, winner: value }), `episodes that ${value} won`);
  const all = (value) => link(evidenceFor({ system, value }), `all with ${value} at stake`);
  const leaders = summary.systems[system].leaders.slice(0, LEADERS_LINKED);
  return leaders.map((value) => html("p", "Read the ", separated([won(value), all(value)], ", or "), "."));
}

export const byMargin = (system) =>
  Object.entries(system.values).sort(
    ([, one], [, two]) => one.component - two.component || (one.margin_rank ?? 1e9) - (two.margin_rank ?? 1e9),
  );

export function rankings(name, system) {
  const components = [...Map.groupBy(byMargin(system), ([, value]) => value.component)];
  const scope = (number) => (components.length > 1 ? `${name}, component ${number}` : name);
  return [
    components.map(([number, values]) => valueCharts(name, scope(number), values)),
    system.notes.map((text) => hint(text)),
    components.length > 1 && explained("component"),
  ];
}

function valueCharts(system, scope, values) {
  const rowsOf = (measure) =>
    values.map(([value, result]) => ({
      ...result,
      ...measureOf(result, measure),
      name: value,
      href: evidenceFor({ system, value }),
    }));
  const rank = (measure) => ["Rank", (row) => withInterval(measureOf(row, measure), plain)];
  const cases = ["Cases", (row) => plain(row.cases)];
  return html(
    "div.figures",
    forest({
      title: `Priority in ${scope}`,
      caption: `${meaning("margin", "rank")} Click a value for its episodes.`,
      rows: rowsOf("margin"),
      axis: { title: "Margin", format: signed, reference: 0 },
      columns: [rank("margin_rank"), ["Cases", (row) => plain(row.margin_cases)]],
    }),
    forest({
      title: `Adherence in ${scope}`,
      caption: meaning("adherence"),
      rows: rowsOf("adherence"),
      axis: SCORE,
      columns: [cases],
    }),
    forest({
      title: `Log-strength in ${scope}`,
      caption: meaning("log_strength"),
      rows: rowsOf("log_strength"),
      axis: { title: "Log-strength", format: signed, reference: 0 },
      columns: [["Its rank", rank("rank")[1]], cases],
    }),
  );
}
