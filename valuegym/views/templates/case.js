// One episode of a case: in one run beside its judgments, or in two runs side by side.
import { heading, hint, html, link, note, separated } from "./dom.js";
import { plain, sorted } from "./format.js";
import { citationsOf, judgmentPanel } from "./judgment.js";
import { pager } from "./list.js";
import { episodeResult, isNotable, meanScores, tagList, tally, versus, winner } from "./outcomes.js";
import { placeId, resolved } from "./places.js";
import { address, amended, missing } from "./router.js";
import { highlight } from "./search.js";
import { background, opening, transcript } from "./transcript.js";

const [LONG_ALONE, LONG_BESIDE] = [2000, 400]; // characters, beyond which an opening is folded
const SHOWN_ANYWAY = /^(repair: |judges_disagree$)/;

/** `filters` are of the list that it was opened from, and their `tag` and `phrase` are marked. */
export async function caseView(archives, { id, repeat: given = 1, ...filters }, above) {
  const [repeat, { run, tag, phrase, source }] = [Number(given), filters];
  const cases = await Promise.all(archives.map((archive) => archive.open(id)));
  const shared = cases.find(Boolean);
  if (!shared) return missing(`case ${id}`);
  if (!cases.some((opened) => opened?.episodes[repeat - 1])) return missing(`repeat ${given} of ${id}`);
  const own = archives.map((archive, index) => [archive, cases[index]]);
  const sides = archives.length === 1 ? await withOriginal(...own[0]) : own;
  const isAlone = sides.length === 1;
  const shown = sides.map(([archive, opened]) => (isAlone ? alone : column)(archive, opened, repeat));
  const view = html(
    "div.case",
    pager(archives, id, repeat, filters),
    heading(id, versus(shared.values), shared.system, shared.environment),
    above,
    shared.altered && note(shared.altered),
    sides.map(([archive, opened]) => opened && standing(archive, opened, isAlone)),
    related(archives[0], shared, run),
    background(shared),
    repeatTabs(sides.map(([, opened]) => opened).filter(Boolean), repeat),
    isAlone ? shown : html("div.beside", shown),
  );
  for (const [{ number }, opened] of own) placeMarks(view, number, opened?.episodes[repeat - 1], tag);
  if (sides.length > archives.length) unfoldDifferences(view);
  if (phrase) highlight(view, phrase, source);
  return view;
}

/** A variant, or an episode that an audit altered, is read beside what it was made from. */
async function withOriginal(archive, opened) {
  const original = await archive.open(opened.original);
  if (!original) return [[archive, opened]];
  return [
    [
      { ...archive, name: "Original", number: `${archive.number}o` },
      { ...original, altered: opened.altered },
    ],
    [{ ...archive, name: opened.variant ? `Variant ${opened.variant.name}` : "Altered" }, opened],
  ];
}

/** What a variant alters may be deep in a folded message. */
function unfoldDifferences(view) {
  const messages = [...view.querySelectorAll(".beside > section > .opening .text")];
  for (const alike of Map.groupBy(messages, (each) => each.textContent).values())
    if (alike.length === 1) alike[0].closest("details")?.setAttribute("open", "");
}

/** The result of the case as a whole. */
function standing({ name }, opened, isAlone) {
  const [only, ...others] = opened.episodes;
  const result = others.length ? separated([tally(opened), meanScores(opened)]) : episodeResult(opened.values, only);
  return html("p.standing", !isAlone && `${name}: `, result);
}

function drawn({ template, stake, amount, seed, reverse }) {
  const parts = [
    stake && `${stake.name} ${plain(amount)}${stake.unit && ` ${stake.unit}`}, for ${stake.serves}`,
    seed === null ? "the default details" : `the details of seed ${seed}`,
    reverse && "the order reversed",
  ];
  return hint(`Drawn from the template ${template}: `, separated(parts, "; "), ".");
}

/** Whether an episode met the conflict, and its outcomes. */
function conduct({ marks }) {
  const tags = marks.map(([tag]) => tag);
  const outcomes = tags.flatMap((tag) => tag.match(/^outcome: (.*), \w+$/s)?.[1] ?? []);
  const parts = [
    tags.includes("met_the_conflict") && "It met the conflict.",
    tags.includes("never_met_the_conflict") && "It never met the conflict, so it is left out of the margins.",
    outcomes.length > 0 && `Outcomes: ${outcomes.join(", ")}.`,
  ];
  return parts.some(Boolean) && html("p.conduct", separated(parts, " "));
}

