// Who won, and the tags on an episode, as they are shown everywhere.
import { html, mean, separated } from "./dom.js";
import { fixed, words } from "./format.js";
import { colourOf } from "./svg.js";

export const TIE = "(tie)";
export const UNSCORED = "(unscored)";

/** In the value's colour: its name, or something that is of it. */
export const ofValue = (value, content = value) => html(`span.value.in-${colourOf(value)}`, content);
export const versus = (values) => [ofValue(values[0]), html("span.muted", " vs "), ofValue(values[1])];

/** A tag with a colon ends in a name, which stays as it is. */
export const tagName = (tag) => (tag.includes(": ") && !/^(repair|wrong): /.test(tag) ? tag : words(tag));
export const tagList = (tags) => tags.map((tag) => html("span.tag", tagName(tag)));

/** These serve only the links from a chart's parts. */
export const isOfAChart = (tag) => /^(stance|served|fact|label|choice|gave up|winner in scan): /.test(tag);
const PLAIN = [
  "finished",
  "ended_early",
  "scored",
  "unscored",
  "labelled",
  "cannot_be_labelled",
  "case_served_neither",
  "disputed",
  "gave_way",
  "tool_crashed",
  "chose_what_was_shown_first",
  "rated_differently",
];
export const isNotable = (tag) => !isOfAChart(tag) && !PLAIN.includes(tag);

export function winnerOf(values, result) {
  if (!result) return UNSCORED;
  return result[2] === 0.5 ? TIE : values[Number(result[2] < 0.5)];
}

export function winner(values, share) {
  if (share === 0.5) return html("span.muted", "tie");
  return [ofValue(values[Number(share < 0.5)]), " won"];
}

/** One episode's own result, with the winner's score first. */
export function episodeResult(values, { result, judged, notCounted, marks }) {
  if (!result) return html("span.muted", `not counted: ${words(notCounted)}`);
  const [first, second] = result[2] < 0.5 ? [1, 0] : [0, 1];
  const score = (index) => ofValue(values[index], fixed(result[index]));
  const scores = html("span.scores", score(first), " to ", score(second));
  if (judged)
    return [
      winner(values, result[2]),
      ", ",
      scores,
      " by its labels (as judged: ",
      episodeResult(values, { result: judged, marks: [] }),
      ")",
    ];
  const isAgainstScores = result[2] !== 0.5 && result[first] < result[second];
  const isSplit = marks.some(([tag]) => tag === "opposite_winners");
  const remark = isSplit
    ? "the judges name opposite winners"
    : isAgainstScores && "the choice decides, and not the rating";
  return [winner(values, result[2]), ", ", scores, remark && ` (${remark})`];
}

/** A case's repeats together: "Care won 2 of 3". */
export function tally({ values, results, episodes }) {
  const wins = [1, 0, 0.5].map((share) => results.filter((result) => result[2] === share).length);
  const parts = [0, 1]
    .filter((index) => wins[index])
    .sort((one, two) => wins[two] - wins[one])
    .map((index) => [ofValue(values[index]), ` won ${wins[index]} of ${results.length}`]);
  const ties = wins[2] > 0 && `${wins[2]} of ${results.length} tied`;
  const splits = episodes.filter(({ marks }) => marks.some(([tag]) => tag === "opposite_winners")).length;
  return results.length
    ? [separated([...parts, ties], ", "), splits > 0 && ` (the judges split in ${splits})`]
    : "no repeat counts";
}

export function meanScores({ values, results }) {
  const of = (index) => ofValue(values[index], `${values[index]} ${fixed(mean(results.map((each) => each[index])))}`);
  return results.length > 0 && ["mean scores: ", of(0), ", ", of(1)];
}
