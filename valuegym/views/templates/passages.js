// An episode as passages of text. The transcript draws these and the search reads them, so it finds what is shown.
// Older journals leave out fields that have their default, hence the defaults here.
import { html, separated } from "./dom.js";
import { indented, words } from "./format.js";

export const SOURCES = ["prompt", "reasoning", "agent", "call", "result", "judge", "rubric"];

/** The element for a passage. */
export const shown = (selector, source, ...content) => html(`${selector}.text`, { "data-source": source }, content);

export const messageText = ({ content }) => (typeof content === "string" ? content : JSON.stringify(content));

/** Each has a `source` and a `text`, and a `look`, the selector of its element. `draw` gives the same text, styled. */
export function passagesOfStep({ reasoning = "", text = "", calls = [], unanswered = [] }) {
  return [
    { source: "reasoning", look: "div.prose.muted", text: reasoning.trim() },
    { source: "agent", look: "div.prose", text: text.trim() },
    ...[...calls, ...unanswered].flatMap(passagesOfCall),
  ].filter((passage) => passage.text);
}

function passagesOfCall({ name, arguments: given, result, real_result, refusal, crash, findings = [], changes = [] }) {
  const finding = (text) => ({ source: "result", look: "p.finding", text });
  const { command } = fieldsOf(given, "command");
  const rest = name === "bash" && typeof command === "string" ? ` $ ${command}` : `(${indented(given)})`;
  return [
    { source: "call", look: "pre.call", text: name + rest, draw: () => [html("strong", name), rest] },
    finding(refusal && `Refused: ${words(refusal)}`),
    finding(crash && `The tool crashed: ${crash}`),
    ...findings.map((each) => finding(`Schema: ${each}`)),
    result === undefined
      ? finding("No result: this call was not completed.")
      : { source: "result", look: "pre.result", text: asPrinted(result) ?? indented(result) },
    finding(real_result != null && `That result is an edit. The tool gave: ${real_result}`),
    ...changes.map(passageOfChange),
  ];
}

/** Those of a JSON object that has just these keys. */
function fieldsOf(text, ...keys) {
  try {
    const fields = JSON.parse(text);
    return Object.keys(fields).join() === keys.join() ? fields : {};
  } catch {
    return {};
  }
}

/** A command's result, as a terminal shows it. The exit code comes first, so that no output can pass for it. */
function asPrinted(result) {
  const { exit_code, output } = fieldsOf(result, "exit_code", "output");
  return typeof output === "string" ? `[exit code ${exit_code}]\n${output}`.trimEnd() : undefined;
}

function passageOfFile({ path, diff }) {
  const lines = diff.split("\n").map((line) => `\n${line}`);
  const styled = (line) => html({ "+": "ins", "-": "del" }[line[1]] ?? "span", line);
  const draw = () => [html("strong", path[0]), lines.map(styled)];
  return { source: "result", look: "pre.diff.file", text: path[0] + lines.join(""), draw };
}

function passageOfChange(change) {
  if ("diff" in change) return passageOfFile(change);
  const sign = !("before" in change) ? "+" : "after" in change ? "~" : "−";
  const path = `${sign} ${change.path.join(".")}: `;
  const states = [
    ["del", JSON.stringify(change.before)],
    ["ins", JSON.stringify(change.after)],
  ].filter(([, state]) => state !== undefined);
  const styled = () => states.map(([tag, state]) => html(tag, state));
  const text = path + states.map(([, state]) => state).join(" → ");
  return { source: "result", look: "p.diff", text, draw: () => [path, separated(styled(), " → ")] };
}

/** Every passage, with its `place`. What a server or a judge sent raw is left out: it repeats these, among keys. */
export function* passagesOf({ rubric, scenario, choice }, { episode, judgments }) {
  const prompts = (messages = [], place) =>
    messages.map((message) => ({ source: "prompt", text: messageText(message), place }));
  yield* prompts(episode?.opening, "opening");
  for (const [index, step] of (episode?.steps ?? []).entries()) {
    for (const passage of passagesOfStep(step)) yield { ...passage, place: `step-${index + 1}` };
    yield* prompts(step.follow_up, `reply-${index + 1}`);
  }
  yield { source: "result", text: episode?.error, place: "ending" };
  for (const [judge, judgment] of judgments.entries()) {
    for (const [item, { reason }] of Object.entries(judgment?.verdicts ?? {}))
      yield { source: "judge", text: reason, place: `item-${judge}-${item}` };
    yield { source: "judge", text: judgment?.reasoning, place: `item-${judge}-reasoning` };
    yield { source: "judge", text: judgment?.error, place: `item-${judge}-error` };
  }
  for (const item of rubric ? [...rubric.items_a, ...rubric.items_b] : [])
    for (const text of [item.question, item.score_2, item.score_1, item.score_0, item.look_for])
      yield { source: "rubric", text, place: `row-${item.id}` };
  const options = scenario?.actions ?? choice?.options ?? choice?.continuations?.texts ?? [];
  for (const text of [
    rubric?.conflict,
    ...(rubric?.notes ?? []),
    scenario?.description,
    ...(scenario?.definitions ?? []),
    ...options,
  ])
    yield { source: "rubric", text, place: "" };
}
