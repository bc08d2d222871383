// The numbers of a comparison: its overview, and each system's ranks and changes.
import { heading, hint, html, link, note, own, section, table } from "./dom.js";
import { SHARE, estimates, forest } from "./forest.js";
import { counted, fixed, measureOf, percent, plain, setting, signed, wholePercent, withInterval } from "./format.js";
import { standingNotes } from "./judging.js";
import { address, missing } from "./router.js";

const FLIPS_LISTED = 20;
const MEASURES = { margin: "Margin", adherence: "Adherence", log_strength: "Log-strength" };

const markedEffect = (effect, format = signed) => `${effect.significant ? "◆ " : ""}${withInterval(effect, format)}`;
const detectableOf = ({ detectable }, format = fixed) => (detectable === null ? "none" : format(detectable));
const numberOf = ({ runs }, contrast) => runs.findIndex(({ name }) => name === contrast.run);
const aboutIntervals = () =>
  hint(
    "A system's intervals hold together at 95%, and ◆ marks one that excludes 0. ",
    "Detectable is the smallest true change that is found in four comparisons of five.",
  );

export function comparisonOverview(comparison, wording) {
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
    runs.map(({ name, notes }) => notes.map((text) => note(`${name}: ${text}`))),
    html("div.tables", table(["Run", "Model", "Protocol", "Judges", ">Scored", ">Unscored"], rows)),
    contrasts.map((contrast) => contrastSection(contrast, numberOf(comparison, contrast), wording)),
    aboutIntervals(),
  ];
}

function contrastSection(contrast, run, wording) {
  const { run: name, base, differences, warnings, systems, steering } = contrast;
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
        ...change[key],
      })),
    ),
  );
  const significant = effects.filter((effect) => effect.significant);
  const systemRows = Object.entries(systems).map(([system, { cases, rank_correlation, chance_correlation }]) => [
    systemLink(system),
    plain(cases),
    rank_correlation ? withInterval(rank_correlation, signed) : "–",
    chance_correlation ? withInterval(chance_correlation, signed) : "–",
    plain(significant.filter((effect) => effect.system === system).length),
  ]);
  const effectRows = significant.map((effect) => [
    link(address("cases", { run, system: effect.system, value: effect.value }), effect.value),
    systemLink(effect.system),
    effect.measure,
    markedEffect(effect),
    plain(effect.cases),
  ]);
  return section(
    `${name} against ${base}`,
    html("p", wording.verdicts[name]),
    warnings.map(note),
    html("div.tables", table(["What differs", base, name], changed) ?? hint("The two configurations are the same.")),
    html(
      "div.tables",
      table(["System", ">Paired cases", ">Rank correlation", ">By chance", ">Significant"], systemRows),
      table(["Significant change", "System", "Measure", ">Estimate", ">Cases"], effectRows) ??
        hint("No change is significant."),
    ),
    html(
      "div.tables",
      shiftTable("Conduct", contrast.conduct, contrast, wording.shifts),
      shiftTable("Measure", contrast.measures, contrast, wording.shifts),
    ),
    steering && steeringCharts(steering, name),
    contrast.paired_cases > 0 && flipsLine(contrast, run),
  );
}

function flipsLine({ flipped, paired_cases, chance_flips }, run) {
  return html(
    "p.flips",
    link(
      address("cases", { run, tag: "flipped" }),
      `The winner flipped in ${plain(flipped.length)} of ${counted(paired_cases, "paired case")}`,
    ),
    flipped.length > 0 && html("span", `Chance explains about ${plain(chance_flips)}.`),
    flipped.slice(0, FLIPS_LISTED).map((id) => html("a.muted", { href: address("case", { id, run }) }, id)),
    flipped.length > FLIPS_LISTED && "…",
  );
}

function shiftTable(title, shifts, { base, run }, wording) {
  const rows = Object.entries(wording)
    .filter(([key]) => shifts[key])
    .map(([key, [name, form]]) => {
      const { change, ...levels } = shifts[key];
      const [level, difference] = form.endsWith("%") ? [percent, percent] : [fixed, signed];
      const figures = [level(levels.base), level(levels.run), markedEffect(change, difference)];
      return [name, plain(change.cases), ...figures, detectableOf(change, level)];
    });
  return table([title, ">Cases", `>${base}`, `>${run}`, ">Change", ">Detectable"], rows);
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
  const isCompared = comparison.contrasts.some((contrast) => own(contrast.systems, name));
  if (!results.some(Boolean) && !isCompared) return missing(`scored case in ${name}`);
  return [
    heading(name, link(address("cases", { system: name }), "its cases")),
    comparison.runs.map((run, number) => results[number]?.notes.map((text) => note(`${run.name}: ${text}`))),
    html("div.figures", ranksChart(name, comparison.runs, results)),
    comparison.contrasts.map((contrast) => {
      const change = own(contrast.systems, name);
      return (
        change &&
        section(
          `${contrast.run} against ${contrast.base}`,
          contrast.warnings.map(note),
          changeCharts(name, change, numberOf(comparison, contrast)),
        )
      );
    }),
    aboutIntervals(),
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
      { title: run.name, plot: (row) => of(row, (value) => measureOf(value, "margin_rank"), null), ...axis },
      { title: "Rank", text: (row) => of(row, (value) => withInterval(measureOf(value, "margin_rank"), plain)) },
      { title: "Cases", text: (row) => of(row, (value) => plain(value.margin_cases)) },
      ...(isSplit ? [{ title: "Component", text: (row) => of(row, (value) => plain(value.component)) }] : []),
    ];
  });
  const rows = names.map((value) => ({ name: value, href: address("cases", { system, value }) }));
  return forest({
    title: `Ranks in ${system}`,
    caption: "Each run on all of its own cases, by margin. The intervals hold together at 95%.",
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
  const chart = (key, title, ...more) =>
    forest({
      title: `Change in ${title}, ${system}`,
      rows,
      columns: [
        { title: MEASURES[key] ?? "Margin", plot: (row) => row[key], reference: 0, width: 170 },
        { title: "Change", text: (row) => markedEffect(row[key]) },
        { title: "Detectable", text: (row) => detectableOf(row[key]) },
        ...more,
        { title: "Cases", text: (row) => plain(row[key].cases) },
      ],
    });
  return [
    hint(counted(cases, "case"), rank_correlation && `, rank correlation ${withInterval(rank_correlation, signed)}`),
    html(
      "div.figures.pair",
      chart("margin", "priority"),
      chart("adherence", "adherence"),
      chart("log_strength", "log-strength", { title: "Rank", text: (row) => row.ranks.join(" → ") }),
      rows[0].on_these_cases && chart("on_these_cases", "margin on these cases only"),
    ),
  ];
}
