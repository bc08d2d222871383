// Results in words, and what their terms mean. Python words both, for the terminal too.
import { summary } from "./archive.js";
import { hint, html, note } from "./dom.js";

export const meaning = (...terms) => terms.map((term) => summary.terms[term]).join(" ");
export const explained = (...terms) => hint(meaning(...terms));
export const said = (lines) => lines.map(({ text, isCaveat }) => (isCaveat ? note(text) : html("p", text)));

/** `more` goes under its lines. */
export const answer = ({ question, lines }, ...more) =>
  html("section.answer", html("h2", question), html("div", said(lines), more));
