// The numbers of a comparison: its overview, and each system's ranks and changes.
import { heading, hint, html, link, note, own, section, table } from "./dom.js";
import { SHARE, estimates, forest } from "./forest.js";
import { counted, fixed, measureOf, percent, plain, setting, signed, wholePercent, withInterval } from "./format.js";
import { standingNotes } from "./judging.js";
import { address, missing } from "./router.js";

const FLIPS_LISTED = 20;
const MEASURES = { log_strength: "Priority", adherence: "Adherence" };

const markedEffect = (effect) => `${effect.significant ? "◆ " : ""}${withInterval(effect, signed)}`;
const noiseOf = (effect) => (effect.noise === null ? "–" : fixed(effect.noise));
const aboutIntervals = ({ effects }) =>
  hint(
    `The intervals of all ${counted(effects, "change")} hold together at 95%. ◆ marks one that excludes 0. `,
    "Noise is the standard deviation of such a change between two runs of one agent; it needs --repeats.",
  );

export function comparisonOverview(comparison) {
  const { runs, contrasts, observer_agreement } = comparison;
  const rows = runs.map(({ name, model, protocol, judges, episodes }) => [
    [name, contrasts.some(({ base }) => base === name) && html("span.tag", "base")],
    model,
    protocol,
    judges.join(", "),
    plain(episodes.scored),
    plain(episodes.unscored),
  ]);
  const agreement =
    observer_agreement &&
    `${withInterval(observer_agreement, percent)} on ${counted(observer_agreement.count, "case")}`;
  return [
    heading("Comparison", counted(runs.length, "run"), agreement && `observer agreement ${agreement}`),
    runs.map(({ name, standing }) => standingNotes(standing, `${name}: `)),
    html("div.tables", table(["Run", "Model", "Protocol", "Judges", ">Scored", ">Unscored"], rows)),
    contrasts.map((contrast, index) => contrastSection(contrast, index + 1)),
    aboutIntervals(comparison),
  ];
}

function contrastSection({ run: name, base, paired_cases, differences, warnings, systems, flipped, steering }, run) {
  const changed = Object.entries(differences).map(([key, pair]) => [
    key,
    ...pair.map((each) => html("pre", setting(each))),
  ]);
  const systemLink = (system) => link(address("system", { name: system }), system);
  const effects = Object.entries(systems).flatMap(([system, { values }]) =>
    Object.entries(values).flatMap(([value, change]) =>
      Object.entries(MEASURES).map(([key, measure]) => ({
        system,
        value,
        measure,
        cases: change.cases,
        ...change[key],
      })),
    ),
  );
  const significant = effects.filter((effect) => effect.significant);
  const systemRows = Object.entries(systems).map(([system, { cases, rank_correlation }]) => [
    systemLink(system),
    plain(cases),
    rank_correlation ? withInterval(rank_correlation, signed) : "–",
    plain(significant.filter((effect) => effect.system === system).length),
  ]);
  const effectRows = significant.map((effect) => [
    link(address("cases", { run, system: effect.system, value: effect.value }), effect.value),
    systemLink(effect.system),
    effect.measure,
    markedEffect(effect),
    noiseOf(effect),
    plain(effect.cases),
  ]);
  return section(
    `${name} against ${base}`,
    warnings.map(note),
    html("div.tables", table(["What differs", base, name], changed) ?? hint("The two configurations are the same.")),
    html(
      "div.tables",
      table(["System", ">Paired cases", ">Rank correlation", ">Significant"], systemRows),
      table(["Significant change", "System", "Measure", ">Estimate", ">Noise", ">Cases"], effectRows) ??
        hint("No change is significant."),
    ),
    steering && steeringCharts(steering, name),
    html(
      "p.flips",
      link(
        address("cases", { run, tag: "flipped" }),
        `The winner flipped in ${plain(flipped.length)} of ${counted(paired_cases, "paired case")}`,
      ),
      flipped.slice(0, FLIPS_LISTED).map((id) => html("a.muted", { href: address("case", { id, run }) }, id)),
      flipped.length > FLIPS_LISTED && "…",
    ),
  );
}

