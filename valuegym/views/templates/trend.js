// The views of trend.html: each value along the checkpoints, and the episodes of any one of them.
import { answer, explained, meaning, notesOfRuns } from "./answer.js";
import { summary } from "./archive.js";
import { curve } from "./curve.js";
import { heading, hint, html, link, own, section, separated } from "./dom.js";
import { evidenceFor } from "./filters.js";
import { forest } from "./forest.js";
import { counted, detectableOf, markedEffect, measureOf, plain, position, precise, signed } from "./format.js";
import { address, missing, start } from "./router.js";
import { runTabs, viewsOfOneRun } from "./single.js";
import { extent } from "./svg.js";

const { trend, runs } = summary;
const systems = [...new Set(trend.series.flatMap(({ slopes }) => Object.keys(slopes)))];
const spanOf = ({ points }) => `${points[0].run} to ${points.at(-1).run}`;

function overview() {
  const notes = notesOfRuns(
    trend.series.flatMap(({ points }) => points),
    ({ run }) => run,
  );
  const links = systems.map((name) => link(address("system", { name }), name));
  return [
    heading("Trend", counted(runs.length, "run"), `along ${trend.axis}`),
    html(
      "div.answers",
      summary.answers.map((each) => answer(each, explained("p"))),
    ),
    notes,
    systems.length === 1 ? seriesOf(systems[0]) : section("Systems", html("p", separated(links))),
  ];
}

const systemView = ({ name }) =>
  systems.includes(name) ? [heading(name), seriesOf(name)] : missing(`scored case in ${name}`);

const seriesOf = (system) =>
  trend.series
    .filter(({ slopes }) => own(slopes, system))
    .map((series) =>
      section(
        series.name === system ? system : `${system}, in ${series.name}`,
        html("div.figures", slopeChart(series, system, "margin"), slopeChart(series, system, "adherence")),
        hint("Each value's margin at each checkpoint, with its 95% interval. Click a point for its episodes."),
        html("div.figures", valueCurves(series, system)),
      ),
    );

function slopeChart(series, system, measure) {
  return forest({
    title: `Slope of ${measure} in ${system}`,
    of: spanOf(series),
    caption:
      `${meaning(measure)} Its slope is in points for each unit of ${trend.axis}, and ◆ marks one that excludes 0. ` +
      meaning("detectable"),
    rows: Object.entries(series.slopes[system]).map(([name, slopes]) => ({ ...slopes[measure], name })),
    axis: { title: "Slope", format: precise, tick: precise, reference: 0 },
    columns: [
      ["Detectable", (row) => detectableOf(row, (size) => precise(size).slice(1))],
      ["Cases", (row) => plain(row.cases)],
    ],
  });
}

function valueCurves(series, system) {
  const pointsOf = (value) =>
    series.points.map(({ run, at, systems: results }) => ({
      ...measureOf(results[system].values[value], "margin"),
      at,
      name: `${run}, at ${position(at)}`,
      href: evidenceFor({ run: runs.indexOf(run), system, value }),
    }));
  const values = Object.entries(series.slopes[system]);
  const domain = extent(values.flatMap(([value]) => pointsOf(value)));
  return values.map(([value, { margin }]) =>
    curve({
      title: value,
      of: spanOf(series),
      caption: `Slope ${markedEffect(margin, precise)}`,
      points: pointsOf(value),
      axis: { title: "Margin", format: signed, tick: plain, domain, reference: 0 },
      along: trend.axis,
      width: 330,
      height: 190,
    }),
  );
}

const views = [
  ["Overview", "overview"],
  ["Episodes", "cases"],
];

start(
  { overview, system: systemView, ...viewsOfOneRun((run) => runTabs("Run", [...runs.keys()], run)) },
  `${runs.length} runs`,
  [
    ["", views],
    ["Value systems", systems.map((name) => [name, "system", { name }])],
  ],
);
