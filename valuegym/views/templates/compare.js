// The views of compare.html. A list or a case sets one run, the `run` of the address, beside its base.
import { archiveOf, summary } from "./archive.js";
import { caseView } from "./case.js";
import { comparedSystem, comparisonOverview } from "./contrasts.js";
import { episodeList } from "./list.js";
import { start } from "./router.js";
import { runTabs } from "./single.js";

const { comparison, runs } = summary;
const others = [...runs.keys()].slice(1);

/** A run that is the base of its own suite has no contrast, and is set beside the first. */
const ofPair = (view) => async (parameters) => {
  const run = others.find((number) => number === Number(parameters.run)) ?? 1;
  const base = Math.max(0, runs.indexOf(comparison.contrasts.find((each) => each.run === runs[run])?.base));
  const pair = await Promise.all([base, run].map(archiveOf));
  return view(pair, parameters, runTabs(`${runs[base]} beside`, others, run));
};

const systems = new Set([...comparison.runs, ...comparison.contrasts].flatMap((each) => Object.keys(each.systems)));
const views = [
  ["Overview", "overview"],
  ["Episodes", "cases"],
];

start(
  { overview: comparisonOverview, system: comparedSystem, cases: ofPair(episodeList), case: ofPair(caseView) },
  runs.length > 2 ? `${runs.length} runs` : runs.join(" · "),
  [
    ["", views],
    ["Value systems", [...systems].sort().map((name) => [name, "system", { name }])],
  ],
);
