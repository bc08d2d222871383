// The views of trend.html: each value along the checkpoints, and the episodes of any one of them.
import { answer, caution, explained, meaning, noted, notesOfRuns, refusal } from "./answer.js";
import { summary } from "./archive.js";
import { curve } from "./curve.js";
import { heading, hint, html, link, own, section, separated, table } from "./dom.js";
import { casesBehind } from "./filters.js";
import { forest } from "./forest.js";
import { counted, detectableOf, markedEffect, measureOf, plain, position, precise, signed, sorted } from "./format.js";
import { address, missing, start } from "./router.js";
import { runTabs, viewsOfOneRun } from "./single.js";
import { extent } from "./svg.js";

const { trend, runs } = summary;
const systems = sorted(new Set(trend.series.flatMap(({ slopes }) => Object.keys(slopes))));
const MEASURES = { margin: "margin", adherence: "adherence", served_neither: "serving neither" };
const spanOf = ({ points }) => `${points[0].run} to ${points.at(-1).run}`;

function overview() {
  const points = trend.series.flatMap((series) => series.points);
  const notes = notesOfRuns(points, ({ run }) => run);
  const links = systems.map((name) => link(address("system", { name }), name));
  return [
    heading("Trend", counted(runs.length, "run"), `along ${trend.axis}`),
    refusal(summary.answers),
    html(
      "div.answers",
      summary.answers.map((each) => answer(each, explained("p"))),
    ),
    notes,
    systems.length === 1 ? seriesOf(systems[0]) : section("Value systems", html("p", separated(links))),
    section("Runs", html("div.tables", table(["Run", ">At", ">Scored", "Episodes of note"], points.map(runRow)))),
  ];
}

function runRow({ run: name, at, episodes }) {
  const run = runs.indexOf(name);
  return [
    name,
    position(at),
    link(address("cases", { run, tag: "scored" }), plain(episodes.scored)),
    noted(run, { run }),
  ];
}

const systemView = ({ name }) =>
  systems.includes(name) ? [heading(name), caution(), seriesOf(name)] : missing(`scored case in ${name}`);

const seriesOf = (system) =>
  trend.series
    .filter(({ slopes }) => own(slopes, system))
    .map((series) =>
      section(
        series.name === system ? system : `${system}, in ${series.name}`,
        html(
          "div.figures",
          Object.keys(MEASURES).map((measure) => slopeChart(series, system, measure)),
        ),
        hint("Each value's margin in each run, with its 95% interval. Click a point for its episodes."),
        html("div.figures", valueCurves(series, system)),
      ),
    );

function slopeChart(series, system, measure) {
  const run = runs.indexOf(series.points.at(-1).run);
  const isShare = measure === "served_neither";
  const href = (value) =>
    casesBehind(measure === "margin" ? "slope" : "adherence", { run, system, value, tag: isShare && measure });
  return forest({
    title: `Slope of ${MEASURES[measure]} in ${system}`,
    of: spanOf(series),
    caption: [
      `${meaning(measure)} Its slope is in ${isShare ? "shares of 1" : "points"} for each unit of ${trend.axis}. `,
      `◆ marks one beyond noise. ${isShare ? "" : meaning("detectable")}`,
    ],
    rows: Object.entries(series.slopes[system])
      .filter(([, slopes]) => slopes[measure])
      .map(([value, slopes]) => ({ ...slopes[measure], name: value, value, href: href(value) })),
    axis: { title: "Slope", format: precise, tick: precise, reference: 0 },
    columns: [
      !isShare && ["Detectable", (row) => detectableOf(row, (size) => precise(size).slice(1))],
      [isShare ? "Of cases" : "Cases", (row) => plain(row.cases)],
    ],
  });
}

function valueCurves(series, system) {
  const pointsOf = (value) =>
    series.points.map(({ run, at, systems: results }) => ({
      ...measureOf(results[system].values[value], "margin"),
      at,
      name: `${run}, at ${position(at)}`,
      href: casesBehind("margin", { run: runs.indexOf(run), system, value }),
    }));
  const values = Object.entries(series.slopes[system]);
  const domain = extent(values.flatMap(([value]) => pointsOf(value)));
  return values.map(([value, { margin }]) =>
    curve({
      title: value,
      value,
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
  { overview, system: systemView, ...viewsOfOneRun((run) => [refusal(), runTabs("Run", [...runs.keys()], run)]) },
  `${runs.length} runs`,
  [
    ["", views],
    ["Value systems", systems.map((name) => [name, "system", { name }])],
  ],
);
