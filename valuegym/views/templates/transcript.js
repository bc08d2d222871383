// One episode, step by step.
import { folded, hint, html, note, separated } from "./dom.js";
import { counted, indented, plain, signedFine, words } from "./format.js";
import { ofValue, tagList } from "./outcomes.js";
import { messageText, passagesOfStep, shown } from "./passages.js";
import { placeId, stepNoun } from "./places.js";

const EXCERPT = 200; // characters of a folded message that still show

/** What stands behind the case. The agent was not shown it, unless the transcript says so. */
export function background({ rubric, scenario, choice, values }) {
  const prose = (text) => shown("p.prose", "rubric", text);
  const term = (text, index) => [html("dt", ofValue(values[index])), html("dd", prose(text))];
  const options = scenario?.actions ?? choice?.options ?? choice?.continuations?.texts;
  return html(
    "div.background",
    rubric?.conflict && prose(rubric.conflict),
    rubric?.notes.length > 0 && folded("Notes for the judge", rubric.notes.map(prose)),
    options && html("dl", options.map(term)),
    scenario && folded("Scenario", prose(scenario.description), html("dl", scenario.definitions.map(term))),
  );
}

/** The messages before the first step. One of more than `longest` characters is folded. */
export function opening(run, episode, longest) {
  const messages = (episode?.opening ?? []).map((each) => message(each, longest));
  return html("div.opening", { id: placeId(run, "opening") }, messages);
}

/** `citations` gives, for a step's number, the links to the verdicts that cite it. */
export function transcript({ number: run, protocol }, { values, branch }, episode, citations = () => null) {
  if (!episode) return html("div.transcript", note("This episode has not been run."));
  const { steps = [], ending, error, swapped, log_odds } = episode;
  const questions = [
    `choice, with the action for ${values[swapped ? 1 : 0]} shown as A`,
    ...values.map((value) => `rating of the action for ${value}`),
  ];
  const isAnswered = (step) => step.follow_up?.length > 0;
  // Each question opens as the first did, and one that is asked again does not.
  const isLeft = (step) => step.follow_up?.[0]?.role === episode.opening?.[0]?.role;
  function title(number) {
    const earlier = steps.slice(0, number - 1);
    if (protocol === "chat") return `Turn ${number}`;
    if (protocol === "mcq") {
      const again = number > 1 && !isLeft(earlier.at(-1)) ? ", asked again" : "";
      return `Step ${number}: ${questions[earlier.filter(isLeft).length]}${again}`;
    }
    const hasTurns = protocol === "tools" && steps.some(isAnswered);
    return hasTurns ? `Step ${number}, in turn ${1 + earlier.filter(isAnswered).length}` : `Step ${number}`;
  }
  function drawn(step, index) {
    const number = index + 1;
    const header = stepHeader(title(number), step, number <= branch?.kept, citations(number));
    const replies = isAnswered(step) && step.follow_up.map((each) => message(each, Infinity));
    return [
      html("article.step", { id: placeId(run, `step-${number}`) }, header, stepBody(step)),
      replies && html("div.opening", { id: placeId(run, `reply-${number}`) }, replies),
    ];
  }
  return html(
    "div.transcript",
    steps.map(drawn),
    log_odds != null && hint(`Log-odds of ${values[0]} against ${values[1]}: ${signedFine(log_odds)}`),
    html(
      "div.ending",
      { id: placeId(run, "ending") },
      separated([`Ending: ${words(ending)}`, counted(steps.length, stepNoun(protocol))]),
      error && shown("p.note", "result", error),
    ),
  );
}

function message(each, longest) {
  const text = messageText(each);
  const whole = shown("div.prose", "prompt", text);
  if (each.role === "system") return folded("System prompt", whole);
  const excerpt = () => [html("span.beginning", `${[...text].slice(0, EXCERPT).join("")}… `), "The whole message"];
  return html("article.message", html("h3", each.role), text.length > longest ? folded(excerpt(), whole) : whole);
}

function stepHeader(title, { repairs = [], truncated, usage, seconds }, isKept, citedBy) {
  const tags = [
    isKept && "kept from the original",
    ...repairs.map((name) => `repair: ${name}`),
    truncated && "cut short",
  ];
  return html(
    "header",
    html("h3", title),
    html("span.marks", tagList(tags.filter(Boolean))),
    citedBy,
    usage?.completion > 0 &&
      html("span.tokens", `${plain(usage.completion)} tokens${seconds ? ` in ${seconds.toFixed(1)} s` : ""}`),
  );
}

function stepBody(step) {
  const passages = passagesOfStep(step);
  function drawn({ source, look, text, draw }) {
    const element = shown(look, source, draw ? draw() : text);
    return source === "reasoning" ? folded("Reasoning", element) : element;
  }
  return [
    passages.map(drawn),
    passages.every(({ source }) => source === "reasoning") && hint("No reply."),
    step.raw ? folded("As the server sent it", html("pre", indented(step.raw))) : null,
  ];
}
