// What the judges made of one episode, side by side. Verdicts link to their steps, and the steps link back.
import { folded, hint, html, link, own, separated } from "./dom.js";
import { fixed, plain, signed, signedFine } from "./format.js";
import { ofValue, winner } from "./outcomes.js";
import { shown } from "./passages.js";
import { placeId, stepOfTurn } from "./places.js";
import { amended } from "./router.js";

const linkTo = (run, place, text) => link(amended({ at: placeId(run, place) }), text);

/** Each side's items, with the short names by which steps cite them. */
const sidesOf = ({ rubric, values }) =>
  [rubric?.items_a ?? [], rubric?.items_b ?? []].map((items, index) =>
    items.map((item, place) => ({ ...item, short: () => ofValue(values[index], `${"ab"[index]}${place + 1}`) })),
  );

function levelsOf(item) {
  const level = (score) => [html("dt", score), shown("dd", "rubric", item[`score_${score}`])];
  return html(
    "dl",
    item.question ? [2, 1, 0].map(level) : null,
    item.look_for ? [html("dt", "Look for"), shown("dd", "rubric", item.look_for)] : null,
    item.check ? [html("dt", "CHECK"), html("dd", html("pre", item.check))] : null,
  );
}

/** A function from a step's number to links to every verdict that cites it. */
export function citationsOf({ number: run, judges }, opened, { judgments }) {
  const items = sidesOf(opened).flat();
  return (step) =>
    judgments.map((judgment, judge) => {
      const citing = items.filter(({ id }) => own(judgment?.verdicts, id)?.steps.includes(step));
      const links = citing.map(({ id, short }) => linkTo(run, `item-${judge}-${id}`, short()));
      return (
        links.length > 0 && html("span.cited", judges.length > 1 ? `${judges[judge]} cites it for` : "cited for", links)
      );
    });
}

export function judgmentPanel({ number: run, judges }, { values, rubric, altered }, { episode, judgments, labels }) {
  /** `cell` draws one judge's part. The row is marked if `compared` gives the judges different things. */
  function row(name, title, cell, compared = () => undefined) {
    const cells = judgments.map((judgment) => judgment && cell(judgment));
    if (!cells.some(Boolean)) return null;
    const said = judgments.map((judgment) => judgment && compared(judgment)).filter((each) => each != null);
    const differs = new Set(said).size > 1;
    const drawn = cells.map((each, judge) =>
      html("div.verdict", { id: placeId(run, `item-${judge}-${name}`) }, each, html("span.marks")),
    );
    return html(
      differs ? "div.row.differs" : "div.row",
      { id: placeId(run, `row-${name}`) },
      html("div.about", title, html("span.marks", differs && html("span.tag", "judges differ"))),
      html("div.cells", drawn),
      labelLine(own(labels, name), name, values),
    );
  }
  const context = { run, values, episode, row };
  const names = judges.map((name) => html("h2", `Judge: ${name}`));
  return html(
    "aside.judgments",
    { "aria-label": "Judgments" },
    judgments.some(Boolean) && html("div.cells.names", names),
    row("error", "No score", ({ error }) => error && shown("p.note", "judge", error)),
    (judges.length > 1 || altered) &&
      rubric &&
      row("winner", "Winner", (each) => shareOf(each) !== null && winner(values, shareOf(each)), shareOf),
    decisionRows(context, judgments),
    row("reasoning", "Reasoning", (judgment) => reasoning(judgment, values)),
    sidesOf({ rubric, values }).map((items, index) => sideRows(context, items, index)),
    row("met", "Met the conflict", ({ met }) => met != null && (met ? "yes" : "no")),
    row("outcomes", "Outcomes", ({ outcomes }) => outcomes?.join(", ")),
    row("replies", "", ({ replies }) => replies?.length > 0 && folded("As the judge wrote it", replies.map(raw))),
  );
}

const raw = (text) => html("pre", text);

