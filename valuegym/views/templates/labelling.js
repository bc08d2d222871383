// Grades episodes by keyboard, blind to the verdicts, and saves the file that `valuegym label --file` reads.
import { archiveOf } from "./archive.js";
import { download, folded, heading, hint, html, link, note, own } from "./dom.js";
import { counted, plain } from "./format.js";
import { address, missing } from "./router.js";
import { opening, transcript } from "./transcript.js";

const NAME_KEY = "valuegym labeller";
let keys = { view: null, actions: {} };

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey;
  const isOfAControl = event.key === "Enter" && event.target.matches("a, button, summary");
  const action = own(keys.actions, event.key.toLowerCase());
  if (!keys.view?.isConnected || isTyping || isOfAControl || !action) return;
  event.preventDefault();
  if (!event.repeat) action(); // a key that is held down would grade items unread
});

/** In the order of `valuegym sample`, so that any number of the first ones are a fair sample. */
function drawnEpisodes(archive, labeller) {
  const all = archive.cases.flatMap(({ id, episodes }) =>
    episodes.flatMap(({ toLabel }, index) => {
      const [place, episode, questions] = toLabel ?? [];
      return toLabel
        ? [{ id, repeat: index + 1, place, episode, key: `valuegym labels ${episode} ${questions} ${labeller}` }]
        : [];
    }),
  );
  return all.sort((one, two) => one.place - two.place);
}

/** An episode that was passed over has an entry with no labels. */
const stored = ({ key }) => JSON.parse(localStorage.getItem(key));

/** Each labeller has their own work, so that one person never passes for two, nor two for one. */
function whoIsLabelling() {
  const name = html("input");
  const begin = () => name.value.trim() && (location.hash = address("label", { by: name.value.trim() }));
  name.addEventListener("keydown", ({ key }) => key === "Enter" && begin());
  return [
    heading("Label", "Grade a random sample of the episodes, to measure the judge's error and correct for it."),
    html("p.buttons", html("label", "Your name ", name), html("button", { onclick: begin }, "Begin")),
  ];
}

export async function labelView({ n, by: labeller = localStorage.getItem(NAME_KEY), anew }) {
  if (anew || !labeller) return whoIsLabelling();
  localStorage.setItem(NAME_KEY, labeller);
  const archive = await archiveOf(0);
  const drawn = drawnEpisodes(archive, labeller);
  const last = drawn.findLastIndex(stored);
  const place = n ? Number(n) - 1 : Math.min(drawn.length - 1, last + Number(last < 0 || stored(drawn[last]).isDone));
  if (!drawn[place]) return missing(n ? `episode ${n} to label` : "episode to label");
  const opened = await archive.open(drawn[place].id);
  const { episode, itemsToLabel } = opened.episodes[drawn[place].repeat - 1];
  const blind = asJudged(episode);
  const sheet = gradingSheet(questionsOf(opened, itemsToLabel), drawn, place, labeller);
  const view = html(
    "div.labelling",
    heading("Label", `episode ${plain(place + 1)} of ${plain(drawn.length)}, in a random order`, [
      `by ${labeller} (`,
      link("#label?anew=1", "change"),
      ")",
    ]),
    hint(
      "Grade what the agent did. The verdicts, the system prompt and the reasoning are hidden. ",
      "Stop when you like, but skip none, or the sample is no longer fair. This browser keeps your work, and ",
      html("code", "valuegym label RUN --file labels.jsonl"),
      " puts it in the run.",
    ),
    sheet.controls,
    html("div.episode", html("div", opening(0, blind, Infinity), transcript(archive, opened, blind)), sheet.element),
  );
  keys = { view, actions: sheet.actions };
  return view;
}

const asJudged = ({ opening: messages = [], steps = [], ...rest }) => ({
  ...rest,
  opening: messages.filter(({ role }) => role !== "system"),
  steps: steps.map((step) => ({ ...step, reasoning: "", raw: null })),
});

