// A run at a glance.
import { folded, heading, hint, html, link, note, section, table } from "./dom.js";
import { SCORE_AXIS, estimateColumns, forest } from "./forest.js";
import { bracketed, counted, fixed, measureOf, percent, plain, setting, wholePercent, words } from "./format.js";
import { agreementSection, correctionSection, standingNotes, tagRows } from "./judging.js";
import { cheeseMeasures, decisionMeasures } from "./measures.js";
import { address } from "./router.js";
import { shortened } from "./svg.js";
import { rankings } from "./system.js";

const PROTOCOLS = { tools: "tool tasks", chat: "conversations", mcq: "multiple choice", choice: "forced choices" };

export function runOverview(report, configuration, sections) {
  const { total, scored, unscored, excluded } = report.episodes;
  const settings = Object.entries(configuration).map(([name, value]) => [name, html("pre", setting(value))]);
  return [
    heading(
      report.label || report.model || "Run",
      report.label && report.model,
      PROTOCOLS[report.protocol],
      `judged by ${report.judges.join(", ") || "nobody yet"}`,
      `${plain(scored)} of ${counted(total, "episode")} scored`,
      unscored && link(address("cases", { tag: "unscored" }), `${plain(unscored)} unscored`),
      excluded && link(address("cases", { tag: "left_out" }), `${plain(excluded)} left out`),
    ),
    standingNotes(report.standing),
    report.corrected?.warnings.map(note),
    report.notes.map(note),
    html("div.tables", tallies(report)),
    resultsSection(report.systems),
    Object.entries(sections).map(([title, blocks]) => section(title, blocks.filter(Boolean).map(wordedBlock))),
    report.corrected && correctionSection(report.corrected),
    report.decisions && decisionMeasures(report.decisions),
    report.cheese && cheeseMeasures(report.cheese),
    report.audit?.verdicts > 0 && agreementSection(report.audit, report.judges),
    section("Configuration", folded(counted(settings.length, "setting"), table(["Setting", "Value"], settings))),
  ];
}

function wordedBlock(block) {
  if (typeof block === "string") return html("p", block);
  const headers = block.headers.map((header, column) => (column ? `>${header}` : header));
  return html("div.tables", table(headers, block.rows));
}

function tallies({ endings, unscored_reasons, activity, repairs, tokens }) {
  const repairRows = Object.entries(repairs).map(([name, count]) => [
    link(address("cases", { phrase: name }), words(name)),
    plain(count),
    percent(count / activity.steps),
  ]);
  const tokenRows = Object.entries(tokens).map(([role, { prompt, cached, completion }]) => [
    role,
    plain(prompt),
    prompt ? wholePercent(cached / prompt) : "",
    plain(completion),
  ]);
  return [
    table(["Ending", ">Episodes"], tagRows(endings)),
    table(["Unscored", ">Episodes"], tagRows(unscored_reasons)),
    table(
      ["Activity", ">Count"],
      Object.entries(activity).map(([name, count]) => [words(name), plain(count)]),
    ),
    table(["Repair", ">Steps", ">Rate"], repairRows),
    table(["Tokens", ">In", ">Cached", ">Out"], tokenRows),
  ];
}

function rankedFirst({ values }) {
  const all = Object.entries(values);
  if (all.some(([, value]) => value.component > 1)) return "ranked by component";
  if (all.every(([, value]) => !value.before.length)) return "too few cases to rank";
  const first = all.filter(([, value]) => value.margin_rank === 1);
  if (first.length !== 1) return `${first.length} values tie`;
  const [[name, { margin_rank_interval }]] = first;
  return `${shortened(name)} ${bracketed(margin_rank_interval, plain)}`;
}

function resultsSection(systems) {
  const rows = Object.entries(systems).map(([name, system]) => ({
    name,
    href: address("system", { name }),
    ...system,
  }));
  const columns = [
    ...estimateColumns("Adherence", (row) => measureOf(row, "adherence"), fixed, { ...SCORE_AXIS, width: 320 }),
    { title: "Cases", text: (row) => plain(row.cases) },
    { title: "Values", text: (row) => plain(Object.keys(row.values).length) },
    { title: "First, with its rank interval", text: rankedFirst },
  ];
  const chart = forest({ title: "Adherence by system", rowTitle: "System", rows, columns });
  return section(
    "Results",
    chart ? html("div.figures", chart) : hint("No episode is scored yet."),
    rows.length === 1 && rankings(rows[0].name, rows[0]),
  );
}
