// The numbers of a comparison: its overview, and each system's ranks and changes.
import { answer, caution, explained, meaning, noted, notesOfRuns, refusal } from "./answer.js";
import { summary } from "./archive.js";
import { heading, hint, html, link, note, own, section, separated, table } from "./dom.js";
import { casesBehind, evidenceFor } from "./filters.js";
import { ABOUT_MARKS, CHANGE_OF_SHARE, SHARE, estimates, forest } from "./forest.js";
import { counted, detectableOf, fixed, markedEffect, measureOf, percent, plain, setting, signed } from "./format.js";
import { signedPercent, sorted, wholePercent, withInterval } from "./format.js";
import { priceChangesSection } from "./prices.js";
import { address, missing } from "./router.js";

const { comparison } = summary;
const contrasts = comparison.contrasts.filter(({ systems }) => Object.keys(systems).length);
const hasLogStrength = comparison.runs.some(({ systems }) =>
  Object.values(systems).some((each) => each.publishes_log_strength),
);
const MEASURES = {
  margin: "Margin",
  adherence: "Adherence",
  log_strength: "Log-strength",
  served_neither: "Served neither",
};
const ABOUT_INTERVALS = `The intervals hold together at 95% confidence. ${ABOUT_MARKS}`;
// The tag of the episodes that a row of conduct counts, where that is not the row's own key.
const TAGS = {
  adherence: "scored",
  calls: null,
  tool_errors: "failed_calls",
  without_calls: "episodes_without_calls",
  unfinished: "ended_early",
  likert_difference_rate: "rated_differently",
  order_flips: "changed_with_the_order",
  first_position_rate: "chose_what_was_shown_first",
};

const numberOf = (name) => summary.runs.indexOf(name);
const titleOf = ({ run, base }) => `${run} against ${base}`;
export const isBase = (name) => comparison.contrasts.some(({ base }) => base === name);

/** The filters for one run's own episodes, in a list that shows two. */
function onlyIn(name) {
  const against = comparison.contrasts.find(({ base }) => base === name);
  return against ? { run: numberOf(against.run), of: "base" } : { run: numberOf(name), of: "run" };
}