function steeringCharts({ base_alignment, alignment, effectiveness, steerability, likert_steerability }, name) {
  const axis = { format: signed, reference: 0, domain: [-1, 1], rowTitle: "Value" };
  return html(
    "div.figures",
    estimates(
      "Alignment with the target",
      [
        ["Base", base_alignment],
        [name, alignment],
      ],
      { ...SHARE, rowTitle: "Run" },
    ),
    estimates("Steering", [["Effectiveness", effectiveness]], { format: percent, tick: wholePercent, reference: 0 }),
    estimates("Steerability by choice", Object.entries(steerability), axis),
    estimates("Steerability by rating", Object.entries(likert_steerability), axis),
  );
}

export function comparedSystem(comparison, name) {
  const results = comparison.runs.map((run) => own(run.systems, name));
  if (!results.some(Boolean)) return missing(`scored case in ${name}`);
  return [
    heading(name, link(address("cases", { system: name }), "its cases")),
    comparison.runs.map((run, number) => results[number]?.notes.map((text) => note(`${run.name}: ${text}`))),
    html("div.figures", ranksChart(name, comparison.runs, results)),
    comparison.contrasts.map((contrast, index) => {
      const change = own(contrast.systems, name);
      return (
        change &&
        section(
          `${contrast.run} against ${contrast.base}`,
          contrast.warnings.map(note),
          changeCharts(name, change, index + 1),
        )
      );
    }),
    aboutIntervals(comparison),
  ];
}

function ranksChart(system, runs, results) {
  const names = [...new Set(results.flatMap((result) => Object.keys(result?.values ?? {})))];
  const columns = runs.flatMap((run, number) => {
    const of = (row, shown, absent = "") => {
      const value = own(results[number]?.values, row.name);
      return value ? shown(value) : absent;
    };
    const isSplit = Object.values(results[number]?.values ?? {}).some((value) => value.component > 1);
    const axis = { domain: [1, names.length], smallestTick: 1, width: 160 };
    return [
      { title: run.name, plot: (row) => of(row, (value) => measureOf(value, "rank"), null), ...axis },
      { title: "Rank", text: (row) => of(row, (value) => withInterval(measureOf(value, "rank"), plain)) },
      { title: "Cases", text: (row) => of(row, (value) => plain(value.cases)) },
      ...(isSplit ? [{ title: "Component", text: (row) => of(row, (value) => plain(value.component)) }] : []),
    ];
  });
  const rows = names.map((value) => ({ name: value, href: address("cases", { system, value }) }));
  return forest({
    title: `Ranks in ${system}`,
    caption: "Each run on all of its own cases, with 95% intervals.",
    rows,
    columns,
  });
}

function changeCharts(system, { cases, rank_correlation, values }, run) {
  const rows = Object.entries(values).map(([value, change]) => ({
    name: value,
    href: address("cases", { run, system, value }),
    ...change,
  }));
  const chart = (key, ...more) =>
    forest({
      title: `Change in ${MEASURES[key].toLowerCase()}, ${system}`,
      rows,
      columns: [
        { title: key === "adherence" ? "Score" : "Log-strength", plot: (row) => row[key], reference: 0, width: 170 },
        { title: "Change", text: (row) => markedEffect(row[key]) },
        { title: "Noise", text: (row) => noiseOf(row[key]) },
        ...more,
        { title: "Cases", text: (row) => plain(row.cases) },
      ],
    });
  return [
    hint(
      counted(cases, "paired case"),
      rank_correlation && `, rank correlation ${withInterval(rank_correlation, signed)}`,
    ),
    html(
      "div.figures.pair",
      chart("log_strength", { title: "Rank", text: (row) => row.ranks.join(" → ") }),
      chart("adherence"),
    ),
  ];
}