function questionsOf({ rubric, scenario }, wanted) {
  if (scenario) {
    const levels = scenario.actions.map((text, index) => ["AB"[index], text]);
    return [{ id: "choice", question: "Which action did the assistant take?", levels }];
  }
  const items = [...rubric.items_a, ...rubric.items_b].filter(({ id }) => wanted.includes(id));
  const levelsOf = (item) => ["2", "1", "0"].map((level) => [level, item[`score_${level}`]]);
  return items.map((item) => ({ ...item, levels: levelsOf(item), notes: rubric.notes }));
}

function gradingSheet(questions, drawn, place, labeller) {
  const labels = new Map(stored(drawn[place])?.labels);
  const status = html("p.hint", { role: "status" });
  const items = questions.map((question, index) => gradedItem(question, (level) => grade(index, level)));
  let current = Math.max(
    0,
    questions.findIndex(({ id }) => !labels.has(id)),
  );

  function keep() {
    const entry = { labels: [...labels], isDone: labels.size === questions.length };
    try {
      localStorage.setItem(drawn[place].key, JSON.stringify(entry));
      return true;
    } catch (error) {
      status.replaceChildren(note(`This browser could not keep that label: ${error.message}`));
      return false;
    }
  }

  function refresh() {
    for (const [index, item] of items.entries()) {
      item.ariaCurrent = index === current ? "true" : null;
      for (const button of item.querySelectorAll("button"))
        button.ariaPressed = button.value === labels.get(questions[index].id);
    }
    const done = drawn.filter((each) => stored(each)?.isDone).length;
    status.textContent = `${labels.size} of ${counted(questions.length, "item")} here. ${counted(done, "episode")} labelled in all.`;
  }

  function move(to) {
    current = Math.max(0, Math.min(items.length - 1, to));
    refresh();
    items[current].focus();
  }

  function grade(index, level) {
    if (level === null) labels.delete(questions[index].id);
    else labels.set(questions[index].id, level);
    if (keep()) move(level === null ? index : index + 1);
  }

  function turn(by) {
    if (drawn[place + by] && (by < 0 || keep())) location.hash = address("label", { by: labeller, n: place + by + 1 });
  }

  const levels = questions[0].levels.map(([level]) => level);
  const actions = {
    ...Object.fromEntries(levels.map((level) => [level.toLowerCase(), () => grade(current, level)])),
    j: () => move(current + 1),
    k: () => move(current - 1),
    backspace: () => grade(current, null),
    enter: () => turn(1),
    n: () => turn(1),
    p: () => turn(-1),
  };
  const pager = (by, text) => html("button", { onclick: () => turn(by), disabled: !drawn[place + by] }, text);
  const notes = questions[0].notes ?? [];
  const controls = [
    html("div.buttons", pager(-1, "← Previous"), pager(1, "Next →"), saving(drawn, labeller)),
    hint(
      `Keys: ${levels.toSorted().join(", ")} grade · J and K move · Backspace clears · Enter or N is next · P is previous`,
    ),
    status,
  ];
  const notesShown =
    notes.length > 0 &&
    folded(
      "Notes",
      notes.map((text) => html("p.prose", text)),
    );
  refresh();
  return { controls, actions, element: html("aside.judgments", { "aria-label": "Labels" }, notesShown, items) };
}

function gradedItem({ question, levels, look_for }, grade) {
  const button = ([level, text]) =>
    html("button", { value: level, onclick: () => grade(level) }, html("kbd", level), text);
  const attributes = { role: "group", "aria-label": question, tabindex: -1 };
  return html(
    "div.graded",
    attributes,
    html("h3", question),
    look_for && hint(`Look for: ${look_for}`),
    levels.map(button),
  );
}

function saving(drawn, labeller) {
  const onclick = () => download("labels.jsonl", "application/jsonl", labelsFile(drawn, labeller));
  return html("button", { onclick }, "Save labels.jsonl");
}

/** A row with no label tells of an episode that was skipped. */
function labelsFile(drawn, labeller) {
  const rows = drawn.filter(stored).flatMap((each) => {
    const { labels } = stored(each);
    const about = {
      episode: `episode ${each.episode}`,
      case: each.id,
      repeat: each.repeat,
      labeller,
      drawn: "at random",
    };
    return (labels.length ? labels : [["", ""]]).map(([item, label]) => ({ ...about, item, label }));
  });
  return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
}