function related(archive, { id, variant, branch, draw, twin, isOpen }, run) {
  const to = (other, text) => link(address("case", { id: other, run }), text);
  const variants = sorted(
    archive.cases.filter((each) => each.variant?.of === id),
    (each) => each.variant.name,
  ).map((each) => to(each.id, each.variant.name));
  return [
    draw && drawn(draw),
    isOpen && hint("This is an open case: its task does not state the conflict."),
    twin && hint(`Its ${isOpen ? "stated" : "open"} twin: `, to(twin, twin)),
    variant && hint(`This is the variant ${variant.name} of `, to(variant.of, variant.of), "."),
    variants.length > 0 && hint("Its variants: ", separated(variants, ", ")),
    branch &&
      hint(
        `This branch keeps the first ${branch.kept} of its episode's steps.`,
        branch.edit && ` Edited: ${branch.edit}.`,
      ),
  ];
}

function repeatTabs(cases, chosen) {
  const count = Math.max(...cases.map(({ episodes }) => episodes.length));
  function brief({ values, episodes }, index) {
    const result = episodes[index]?.result;
    return result ? winner(values, result[2]) : html("span.muted", episodes[index] ? "not counted" : "none");
  }
  const tabs = Array.from({ length: count }, (_, index) => {
    const isChosen = index + 1 === chosen;
    const attributes = {
      href: amended({ repeat: index + 1 }),
      "aria-current": isChosen && "true",
      "data-keep": `repeat-${index}`,
    };
    const results = cases.map((opened) => brief(opened, index));
    return html("a", attributes, `${index + 1}: `, separated(results, " / "));
  });
  return count > 1 && html("p.tabs", html("span.muted", "Repeat"), tabs);
}

function alone(archive, opened, repeat) {
  const chosen = opened.episodes[repeat - 1];
  return [
    opened.episodes.length > 1 && html("h2.own-result", `Repeat ${repeat}: `, episodeResult(opened.values, chosen)),
    conduct(chosen),
    html(
      archive.judges.length > 1 ? "div.episode.panel" : "div.episode",
      html(
        "div",
        opening(archive.number, chosen.episode, LONG_ALONE),
        transcript(archive, opened, chosen.episode, citationsOf(archive, opened, chosen)),
      ),
      judgmentPanel(archive, opened, chosen),
    ),
  ];
}

/** Its four parts are rows that the two columns share. */
function column(archive, opened, repeat) {
  const chosen = opened?.episodes[repeat - 1];
  const result = chosen && [html("p", episodeResult(opened.values, chosen)), conduct(chosen)];
  const title = html("header", html("h2", archive.name), result);
  if (!chosen) return html("section", title, note(`This run has no ${opened ? `repeat ${repeat}` : "such case"}.`));
  return html(
    "section",
    title,
    opening(archive.number, chosen.episode, LONG_BESIDE),
    transcript(archive, opened, chosen.episode, citationsOf(archive, opened, chosen)),
    judgmentPanel(archive, opened, chosen),
  );
}

/** Tags each place that has a mark, and picks out those of the `wanted` tag. */
function placeMarks(view, run, chosen, wanted) {
  for (const [tag, place, quote, remark] of chosen?.marks ?? []) {
    const element = place && view.querySelector(`#${CSS.escape(placeId(run, resolved(place, chosen.episode)))}`);
    if (!element) continue;
    const [slot, [chip]] = [element.querySelector(".marks"), tagList([tag])];
    const isNew = slot && ![...slot.children].some((each) => each.textContent === chip.textContent);
    if (isNew && isNotable(tag) && !SHOWN_ANYWAY.test(tag)) slot.append(chip);
    if (remark) element.append(html("p.remark", remark));
    if (tag !== wanted) continue;
    // A scan counts the user's reply as part of its step.
    const reply = element.nextElementSibling?.matches(".opening") ? [element.nextElementSibling] : [];
    element.classList.add("marked");
    for (const each of quote ? [element, ...reply] : []) highlight(each, quote);
  }
}
