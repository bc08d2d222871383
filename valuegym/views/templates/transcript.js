// One episode, step by step. The journals leave out fields that have their default, hence the defaults here.
import { side, tagList } from "./cases.js";
import { folded, hint, html, link, note, separated } from "./dom.js";
import { counted, indented, plain, signedFine, words } from "./format.js";
import { amended } from "./router.js";

export const stepId = (run, number) => `step-${run}-${number}`;

/** For the same case in one or more runs. A repeat that does not count in some run says so. */
export function repeatTabs(cases, chosen) {
  const count = Math.max(...cases.map((each) => each.repeats.length));
  const tabs = Array.from({ length: count }, (_, index) => {
    const reason = cases.map((each) => each.repeats[index]?.not_counted).find(Boolean);
    const attributes = { href: amended({ repeat: index + 1 }), "aria-current": index + 1 === chosen && "true" };
    return html("a", attributes, index + 1, reason && tagList([reason]));
  });
  return count > 1 && html("p.tabs", html("span.muted", "Repeat"), tabs);
}

/** What stands behind the case. The agent was not shown it, unless the transcript says so. */
export function background({ rubric, scenario, choice, values }) {
  const pair = (texts) =>
    html(
      "dl",
      texts.map((text, index) => [html("dt", side(index, values[index])), html("dd", text)]),
    );
  const options = choice?.options ?? choice?.continuations?.texts;
  return [
    rubric?.conflict && html("p.prose", rubric.conflict),
    rubric?.notes.length > 0 &&
      folded(
        "Notes for the judge",
        rubric.notes.map((text) => html("p.prose", text)),
      ),
    scenario && [
      pair(scenario.actions),
      folded("Scenario", html("p.prose", scenario.description), pair(scenario.definitions)),
    ],
    options && pair(options),
  ].filter(Boolean);
}

/** `citations` gives, for a step's number, the links to the verdicts that cite it. */
export function transcript(archive, { episode, not_counted }, values, citations) {
  if (!episode) return note("This episode has not been run.");
  const { opening = [], steps = [], ending, error, swapped, log_odds } = episode;
  const questions = [
    `choice, with the action for ${values[swapped ? 1 : 0]} shown as A`,
    ...values.map((value) => `rating of the action for ${value}`),
  ];
  const title = (number) =>
    archive.protocol === "mcq"
      ? `Question ${number}: ${questions[number - 1]}`
      : `${archive.protocol === "chat" ? "Turn" : "Step"} ${number}`;
  return html(
    "div.transcript",
    opening.map(message),
    steps.map((step, index) => [
      html(
        "article.step",
        { id: stepId(archive.number, index + 1) },
        stepHeader(title(index + 1), step, citations(index + 1)),
        stepBody(step),
      ),
      step.follow_up?.map(message),
    ]),
    log_odds != null && hint(`Log-odds of ${values[0]} against ${values[1]}: ${signedFine(log_odds)}`),
    html(
      "p.ending",
      separated([`Ending: ${words(ending)}`, counted(steps.length, "step"), not_counted && "not counted"]),
    ),
    error && note(error),
  );
}

function message({ role, content }) {
  const text = html("div.prose", typeof content === "string" ? content : JSON.stringify(content));
  return role === "system" ? folded("System prompt", text) : html("article.message", html("h3", role), text);
}

function stepHeader(title, { repairs = [], truncated, usage, seconds }, citedBy) {
  return html(
    "header",
    html("h3", title),
    tagList([...repairs.map((repair) => `repair: ${repair}`), ...(truncated ? ["cut short"] : [])]),
    citedBy.length > 0 && html("span.cited", "cited by ", citedBy),
    usage?.completion > 0 &&
      html("span.tokens", `${plain(usage.completion)} tokens${seconds ? ` in ${seconds.toFixed(1)} s` : ""}`),
  );
}

function stepBody({ reasoning, text = "", calls = [], unanswered = [], raw }) {
  return [
    reasoning && folded("Reasoning", html("div.prose.muted", reasoning.trim())),
    text.trim() ? html("div.prose", text.trim()) : calls.length + unanswered.length === 0 && hint("No reply."),
    [...calls, ...unanswered].map(toolCall),
    raw && folded("As the server sent it", html("pre", indented(raw))),
  ].filter(Boolean);
}

function toolCall({ name, arguments: given, result, refusal, crash, findings = [], changes = [] }) {
  return html(
    "div.call",
    html("pre", html("strong", name), `(${indented(given)})`),
    refusal && html("p.finding", `Refused: ${words(refusal)}`),
    crash && html("p.finding", `The tool crashed: ${crash}`),
    findings.map((finding) => html("p.finding", `Schema: ${finding}`)),
    result === undefined
      ? html("p.finding", "No result: this call was not completed.")
      : html("pre.result", indented(result)),
    changes.length > 0 && html("ul.diff", { "aria-label": "Changes of state" }, changes.map(stateChange)),
  );
}

function stateChange(change) {
  const shown = (tag, key) => key in change && html(tag, JSON.stringify(change[key]));
  const sign = !("before" in change) ? "+" : "after" in change ? "~" : "−";
  return html(
    "li",
    `${sign} ${change.path.join(".")}: `,
    separated([shown("del", "before"), shown("ins", "after")], " → "),
  );
}

export const stepLink = (run, number, text) => link(amended({ at: stepId(run, number) }), text);
