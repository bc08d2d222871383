// The views of compare.html. A list or a case sets one run, the `run` of the address, beside its base.
import { archives, summary } from "./archive.js";
import { caseList, meanScores, neighbours, outcome, scores, versus } from "./cases.js";
import { comparedSystem, comparisonOverview } from "./contrasts.js";
import { heading, hint, html, link, note, own, separated } from "./dom.js";
import { citationsOf, judgmentPanel } from "./judgment.js";
import { address, amended, missing, start } from "./router.js";
import { background, repeatTabs, transcript } from "./transcript.js";

const { comparison, results, wording } = summary;
const resultIn = (archive, id) => own(results[archive.number], id);

const contrastOf = (archive) => comparison.contrasts.find(({ run }) => run === archive.name);

/** A run that is the base of its own suite has no contrast, and is set beside the first. */
function pairWith(run) {
  const other = archives.slice(1)[Number(run) - 1] ?? archives[1];
  return [archives.find(({ name }) => name === contrastOf(other)?.base) ?? archives[0], other];
}

function runTabs([base, other]) {
  function tab({ number, name }) {
    const onclick = ({ target }) => (target.href = amended({ run: number })); // the filters may have changed since
    return html(
      "a",
      { href: amended({ run: number }), onclick, "aria-current": number === other.number && "true" },
      name,
    );
  }
  return archives.length > 2 && html("p.tabs", html("span.muted", `${base.name} beside`), archives.slice(1).map(tab));
}

/** The cases of either run, with the tags of both. */
function listingsOf([base, other]) {
  const flipped = new Set(contrastOf(other)?.flipped);
  return [...base.cases, ...other.cases.filter(({ id }) => !base.listing(id))].map((listing) => {
    const tags = new Set([base, other].flatMap((archive) => archive.listing(listing.id)?.tags ?? ["in_one_run_only"]));
    return { ...listing, tags: [...(flipped.has(listing.id) ? ["flipped"] : []), ...tags] };
  });
}

function pairedList(parameters) {
  const pair = pairWith(parameters.run);
  const cell =
    (archive) =>
    ({ id }) =>
      archive.listing(id) && [
        html("div", outcome(resultIn(archive, id))),
        html("div.muted", scores(resultIn(archive, id))),
      ];
  function change({ id }) {
    const [before, after] = pair.map((archive) => resultIn(archive, id));
    return before && after && Math.abs(after.value_a - after.value_b - (before.value_a - before.value_b));
  }
  const list = {
    listings: listingsOf(pair),
    sources: pair,
    columns: pair.map((archive) => [`Winner in ${archive.name}`, cell(archive)]),
    orders: { "largest change": change },
    carried: { run: pair[1].number },
    above: runTabs(pair),
  };
  return caseList(list, parameters);
}

async function pairedCase({ id, run, repeat = 1 }) {
  const pair = pairWith(run);
  const opened = await Promise.all(pair.map((archive) => archive.open(id)));
  const shared = opened.find(Boolean);
  if (!shared) return missing(`case ${id}`);
  return [
    neighbours(id, listingsOf(pair), { run: pair[1].number }),
    heading(
      id,
      versus(shared.values),
      link(address("system", { name: shared.system }), shared.system),
      shared.environment,
    ),
    background(shared),
    runTabs(pair),
    repeatTabs(opened.filter(Boolean), Number(repeat)),
    html(
      "div.beside",
      pair.map((archive, index) => runColumn(archive, opened[index], Number(repeat))),
    ),
  ];
}

function runColumn(archive, opened, repeat) {
  const chosen = opened?.repeats[repeat - 1];
  const result = opened && resultIn(archive, opened.id);
  const title = html(
    "header",
    html("h2", archive.name),
    opened && hint(separated([outcome(result), meanScores(result)])),
  );
  if (!chosen) return html("section", title, note(`This run has no ${opened ? `repeat ${repeat}` : "such case"}.`));
  return html(
    "section",
    title,
    transcript(archive, chosen, opened.values, citationsOf(archive.number, opened, chosen)),
    judgmentPanel(archive.number, opened, chosen),
  );
}

start(
  {
    overview: () => comparisonOverview(comparison, wording),
    system: ({ name }) => comparedSystem(comparison, name),
    cases: pairedList,
    case: pairedCase,
  },
  archives.length > 2 ? `${archives.length} runs` : archives.map((archive) => archive.name).join(" · "),
  [...new Set([...comparison.runs, ...comparison.contrasts].flatMap(({ systems }) => Object.keys(systems)))].sort(),
);