export function comparisonOverview() {
  const { runs, observer_agreement: agreement } = comparison;
  const answers = summary.answers.map((each, index) => answer(each, contrasts[index] && evidence(contrasts[index])));
  const rows = runs.map(({ name, model, protocol, judges, episodes }) => [
    [name, isBase(name) && html("span.tag", "base")],
    model,
    protocol,
    judges.join(", "),
    link(address("cases", { ...onlyIn(name), tag: "scored" }), plain(episodes.scored)),
    noted(numberOf(name), onlyIn(name)),
  ]);
  return [
    heading("Comparison", counted(runs.length, "run")),
    refusal(summary.answers),
    html("div.answers", answers),
    comparison.prices.length > 0 ? priceChangesSection() : explained("case", "p", "flip"),
    notesOfRuns(runs, ({ name }) => name),
    contrasts.map(contrastSection),
    section(
      "Runs",
      html("div.tables", table(["Run", "Model", "Protocol", "Judges", ">Scored", "Episodes of note"], rows)),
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
    named.length === 1 &&
      html(
        "div.figures",
        changeChart(contrast, named[0][0], "margin", "priority"),
        changeChart(contrast, named[0][0], "served_neither", "serving neither"),
      ),
    html("div.tables", table(["What differs", base, run], changed) ?? hint("The two configurations are the same.")),
    html("div.tables", systemsTable(contrast), markedTable(contrast)),
    hasLogStrength && explained("rank_correlation"),
    html(
      "div.tables",
      shiftTable("Conduct", contrast.conduct, contrast),
      shiftTable("Measure", contrast.measures, contrast),
      shiftTable("Outcome", contrast.outcomes, contrast, outcomeWordings(contrast)),
    ),
    hint(`${meaning("interval", "detectable")} ${ABOUT_MARKS}`),
    steering && steeringCharts(steering, contrast),
  );
}

const systemLink = (name) => link(address("system", { name }), name);

function systemsTable(contrast) {
  const ofLogStrength = (...cells) => (hasLogStrength ? cells : []);
  const correlation = (each) => (each ? withInterval(each, signed) : "–");
  const rows = Object.entries(contrast.systems).map(([name, { cases, rank_correlation, chance_correlation }]) => [
    systemLink(name),
    contrast.paired_cases ? link(episodesOf(contrast, "adherence", name), plain(cases)) : plain(cases),
    ...ofLogStrength(correlation(rank_correlation), correlation(chance_correlation)),
  ]);
  return table(["Value system", ">Cases", ...ofLogStrength(">Rank correlation", ">One agent, run twice")], rows);
}

/** Runs that share only values may name a system after both of theirs, which then no case has. */
function episodesOf({ run, paired_cases }, measure, system, value) {
  return paired_cases
    ? casesBehind(["adherence", "served_neither"].includes(measure) ? "adherence" : "margin", {
        run: numberOf(run),
        system,
        value,
        tag: measure === "served_neither" && measure,
      })
    : evidenceFor({ run: numberOf(run), q: value });
}

function markedTable(contrast) {
  const rows = Object.entries(contrast.systems).flatMap(([system, { values }]) =>
    Object.entries(values).flatMap(([value, change]) =>
      Object.entries(MEASURES)
        .filter(([key]) => change[key]?.significant && (hasLogStrength || key !== "log_strength"))
        .map(([key, measure]) => [
          link(episodesOf(contrast, key, system, value), value),
          systemLink(system),
          measure,
          markedEffect(change[key], key === "served_neither" ? signedPercent : signed),
          plain(change[key].cases),
        ]),
    ),
  );
  return table(["Marked change", "Value system", "Measure", ">Estimate", ">Cases"], rows);
}

const outcomeWordings = ({ outcomes }) => Object.keys(outcomes).map((key) => [key, [key, "%", `outcome: ${key}`]]);

function shiftTable(title, shifts, { base, run }, wordings = Object.entries(summary.shifts)) {
  const rows = wordings
    .filter(([key]) => shifts[key])
    .map(([key, [name, form, ownTag = key]]) => {
      const { change, ...levels } = shifts[key];
      const [level, difference] = form.endsWith("%") ? [percent, signedPercent] : [fixed, signed];
      const tag = Object.hasOwn(TAGS, key) ? TAGS[key] : ownTag;
      const to = (text, of) => (tag ? link(evidenceFor({ run: numberOf(run), tag, of }), text) : text);
      const figures = [to(level(levels.base), "base"), to(level(levels.run), "run"), markedEffect(change, difference)];
      return [to(name), plain(change.cases), ...figures, detectableOf(change, level)];
    });
  return table([title, ">Cases", `>${base}`, `>${run}`, ">Change", ">Detectable"], rows);
}

function steeringCharts(steering, contrast) {
  const { base_alignment, alignment, alignment_change, effectiveness, steerability, likert_steerability } = steering;
  const [of, axis] = [titleOf(contrast), { format: signed, reference: 0, domain: [-1, 1] }];
  const ofValues = (named) => Object.entries(named).map(([value, each]) => [value, each && { ...each, value }]);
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
        [
          ["Change in alignment", alignment_change],
          ["Effectiveness", effectiveness],
        ],
        { format: signedPercent, tick: wholePercent, reference: 0 },
        { of },
      ),
      estimates("Steerability by choice", ofValues(steerability), axis, { of, rowTitle: "Value" }),
      estimates("Steerability by rating", ofValues(likert_steerability), axis, { of, rowTitle: "Value" }),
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
      changeChart(contrast, name, "served_neither", "serving neither"),
      hasLogStrength && changeChart(contrast, name, "log_strength", "log-strength"),
      changeChart(contrast, name, "on_these_cases", "margin on these cases only"),
    );
  const values = [...new Set(runs.flatMap((run) => Object.keys(run.systems[name].values)))];
  return [
    heading(name, runs.length > 0 && link(evidenceFor({ system: name }), "its episodes")),
    caution(),
    compared.map((contrast) =>
      section(
        titleOf(contrast),
        contrast.warnings.map((text) => note(text)),
        changes(contrast),
      ),
    ),
    runs.length > 0 &&
      summary.isSupported &&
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
      value,
      href: casesBehind("margin", { ...onlyIn(run.name), system, value }),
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

function changeChart(contrast, system, key, title) {
  const isShare = key === "served_neither";
  const rows = sorted(Object.entries(contrast.systems[system].values), ([value]) => value)
    .filter(([, change]) => change[key])
    .map(([value, change]) => ({
      ...change[key],
      name: value,
      value,
      href: episodesOf(contrast, key, system, value),
    }));
  const about = key in MEASURES ? meaning(key) : "This says nothing of other cases than those that were run.";
  return forest({
    title: `Change in ${title}, ${system}`,
    of: titleOf(contrast),
    caption: `${about} ${ABOUT_INTERVALS} ${isShare ? "" : meaning("detectable")}`,
    rows,
    axis: isShare ? CHANGE_OF_SHARE : { title: "Change", format: signed, reference: 0 },
    columns: [
      !isShare && ["Detectable", (row) => detectableOf(row, fixed)],
      [isShare ? "Of cases" : "Cases", (row) => plain(row.cases)],
    ],
  });
}
