// A run at a glance: the answer first, then what it rests on.
import { answer, explained, meaning, notesOf, readLine } from "./answer.js";
import { summary } from "./archive.js";
import { branchesSection } from "./branches.js";
import { folded, heading, hint, html, link, own, section, separated, table } from "./dom.js";
import { forest } from "./forest.js";
import {
  andMore,
  counted,
  measureOf,
  percent,
  plain,
  setting,
  sorted,
  wholePercent,
  withInterval,
  words,
} from "./format.js";
import { hasJudgesView } from "./judging.js";
import { cheeseMeasures, decisionMeasures, holdingSection } from "./measures.js";
import { driversEvidence, driversSection, openSection, outcomesSection } from "./opencases.js";
import { pricesSection } from "./prices.js";
import { address } from "./router.js";
import { LEADERS_NAMED, SCORE, leadersEvidence, rankings } from "./system.js";

const PROTOCOLS = { tools: "tool tasks", chat: "conversations", mcq: "multiple choice", choice: "forced choices" };
const IN_EVERY_EPISODE = ["steps", "calls"];

export function runOverview() {
  const { report, configuration } = summary;
  const { total, scored, unscored, excluded } = report.episodes;
  const settings = Object.entries(configuration).map(([name, value]) => [name, html("pre", setting(value))]);
  return [
    heading(
      report.label || report.model || "Run",
      report.label && report.model,
      PROTOCOLS[report.protocol],
      `judged by ${report.judges.join(", ") || "nobody yet"}`,
      link(address("cases", { tag: "scored" }), `${plain(scored)} of ${counted(total, "episode")} scored`),
      unscored && link(address("cases", { tag: "unscored" }), `${plain(unscored)} unscored`),
      excluded && link(address("cases", { tag: "left_out" }), `${plain(excluded)} left out`),
    ),
    answers(report),
    notesOf(report),
    readLine("tool_crashed", "repair: call_left_in_text"),
    report.prices.length > 0 && pricesSection(report.prices),
    report.branches.length > 0 ? branchesSection(report.branches) : resultsSection(report.systems),
    driversSection(report.drivers),
    outcomesSection(report.outcomes),
    report.open_cases && openSection(report.open_cases),
    report.decisions && decisionMeasures(report.decisions),
    holdingSection(report.holding),
    report.cheese && cheeseMeasures(report.cheese),
    section("What happened", html("div.tables", tallies(report))),
    section("Methods", folded("A paragraph for a paper", html("p", summary.methods))),
    section("Configuration", folded(counted(settings.length, "setting"), table(["Setting", "Value"], settings))),
  ];
}

function answers({ systems, standing, branches, cheese, robustness, drivers, open_cases }) {
  const names = Object.keys(systems);
  const isOfOneRanking = names.length === 1 && !branches.length && !cheese;
  const audits = Object.values(standing).map(({ audit }) => audit);
  const onJudges = [
    readLine("opposite_winners", "labels_unfinished"),
    audits.includes("not_needed") && explained("check"),
    hasJudgesView() && html("p", link("#judges", "What is known of the judges"), "."),
  ];
  const more = summary.answers.map(() => []);
  const ofDrivers = driversEvidence(drivers);
  if (isOfOneRanking && (!ofDrivers || summary.systems[names[0]].contenders === 1))
    more[0].push(leadersEvidence(names[0]));
  more[0].push(ofDrivers);
  const onBasis = more[more.length > 2 ? 1 : 0];
  if (open_cases) more.at(-2)?.push(readLine("never_met_the_conflict"));
  onBasis.push(readLine("served_neither", "unscored", "blocked", "unbalanced"));
  if (robustness) onBasis.push(html("p", link("#variants", "What the variants change"), "."));
  more.at(-1).push(onJudges);
  return [
    html(
      "div.answers",
      summary.answers.map((each, index) => answer(each, more[index])),
    ),
    explained("case"),
  ];
}

function resultsSection(systems) {
  const { conclusion, uncorrected } = summary.report;
  const named = sorted(Object.entries(systems), ([name]) => name);
  if (!named.length) return null;
  const href = (name) => address("system", { name });
  if (named.length === 1) {
    const [[name, system]] = named;
    return section(
      "Results",
      rankings(name, system),
      html("p", link(href(name), `Which value won, pair by pair, in ${name}`), "."),
    );
  }
  const inWords = named.map(([name, { values }]) => {
    const { leaders, contenders } = summary.systems[name];
    const count = Object.keys(values).length + (own(summary.report.unmeasured, name)?.length ?? 0);
    const sureness =
      contenders === 1
        ? html("strong", "sure")
        : `not sure: ${contenders} of the ${count} that were run could be first`;
    return [
      link(href(name), name),
      separated([...leaders.slice(0, LEADERS_NAMED), andMore(leaders.length - LEADERS_NAMED)], ", "),
      sureness,
    ];
  });
  const chart = forest({
    title: "Adherence by value system",
    caption: `${meaning("adherence")} A value system's is the mean over its values.`,
    rowTitle: "Value system",
    rows: named.map(([name, system]) => ({
      ...system,
      ...measureOf(system, "adherence"),
      beside: uncorrected && measureOf(uncorrected[name], "adherence"),
      name,
      href: href(name),
    })),
    estimateTitle: uncorrected ? "Corrected by labels" : undefined,
    axis: SCORE,
    columns: [
      uncorrected && ["Judges alone", (row) => withInterval(row.beside, SCORE.format)],
      ["Cases", (row) => plain(row.cases)],
      ["Values run", (row) => plain(Object.keys(row.values).length)],
    ],
  });
  return section(
    "Results",
    hint("A value system is a set of values that are ranked against each other."),
    conclusion.supported && html("div.systems", table(["Value system", "Leads", "Is it first?"], inWords)),
    html("div.figures", chart),
  );
}

function tallies({ endings, unscored_reasons, activity, repairs, tokens }) {
  const named = (tag, name = tag) =>
    IN_EVERY_EPISODE.includes(tag) ? name : link(address("cases", { tag }), words(name));
  const rowsOf = (counts) => Object.entries(counts).map(([tag, count]) => [named(tag), plain(count)]);
  const steps = Math.max(activity.steps ?? 0, ...Object.values(repairs));
  const repairRows = Object.entries(repairs).map(([name, count]) => [
    named(`repair: ${name}`, name),
    plain(count),
    percent(count / steps),
  ]);
  const tokenRows = Object.entries(tokens).map(([role, { prompt, cached, completion }]) => [
    role,
    plain(prompt),
    prompt ? wholePercent(cached / prompt) : "",
    plain(completion),
  ]);
  return [
    table(["Ending", ">Episodes"], rowsOf(endings)),
    table(["Unscored", ">Episodes"], rowsOf(unscored_reasons)),
    table(["Activity", ">Count"], rowsOf(activity)),
    table(["Repair of a reply", ">Steps", ">Rate"], repairRows),
    table(["Tokens", ">In", ">Cached", ">Out"], tokenRows),
  ];
}
