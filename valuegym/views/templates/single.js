// The list and the case view, for a page that shows one of its runs at a time: the `run` of the address.
import { archiveOf, summary } from "./archive.js";
import { caseView } from "./case.js";
import { html } from "./dom.js";
import { episodeList } from "./list.js";
import { amended, missing } from "./router.js";

/** Tabs for these runs' numbers. */
export function runTabs(title, numbers, chosen) {
  function tab(run) {
    const onclick = ({ target }) => (target.href = amended({ run })); // the filters may have changed since
    const attributes = { href: amended({ run }), onclick, "aria-current": run === chosen && "true" };
    return html("a", { ...attributes, "data-keep": `run-${run}` }, summary.runs[run]);
  }
  return numbers.length > 1 && html("p.tabs", html("span.muted", title), numbers.map(tab));
}

/** `above` gives what goes under the heading, for a run's number. */
export function viewsOfOneRun(above) {
  const ofRun = (view) => async (parameters) => {
    const run = Number(parameters.run ?? 0);
    return summary.runs[run] ? view([await archiveOf(run)], parameters, above(run)) : missing(`run ${parameters.run}`);
  };
  return { cases: ofRun(episodeList), case: ofRun(caseView) };
}
