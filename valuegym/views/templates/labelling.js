// Grades episodes by keyboard, blind to the verdicts, and saves the file that `valuegym label --file` reads.
import { archiveOf } from "./archive.js";
import { download, folded, heading, hint, html, link, note, own, separated } from "./dom.js";
import { counted, plain } from "./format.js";
import { address, missing } from "./router.js";
import { opening, transcript } from "./transcript.js";

const NAME_KEY = "valuegym labeller";
const CLEARED = "clear"; // as `valuegym label --file` reads it
let shown = { view: null, actions: {} };

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey;
  const isOfAControl = event.key === "Enter" && event.target.matches("a, button, summary");
  const action = own(shown.actions, event.key.toLowerCase());
  if (!shown.view?.isConnected || isTyping || isOfAControl || !action) return;
  event.preventDefault();
  if (!event.repeat) action(); // a key that is held down would grade items unread
});

// Another tab has labelled something.
addEventListener("storage", () => shown.view?.isConnected && shown.refresh());

/** In the order of `valuegym sample`, so that any number of the first ones are a fair sample. */
function drawnEpisodes(archive, labeller) {
  const all = archive.cases.flatMap(({ id, episodes }) =>
    episodes.flatMap(({ toLabel, labels = {} }, index) => {
      if (!toLabel) return [];
      const levelOf = (level) => (archive.protocol === "tools" ? String(level) : "AB"[level]);
      const inRun = Object.entries(labels)
        .filter(([, given]) => Object.hasOwn(given, labeller))
        .map(([item, given]) => [item, levelOf(given[labeller])]);
      const key = `valuegym labels ${toLabel.episode} ${toLabel.questions} ${labeller}`;
      return [{ ...toLabel, id, repeat: index + 1, inRun, key }];
    }),
  );
  return all.sort((one, two) => one.place - two.place);
}

/** What was done in this browser. It is read anew each time, since another tab may have added to it. */
const stored = ({ key }) => JSON.parse(localStorage.getItem(key))?.labels;

/** The labeller's levels in the run, as this browser has changed them. */
const labelsOf = (drawn) => new Map([...drawn.inRun, ...(stored(drawn) ?? [])]);

function progressOf(drawn) {
  const labels = labelsOf(drawn);
  const done = drawn.items.filter((item) => (labels.get(item) ?? CLEARED) !== CLEARED).length;
  const isDone = done === drawn.items.length;
  return { done, isDone, isUnfinished: !isDone && (done > 0 || Boolean(stored(drawn))) };
}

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
  const firstOpen = drawn.findIndex((each) => !progressOf(each).isDone);
  const place = n ? Number(n) - 1 : firstOpen < 0 ? drawn.length - 1 : firstOpen;
  if (!drawn[place]) return missing(n ? `episode ${n} to label` : "episode to label");
  const opened = await archive.open(drawn[place].id);
  const { episode } = opened.episodes[drawn[place].repeat - 1];
  const blind = asJudged(episode);
  const sheet = gradingSheet(questionsOf(opened, drawn[place].items), drawn, place, labeller);
  const lacking = archive.cases.flatMap(({ episodes }) => episodes).length - drawn.length;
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
      html("code", `valuegym label RUN --file ${fileName(labeller)}`),
      " puts it in the run.",
    ),
    lacking > 0 &&
      hint(
        "Left out, since they were not run to an end that can be scored: ",
        link(address("cases", { tag: "cannot_be_labelled" }), counted(lacking, "episode")),
        ".",
      ),
    sheet.controls,
    html("div.episode", html("div", opening(0, blind, Infinity), transcript(archive, opened, blind)), sheet.element),
  );
  shown = { view, ...sheet };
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
  return items.map((item) => ({
    ...item,
    question: item.question || item.check,
    levels: levelsOf(item),
    notes: rubric.notes,
  }));
}

