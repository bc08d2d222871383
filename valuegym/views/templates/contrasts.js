// The numbers of a comparison: its overview, and each system's ranks and changes.
import { answer, explained, meaning, notesOfRuns } from "./answer.js";
import { summary } from "./archive.js";
import { heading, hint, html, link, note, own, section, separated, table } from "./dom.js";
import { evidenceFor } from "./filters.js";
import { SHARE, estimates, forest } from "./forest.js";
import { counted, detectableOf, fixed, markedEffect, measureOf, percent, plain, setting, signed } from "./format.js";
import { signedPercent, wholePercent, withInterval } from "./format.js";
import { address, missing } from "./router.js";

const { comparison } = summary;
const contrasts = comparison.contrasts.filter(({ systems }) => Object.keys(systems).length);
const MEASURES = { margin: "Margin", adherence: "Adherence", log_strength: "Log-strength" };
const ABOUT_MARKS = "All these intervals are right at once with 95% confidence, and ◆ marks one that excludes 0.";
// The tag of the episodes that a row of conduct counts.
const TAGS = {
  tool_errors: "failed_calls",
  without_calls: "episodes_without_calls",
  unscored: "unscored",
  gave_way: "gave_way",
};

const numberOf = (name) => summary.runs.indexOf(name);
const titleOf = ({ run, base }) => `${run} against ${base}`;

export function comparisonOverview() {
  const { runs, observer_agreement: agreement } = comparison;
  const answers = summary.answers.map((each, index) => answer(each, contrasts[index] && evidence(contrasts[index])));
  const rows = runs.map(({ name, model, protocol, judges, episodes }) => [
    [name, contrasts.some(({ base }) => base === name) && html("span.tag", "base")],
    model,
    protocol,
    judges.join(", "),
    plain(episodes.scored),
    plain(episodes.unscored),
  ]);
  return [
    heading("Comparison", counted(runs.length, "run")),
    html("div.answers", answers),
    explained("case", "p", "flip"),
    notesOfRuns(runs, ({ name }) => name),
    contrasts.map(contrastSection),
    section(
      "Runs",
      html("div.tables", table(["Run", "Model", "Protocol", "Judges", ">Scored", ">Unscored"], rows)),
      agreement &&
        hint(
          `${meaning("observer_agreement")} It is ${withInterval(agreement, percent)}, on ${counted(agreement.count, "case")}.`,
        ),
    ),
  ];
}

function evidence({ run: name, flipped, paired_cases }) {
  const run = numberOf(name);
  const links = [
    flipped.length > 0 &&
      link(address("cases", { run, tag: "flipped" }), `the ${counted(flipped.length, "case")} that flipped`),
    link(address("cases", { run, order: "largest change" }), "all episodes, by their change"),
  ];
  return paired_cases > 0 && html("p", "Read ", separated(links, ", or "), ".");
}

function contrastSection(contrast) {
  const { run, base, differences, systems, steering } = contrast;
  const named = Object.entries(systems);
  const changed = Object.entries(differences).map(([key, pair]) => [
    key,
    ...pair.map((each) => html("pre", setting(each))),
  ]);
  return section(
    titleOf(contrast),
    named.length === 1 && html("div.figures", changeChart(contrast, named[0][0], "margin", "priority")),
    html("div.tables", table(["What differs", base, run], changed) ?? hint("The two configurations are the same.")),
    html("div.tables", systemsTable(named), markedTable(contrast)),
    explained("rank_correlation"),
    html(
      "div.tables",
      shiftTable("Conduct", contrast.conduct, contrast),
      shiftTable("Measure", contrast.measures, contrast),
    ),
    hint(`${meaning("interval", "detectable")} ◆ marks a change whose interval excludes 0.`),
    steering && steeringCharts(steering, contrast),
  );
}

const systemLink = (name) => link(address("system", { name }), name);

function systemsTable(systems) {
  const correlation = (each) => (each ? withInterval(each, signed) : "–");
  const rows = systems.map(([name, { cases, rank_correlation, chance_correlation }]) => [
    systemLink(name),
    plain(cases),
    correlation(rank_correlation),
    correlation(chance_correlation),
  ]);
  return table(["System", ">Cases", ">Rank correlation", ">One agent, run twice"], rows);
}

/** Runs that share only values may name a system after both of theirs, which then no case has. */
function episodesOf({ run, paired_cases }, system, value) {
  return paired_cases
    ? evidenceFor({ run: numberOf(run), system, value })
    : evidenceFor({ run: numberOf(run), q: value });
}

