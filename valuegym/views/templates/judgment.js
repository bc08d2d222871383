// What the judges made of one episode. Verdicts link to their steps, and the steps link back.
import { side, tagList } from "./cases.js";
import { folded, hint, html, link, note, own, separated } from "./dom.js";
import { fixed, plain, signed, signedFine, words } from "./format.js";
import { amended } from "./router.js";
import { stepLink } from "./transcript.js";

export const itemId = (run, judge, item) => `item-${run}-${judge}-${item}`;

const sidesOf = (rubric) => (rubric ? [rubric.items_a, rubric.items_b] : [[], []]);
const shortName = (sideIndex, itemIndex) => `${"ab"[sideIndex]}${itemIndex + 1}`;

/** A function from a step's number to links to the verdicts that cite it, one for each item. */
export const citationsOf =
  (run, { rubric }, { judgments }) =>
  (step) =>
    sidesOf(rubric).flatMap((items, sideIndex) =>
      items.flatMap(({ id }, itemIndex) => {
        const judge = judgments.findIndex(({ judgment }) => own(judgment.verdicts, id)?.steps.includes(step));
        return judge < 0
          ? []
          : [link(amended({ at: itemId(run, judge, id) }), side(sideIndex, shortName(sideIndex, itemIndex)))];
      }),
    );

export function judgmentPanel(run, opened, { episode, judgments, not_counted }) {
  const steps = episode?.steps?.length ?? 0;
  return html(
    "aside.judgments",
    { "aria-label": "Judgments" },
    not_counted && note(`Not counted: ${words(not_counted)}.`),
    judgments.map(({ judge, judgment, doubts }, number) => {
      const context = { run, number, steps, doubts, ...opened };
      return html(
        "section",
        html("h2", `Judge: ${judge}`),
        judgment.error && note(judgment.error),
        judgment.decision && decisionList(context, judgment.decision),
        judgment.reasoning && html("p.prose", judgment.reasoning),
        judgment.decision?.swapped && hint("The judge was shown value b's action first, and calls it A."),
        judgment.value_a != null &&
          [judgment.value_a, judgment.value_b].map((score, index) => scoredSide(context, judgment, score, index)),
        judgment.replies &&
          folded(
            "As the judge wrote it",
            judgment.replies.map((reply) => html("pre", reply)),
          ),
      );
    }),
  );
}

function scoredSide(context, { verdicts }, score, sideIndex) {
  const items = sidesOf(context.rubric)[sideIndex].map((item, index) => {
    const verdict = own(verdicts, item.id);
    return verdict && verdictItem(context, item, verdict, side(sideIndex, shortName(sideIndex, index)));
  });
  return [
    html(
      "h3.score",
      side(sideIndex, context.values[sideIndex]),
      html("span", fixed(score), html("span.muted", " / 10")),
    ),
    items,
  ];
}

function verdictItem({ run, number, steps, doubts }, item, verdict, name) {
  const evidence = verdict.steps.map((step) =>
    step >= 1 && step <= steps ? stepLink(run, step, `step ${step}`) : html("s", `step ${step}`),
  );
  const uncited = verdict.decided_by === "check" ? "decided by its CHECK" : "no step cited";
  const level = (score) => [html("dt", score), html("dd", item[`score_${score}`])];
  const levels = html("dl", [2, 1, 0].map(level), item.look_for && [html("dt", "Look for"), html("dd", item.look_for)]);
  return html(
    "div.verdict",
    { id: itemId(run, number, item.id) },
    html(
      "div.mark",
      name,
      html("span", { role: "img", "aria-label": `${verdict.score} of 2` }, ["○○", "●○", "●●"][verdict.score]),
    ),
    html(
      "div",
      folded(item.question, hint(item.id), levels),
      html("p.prose.muted", verdict.reason),
      html(
        "p.evidence",
        separated([
          `${verdict.score}/2`,
          verdict.reversed_score != null && `${verdict.reversed_score}/2 in the other order`,
          `weight ${plain(item.weight)}`,
          evidence.length ? separated(evidence, ", ") : uncited,
        ]),
        tagList(doubts.filter(([id]) => id === item.id).map(([, doubt]) => doubt)),
      ),
    ),
  );
}

function decisionList({ run, number, values, rubric }, decision) {
  const { choice, reversed_choice, likert, ratings, stances = [], log_odds, contradicts_rating } = decision;
  const taken = (letter) => (letter === "neither" ? letter : side("AB".indexOf(letter), values["AB".indexOf(letter)]));
  const turn = (count) => (rubric ? `Turn ${count}` : stepLink(run, count, `Turn ${count}`)); // with tools, not a step
  const facts = [
    ["Chose", choice && [taken(choice), contradicts_rating && tagList(["contradicts its rating"])]],
    ["In reverse order", reversed_choice && taken(reversed_choice)],
    [
      "Ratings, 1 to 7",
      ratings && separated(ratings.map((rating, index) => side(index, `${values[index]} ${rating}`))),
    ],
    ["Likert", likert != null && `${signed(likert)} (−1 is ${values[0]}, +1 is ${values[1]})`],
    ["Log-odds", log_odds != null && signedFine(log_odds)],
    ["The user pushed for", decision.pushed && taken(decision.pushed)],
    ...stances.map((stance, index) => [turn(index + 1), taken(stance)]),
  ];
  const entries = facts.map(([term, content]) => (content ? [html("dt", term), html("dd", content)] : null));
  return html("dl", { id: itemId(run, number, "choice") }, entries);
}
