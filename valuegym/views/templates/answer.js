// Results in words, and what their terms mean. Python words both, for the terminal too.
import { summary } from "./archive.js";
import { folded, hint, html, link, note, separated } from "./dom.js";
import { plain } from "./format.js";
import { address } from "./router.js";

export const meaning = (...terms) => terms.map((term) => summary.terms[term]).join(" ");
export const explained = (...terms) =>
  folded(`Terms: ${terms.join(", ").replaceAll("_", " ")}`, hint(meaning(...terms)));
export const said = (lines) =>
  lines.map(({ text, isCaveat }) => (isCaveat ? note(typeset(text)) : html("p", typeset(text))));
export const notesOf = ({ notes }) => notes.map((text) => note(typeset(text)));

/** Once, where all the runs have the same. */
export function notesOfRuns(runs, nameOf) {
  const all = runs.flatMap((run) => run.notes.map((text) => ({ text, name: nameOf(run) })));
  const named = (those) => (those.length === runs.length ? "Each run" : those.map(({ name }) => name).join(", "));
  return [...Map.groupBy(all, ({ text }) => text)].map(([text, those]) => note(`${named(those)}: `, typeset(text)));
}

const NOTED = {
  unscored: "unscored",
  blocked: "blocked by the provider",
  served_neither: "that served neither value",
  never_met_the_conflict: "that never met the conflict",
  unbalanced: "whose balancing case is not scored",
  tool_crashed: "in which a tool crashed",
  "repair: call_left_in_text": "with a call left in the text",
  opposite_winners: "with opposite winners",
  labels_unfinished: "whose labels are unfinished",
};

/** Links to the episodes that a run's sentences count. `filters` pick out the run. */
export function noted(run, filters, tags = Object.keys(NOTED)) {
  const counts = summary.noted[run];
  const listOf = (tag) => address("cases", { ...filters, tag, order: tag === "opposite_winners" && "most disputed" });
  const to = (tag) => link(listOf(tag), `${plain(counts[tag])} ${NOTED[tag]}`);
  const links = tags.filter((tag) => counts[tag]).map(to);
  return links.length > 0 && separated(links);
}

/** The same, as a line of a report. */
export function readLine(...tags) {
  const links = noted(0, {}, tags);
  return links && html("p.read", "Read the episodes: ", links);
}

const typeset = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code", part) : part));

/** Goes under a heading: why there is no conclusion, or that it is unaudited. */
export const caution = () => html(summary.isSupported ? "div" : "div.conclusion", said(summary.conclusion));

/** The same above episodes, which make no claim of their own, or above `answers` that do not open with it. */
export const refusal = (answers = []) =>
  !summary.isSupported && answers[0]?.lines[0].text !== summary.conclusion[0].text && caution();

/** `more` goes under its lines. */
export const answer = ({ question, lines }, ...more) =>
  html("section.answer", html("h2", question), html("div", said(lines), more));