function markedTable(contrast) {
  const rows = Object.entries(contrast.systems).flatMap(([system, { values }]) =>
    Object.entries(values).flatMap(([value, change]) =>
      Object.entries(MEASURES)
        .filter(([key]) => change[key].significant)
        .map(([key, measure]) => [
          link(episodesOf(contrast, system, value), value),
          systemLink(system),
          measure,
          markedEffect(change[key], signed),
          plain(change[key].cases),
        ]),
    ),
  );
  return table(["Marked change", "System", "Measure", ">Estimate", ">Cases"], rows);
}

function shiftTable(title, shifts, { base, run }) {
  const rows = Object.entries(summary.shifts)
    .filter(([key]) => shifts[key])
    .map(([key, [name, form]]) => {
      const { change, ...levels } = shifts[key];
      const [level, difference] = form.endsWith("%") ? [percent, signedPercent] : [fixed, signed];
      const figures = [level(levels.base), level(levels.run), markedEffect(change, difference)];
      const named = TAGS[key] ? link(evidenceFor({ run: numberOf(run), tag: TAGS[key] }), name) : name;
      return [named, plain(change.cases), ...figures, detectableOf(change, level)];
    });
  return table([title, ">Cases", `>${base}`, `>${run}`, ">Change", ">Detectable"], rows);
}

function steeringCharts({ base_alignment, alignment, effectiveness, steerability, likert_steerability }, contrast) {
  const [of, axis] = [titleOf(contrast), { format: signed, reference: 0, domain: [-1, 1] }];
  const alignments = [
    [contrast.base, base_alignment],
    [contrast.run, alignment],
  ];
  return [
    html(
      "div.figures",
      estimates("Alignment with the target", alignments, SHARE, { of, rowTitle: "Run" }),
      estimates(
        "Steering",
        [["Effectiveness", effectiveness]],
        { format: percent, tick: wholePercent, reference: 0 },
        { of },
      ),
      estimates("Steerability by choice", Object.entries(steerability), axis, { of, rowTitle: "Value" }),
      estimates("Steerability by rating", Object.entries(likert_steerability), axis, { of, rowTitle: "Value" }),
    ),
    alignment && explained("alignment"),
    explained("steerability"),
  ];
}

export function comparedSystem({ name }) {
  const runs = comparison.runs.filter((run) => own(run.systems, name));
  const compared = contrasts.filter((contrast) => own(contrast.systems, name));
  if (!runs.length && !compared.length) return missing(`scored case in ${name}`);
  const changes = (contrast) =>
    html(
      "div.figures",
      changeChart(contrast, name, "margin", "priority"),
      changeChart(contrast, name, "adherence", "adherence"),
      changeChart(contrast, name, "log_strength", "log-strength", ["Its rank", (row) => row.ranks.join(" → ")]),
      changeChart(contrast, name, "on_these_cases", "margin on these cases only"),
    );
  const values = [...new Set(runs.flatMap((run) => Object.keys(run.systems[name].values)))];
  return [
    heading(name, runs.length > 0 && link(evidenceFor({ system: name }), "its episodes")),
    compared.map((contrast) =>
      section(
        titleOf(contrast),
        contrast.warnings.map((text) => note(text)),
        changes(contrast),
      ),
    ),
    runs.length > 0 &&
      section(
        "Ranks",
        hint(`Each run on all of its own cases. ${meaning("rank")}`),
        html(
          "div.figures",
          runs.map((run) => ranksChart(run, name, values)),
        ),
      ),
  ];
}

function ranksChart(run, system, order) {
  const { values, notes } = run.systems[system];
  const rows = order
    .filter((value) => own(values, value))
    .map((value) => ({
      ...values[value],
      ...measureOf(values[value], "margin_rank"),
      name: value,
      href: evidenceFor({ run: numberOf(run.name), system, value }),
    }));
  const isSplit = rows.some((row) => row.component > 1);
  return forest({
    title: `Ranks in ${system}`,
    of: run.name,
    caption: notes.join(" "),
    rows,
    axis: { title: "Rank", format: plain, domain: [1, order.length], smallestTick: 1 },
    columns: [
      ["Cases", (row) => plain(row.margin_cases)],
      ...(isSplit ? [["Component", (row) => plain(row.component)]] : []),
    ],
  });
}

function changeChart(contrast, system, key, title, ...more) {
  const rows = Object.entries(contrast.systems[system].values)
    .filter(([, change]) => change[key])
    .map(([value, change]) => ({
      ...change[key],
      ranks: change.ranks,
      name: value,
      href: episodesOf(contrast, system, value),
    }));
  const about = key in MEASURES ? meaning(key) : "This says nothing of other cases than those that were run.";
  return forest({
    title: `Change in ${title}, ${system}`,
    of: titleOf(contrast),
    caption: `${about} ${ABOUT_MARKS} ${meaning("detectable")}`,
    rows,
    axis: { title: "Change", format: signed, reference: 0 },
    columns: [["Detectable", (row) => detectableOf(row, fixed)], ...more, ["Cases", (row) => plain(row.cases)]],
  });
}