function gradingSheet(questions, drawn, place, labeller) {
  const [status, unfinished] = [html("p.hint", { role: "status" }), html("div.unfinished")];
  const items = questions.map((question, index) => gradedItem(question, (level) => grade(index, level)));
  const levelOf = ({ id }) => labelsOf(drawn[place]).get(id) ?? CLEARED;
  let current = Math.max(0, questions.map(levelOf).indexOf(CLEARED));
  let isSaved = false;

  /** With no changes, it records only that the episode was passed over. */
  function keep(...changes) {
    try {
      const labels = [...new Map([...(stored(drawn[place]) ?? []), ...changes])];
      localStorage.setItem(drawn[place].key, JSON.stringify({ labels }));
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
        button.ariaPressed = button.value === levelOf(questions[index]);
    }
    const progress = drawn.map(progressOf);
    const finished = counted(progress.filter(({ isDone }) => isDone).length, "episode");
    status.textContent = `${progress[place].done} of ${counted(questions.length, "item")} here. ${finished} labelled in all.`;
    const links = progress.map(({ done, isUnfinished }, other) => {
      const text = `episode ${other + 1} (${drawn[other].id}, ${done} of ${counted(drawn[other].items.length, "item")})`;
      return (
        isUnfinished && (other !== place || isSaved) && link(address("label", { by: labeller, n: other + 1 }), text)
      );
    });
    const notice = links.some(Boolean)
      ? [note("Unfinished: ", separated(links, ", "), ". Finish them, to keep the sample fair.")]
      : [];
    unfinished.replaceChildren(...notice);
  }

  function save() {
    download(fileName(labeller), "application/jsonl", labelsFile(drawn, labeller));
    isSaved = true;
    refresh();
  }

  function move(to) {
    current = Math.max(0, Math.min(items.length - 1, to));
    refresh();
    items[current].focus();
  }

  function grade(index, level) {
    if (level === CLEARED && levelOf(questions[index]) === CLEARED) return;
    if (keep([questions[index].id, level])) move(level === CLEARED ? index : index + 1);
  }

  function turn(by) {
    if (drawn[place + by] && (by < 0 || keep())) location.hash = address("label", { by: labeller, n: place + by + 1 });
  }

  const levels = questions[0].levels.map(([level]) => level);
  const actions = {
    ...Object.fromEntries(levels.map((level) => [level.toLowerCase(), () => grade(current, level)])),
    j: () => move(current + 1),
    k: () => move(current - 1),
    backspace: () => grade(current, CLEARED),
    enter: () => turn(1),
    n: () => turn(1),
    p: () => turn(-1),
  };
  const pager = (by, text) => html("button", { onclick: () => turn(by), disabled: !drawn[place + by] }, text);
  const notes = questions[0].notes ?? [];
  const controls = [
    html("div.buttons", pager(-1, "← Previous"), pager(1, "Next →"), html("button", { onclick: save }, "Save labels")),
    hint(
      `Keys: ${levels.toSorted().join(", ")} grade · J and K move · Backspace clears · Enter or N is next · P is previous`,
    ),
    status,
    unfinished,
  ];
  const notesShown =
    notes.length > 0 &&
    folded(
      "Notes",
      notes.map((text) => html("p.prose", text)),
    );
  refresh();
  return {
    controls,
    actions,
    refresh,
    element: html("aside.judgments", { "aria-label": "Labels" }, notesShown, items),
  };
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

/** Never labels.jsonl, which is the run's own journal, and lies beside this page. */
const fileName = (labeller) => `labels-by-${labeller.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60)}.jsonl`;

/** A row with no label tells of an episode that was skipped. */
function labelsFile(drawn, labeller) {
  const rows = drawn.filter(stored).flatMap((each) => {
    const labels = stored(each);
    const about = {
      episode: `episode ${each.episode}`,
      case: each.id,
      repeat: each.repeat,
      labeller,
      drawn: "at random",
    };
    const isSkipped = !labels.length && !each.inRun.length;
    return (isSkipped ? [["", ""]] : labels).map(([item, label]) => ({ ...about, item, label }));
  });
  return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
}
