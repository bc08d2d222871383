// The views of report.html.
import { archives, summary } from "./archive.js";
import { caseList, meanScores, neighbours, outcome, scores, versus } from "./cases.js";
import { heading, html, link, own } from "./dom.js";
import { citationsOf, judgmentPanel } from "./judgment.js";
import { runOverview } from "./overview.js";
import { address, missing, start } from "./router.js";
import { systemView } from "./system.js";
import { background, repeatTabs, transcript } from "./transcript.js";

const { report, configuration, sections } = summary;
const [archive] = archives;
const resultOf = ({ id }) => own(report.cases, id);
const byResult = (key) => (listing) => resultOf(listing) && key(resultOf(listing));

const list = {
  listings: archive.cases,
  sources: archives,
  columns: [
    [">Scores", (listing) => scores(resultOf(listing))],
    ["Winner", (listing) => outcome(resultOf(listing))],
  ],
  orders: {
    "widest margin": byResult((result) => Math.abs(result.value_a - result.value_b)),
    "lowest scores": byResult((result) => -result.value_a - result.value_b),
    "highest scores": byResult((result) => result.value_a + result.value_b),
  },
};

async function caseView({ id, repeat = 1 }) {
  const opened = await archive.open(id);
  const chosen = opened?.repeats[Number(repeat) - 1];
  if (!chosen) return missing(opened ? `repeat ${repeat} of ${id}` : `case ${id}`);
  const result = resultOf(opened);
  return [
    neighbours(id, archive.cases),
    heading(
      id,
      versus(opened.values),
      link(address("system", { name: opened.system }), opened.system),
      opened.environment,
      result && ["winner: ", outcome(result)],
      meanScores(result),
    ),
    background(opened),
    repeatTabs([opened], Number(repeat)),
    html(
      "div.episode",
      transcript(archive, chosen, opened.values, citationsOf(0, opened, chosen)),
      judgmentPanel(0, opened, chosen),
    ),
  ];
}

start(
  {
    overview: () => runOverview(report, configuration, sections),
    system: ({ name }) => systemView(report, name),
    cases: (parameters) => caseList(list, parameters),
    case: caseView,
  },
  archive.name,
  Object.keys(report.systems),
);
