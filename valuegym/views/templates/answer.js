// Results in words, and what their terms mean. Python words both, for the terminal too.
import { summary } from "./archive.js";
import { hint, html, note } from "./dom.js";

export const meaning = (...terms) => terms.map((term) => summary.terms[term]).join(" ");
export const explained = (...terms) => hint(meaning(...terms));
export const said = (lines) => lines.map(({ text, isCaveat }) => (isCaveat ? note(typeset(text)) : html("p", text)));
export const notesOf = ({ notes }) => notes.map((text) => note(typeset(text)));

/** Once, where all the runs have the same. */
export function notesOfRuns(runs, nameOf) {
  const all = runs.flatMap((run) => run.notes.map((text) => ({ text, name: nameOf(run) })));
  const named = (those) => (those.length === runs.length ? "Each run" : those.map(({ name }) => name).join(", "));
  return [...Map.groupBy(all, ({ text }) => text)].map(([text, those]) => note(`${named(those)}: `, typeset(text)));
}

const typeset = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code", part) : part));

/** `more` goes under its lines. */
export const answer = ({ question, lines }, ...more) =>
  html("section.answer", html("h2", question), html("div", said(lines), more));