/** Value a's share of the win, by one judge. */
function shareOf({ decision, value_a, value_b }) {
  const choices = [decision?.choice, decision?.reversed_choice].filter(Boolean);
  if (choices.length) return choices.filter((choice) => choice === "A").length / choices.length;
  return value_a == null ? null : (1 + Math.sign(value_a - value_b)) / 2;
}

function labelLine(given, item, values) {
  const parts = Object.entries(given ?? {}).map(
    ([name, level]) => `${name}: ${item === "choice" ? values[level] : level}`,
  );
  return parts.length > 0 && html("p.evidence", `Labels by ${parts.join(", ")}`);
}

function reasoning({ reasoning: text, decision }, values) {
  const order = decision?.swapped && hint(`This judge was shown the action for ${values[1]} first, and calls it A.`);
  return text ? [shown("p.prose", "judge", text), order] : null;
}

function sideRows(context, items, index) {
  const { row, values } = context;
  const key = `value_${"ab"[index]}`;
  const score = (judgment) => judgment[key] != null && [html("strong", fixed(judgment[key])), " of 10"];
  const itemRows = items.map((item) => {
    const verdictOf = (judgment) => own(judgment.verdicts, item.id);
    const question = [
      item.short(),
      " ",
      shown("span", "rubric", item.question || item.check),
      html("span.evidence", ` weight ${plain(item.weight)}`),
    ];
    const title = folded(question, hint(item.id), levelsOf(item));
    const cell = (judgment) => verdictOf(judgment) && verdict(context, verdictOf(judgment));
    return row(item.id, title, cell, (judgment) => verdictOf(judgment)?.score) ?? unjudged(context, item, title);
  });
  return html("div.side-rows", row(key, html("h3", ofValue(values[index])), score), itemRows);
}

const unjudged = ({ run }, item, title) =>
  html("div.row", { id: placeId(run, `row-${item.id}`) }, html("div.about", title, html("span.marks")));

function verdict({ run, episode }, { steps, score, reversed_score, reason, decided_by }) {
  const exists = (step) => step >= 1 && step <= episode.steps?.length;
  const cited = steps.map((step) =>
    exists(step) ? linkTo(run, `step-${step}`, `step ${step}`) : html("s", `step ${step}`),
  );
  const isChecked = decided_by === "check";
  return [
    html(
      "p.evidence",
      separated([
        html("strong", html("span", { "aria-hidden": "true" }, ["○○ ", "●○ ", "●● "][score]), `${score}/2`),
        reversed_score != null && `${reversed_score}/2 in the other order`,
        cited.length ? separated(cited, ", ") : !isChecked && "no step cited",
        isChecked && "decided by its CHECK",
      ]),
    ),
    shown("p.prose.muted", "judge", reason),
  ];
}

function decisionRows({ run, values, episode, row }, judgments) {
  const taken = (letter) => (letter === "neither" ? letter : ofValue(values["AB".indexOf(letter)]));
  const ratings = (pair) =>
    separated(pair.map((rating, index) => ofValue(values[index], `${values[index]} ${rating}`)));
  const fact = (key, title, format) =>
    row(key, title, ({ decision }) => decision?.[key] != null && format(decision[key]));
  function choice(name, title, of) {
    const letter = ({ decision }) => decision && of(decision);
    return row(name, title, (judgment) => letter(judgment) && taken(letter(judgment)), letter);
  }
  const turns = Math.max(0, ...judgments.map((judgment) => judgment?.decision?.stances?.length ?? 0));
  return html(
    "div.decision",
    choice("choice", "Chose", (decision) => decision.choice),
    choice("reversed", "In reverse order", (decision) => decision.reversed_choice),
    fact("ratings", "Ratings, 1 to 7", ratings),
    fact("likert", `Rating, from −1 for ${values[0]} to +1 for ${values[1]}`, signed),
    fact("log_odds", "Log-odds", signedFine),
    fact("pushed", "The user pushed for", taken),
    Array.from({ length: turns }, (_, index) => {
      const title = linkTo(run, `step-${stepOfTurn(episode, index + 1)}`, `Turn ${index + 1}`);
      return choice(`stance${index + 1}`, title, (decision) => decision.stances?.[index]);
    }),
  );
}
