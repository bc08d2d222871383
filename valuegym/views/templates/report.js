// The views of report.html. Its first run is the one reported, and any others are its judges' audits.
import { refusal } from "./answer.js";
import { summary } from "./archive.js";
import { note } from "./dom.js";
import { sorted } from "./format.js";
import { hasJudgesView, judgesView } from "./judging.js";
import { labelView } from "./labelling.js";
import { runOverview } from "./overview.js";
import { start } from "./router.js";
import { scanView } from "./scans.js";
import { viewsOfOneRun } from "./single.js";
import { systemView } from "./system.js";
import { variantsView } from "./variants.js";

const { report, scans, runs } = summary;
const aboveEpisodes = (run) =>
  run > 0
    ? note(`These episodes are of the ${runs[run]}. Most were altered to test it, so they say nothing of the agent.`)
    : refusal();
const canBeLabelled = hasJudgesView() || (report.audit && !report.judges.length);
const views = [
  ["Overview", "overview"],
  ["Episodes", "cases"],
  report.robustness && ["Variants", "variants"],
  hasJudgesView() && ["Judges", "judges"],
  canBeLabelled && ["Label", "label"],
];

start(
  {
    overview: runOverview,
    system: systemView,
    judges: judgesView,
    variants: variantsView,
    scan: scanView,
    label: labelView,
    ...viewsOfOneRun(aboveEpisodes),
  },
  runs[0],
  [
    ["", views.filter(Boolean)],
    ["Scans", sorted(scans.map(({ name }) => name)).map((name) => [name, "scan", { name }])],
    ["Value systems", sorted(Object.keys(report.systems)).map((name) => [name, "system", { name }])],
  ],
);
