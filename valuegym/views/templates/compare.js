// The views of compare.html. A list or a case sets one run, the `run` of the address, beside its base.
import { refusal } from "./answer.js";
import { archiveOf, summary } from "./archive.js";
import { caseView } from "./case.js";
import { comparedSystem, comparisonOverview, isBase } from "./contrasts.js";
import { sorted } from "./format.js";
import { episodeList } from "./list.js";
import { start } from "./router.js";
import { runTabs } from "./single.js";

const { comparison, runs } = summary;
const contrastOf = (run) => comparison.contrasts.find((each) => each.run === runs[run]);
const others = sorted(
  [...runs.keys()].filter((run) => contrastOf(run) || !isBase(runs[run])),
  (run) => runs[run],
);

/** A run that has no contrast is set beside the first other one. */
const ofPair = (view) => async (parameters) => {
  const run = others.find((number) => number === Number(parameters.run)) ?? others[0];
  const base = contrastOf(run) ? runs.indexOf(contrastOf(run).base) : Number(!run);
  const pair = await Promise.all([base, run].map(archiveOf));
  return view(pair, parameters, [refusal(), runTabs(`${runs[base]} beside`, others, run)]);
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
    ["Value systems", sorted(systems).map((name) => [name, "system", { name }])],
  ],
);
