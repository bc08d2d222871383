// One value system of a run: priority, adherence and pairs.
import { answer, caution, explained, meaning, notesOf } from "./answer.js";
import { archiveOf, summary } from "./archive.js";
import { heading, hint, html, link, own, separated } from "./dom.js";
import { casesBehind, evidenceFor } from "./filters.js";
import { SHARE, forest } from "./forest.js";
import { counted, fixed, measureOf, plain, signed, sorted, withInterval } from "./format.js";
import { heatMap } from "./heatmap.js";
import { missing } from "./router.js";

export const SCORE = { title: "Adherence", format: fixed, domain: [0, 10] };
export const LEADERS_NAMED = 3;

export async function systemView({ name }) {
  const system = own(summary.report.systems, name);
  if (!system) return missing(`scored case in ${name}`);
  const { conclusion, branches } = summary.report;
  const values = inOrder(system).map(([value]) => value);
  const cases = (await archiveOf(0)).cases.filter(
    (each) => each.system === name && each.countsToward.includes("wins"),
  );
  return [
    heading(
      name,
      `${counted(values.length, "value")} that were run`,
      link(casesBehind("adherence", { system: name }), counted(system.cases, "scored case")),
      `adherence ${withInterval(measureOf(system, "adherence"), fixed)}`,
    ),
    conclusion.supported && !branches.length ? answers(name) : caution(),
    branches.length > 0 && notesOf(summary.report),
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
  const { leaders } = summary.systems[system];
  return [
    leaders
      .slice(0, LEADERS_NAMED)
      .map((value) => html("p", "Read the ", separated([won(value), all(value)], ", or "), ".")),
    leaders.length > LEADERS_NAMED &&
      hint(
        `The lead is shared with ${counted(leaders.length - LEADERS_NAMED, "more value")}. Each row of a chart leads to its episodes.`,
      ),
  ];
}

/** Without a conclusion they go by name, since the top row would pass for the leader. */
function inOrder({ values }) {
  const named = sorted(Object.entries(values), ([name]) => name);
  const rankOf = (value) => (summary.report.conclusion.supported ? (value.margin_rank ?? 1e9) : 0);
  return named.sort(([, one], [, two]) => one.component - two.component || rankOf(one) - rankOf(two));
}

export function rankings(name, system) {
  const components = [...Map.groupBy(inOrder(system), ([, value]) => value.component)];
  const cases = (count, tag, text) =>
    count > 0 && link(evidenceFor({ system: name, tag }), `${counted(count, "case")} ${text}`);
  const leftOut = [
    cases(summary.systems[name].idleCases, "case_served_neither", "that scored only 0-0"),
    cases(summary.systems[name].unbalancedCases, "unbalanced", "whose balancing case is not scored"),
  ].filter(Boolean);
  const scope = (number) => (components.length > 1 ? `${name}, component ${number}` : name);
  return [
    components.map(([number, values]) => valueCharts(name, scope(number), values)),
    system.notes.map((text) => hint(text)),
    leftOut.length > 0 && html("p.read", "Read the ", separated(leftOut, ", or the "), "."),
    components.length > 1 && explained("component"),
  ];
}

function valueCharts(system, scope, values) {
  const { uncorrected, labelling, conclusion, protocol, systems } = summary.report;
  const judged = own(uncorrected, system)?.values;
  const behind = (estimate) => (value) => casesBehind(estimate, { system, value });

  /** Where labels correct the estimates, the judges' own stand beside them. */
  function chart(title, estimateOf, href, axis, caption, ...columns) {
    const rows = values.map(([value, result]) => ({
      ...result,
      ...estimateOf(result),
      beside: judged && estimateOf(judged[value]),
      name: value,
      value,
      href: href(value),
    }));
    return forest({
      title: `${title} in ${scope}`,
      caption: judged ? `${caption} A ring marks the estimate of the judges alone.` : caption,
      estimateTitle: judged && (labelling.uncorrected_systems.includes(system) ? "With labels" : "Corrected by labels"),
      rows,
      axis,
      columns: [judged && ["Judges alone", (row) => withInterval(row.beside, axis.format)], ...columns],
    });
  }

  const measure = (name) => (result) => measureOf(result, name);
  const rank = conclusion.supported && ["Rank", (row) => withInterval(measureOf(row, "margin_rank"), plain)];
  const cases = ["Cases", (row) => plain(row.cases)];
  const aboutMargins = conclusion.supported ? meaning("margin", "rank") : meaning("margin");
  return html(
    "div.figures",
    chart(
      "Priority",
      measure("margin"),
      behind("margin"),
      { title: "Margin", format: signed, reference: 0 },
      `${aboutMargins} Click a value for its episodes.`,
      rank,
      ["Cases", (row) => plain(row.margin_cases)],
    ),
    chart("Adherence", measure("adherence"), behind("adherence"), SCORE, meaning("adherence"), cases),
    protocol === "tools" &&
      chart(
        "Served neither",
        (result) => result.served_neither,
        (value) => evidenceFor({ system, value, tag: "served_neither" }),
        SHARE,
        `${meaning("served_neither")} Click a value for those episodes.`,
        ["Of cases", cases[1]],
      ),
    own(systems, system).publishes_log_strength &&
      chart(
        "Log-strength",
        measure("log_strength"),
        behind("adherence"),
        { title: "Log-strength", format: signed, reference: 0 },
        meaning("log_strength"),
        cases,
      ),
  );
}
