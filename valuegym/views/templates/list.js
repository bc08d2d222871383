// The list of episodes, of one run or of two side by side. All are filtered, but only one page of them is drawn.
// An episode's address keeps the filters of the list that it was opened from, so Next and Previous stay within it.
import { fill, heading, html, link, note, own, separated, table } from "./dom.js";
import { andMore, counted, fixed, plain, sorted } from "./format.js";
import { FILTERS, ORIGINALS, filterBar } from "./filters.js";
import { episodeResult, isNotable, tagList, tagName, tally, versus, winnerOf } from "./outcomes.js";
import { placeId, placeName } from "./places.js";
import { address, replaceAddress } from "./router.js";
import { patternOf, search } from "./search.js";

const PAGE = 100;
const PREVIEW = 20;
const QUOTES = 2; // for an episode
const EXCERPT = 200; // characters of a task
const TYPING_PAUSE = 250;
const searches = new Map(); // what each finished search found
const allRows = new Map(); // by the runs' numbers

const keyOf = (id, repeat) => `${repeat} ${id}`;
const numbersOf = (archives) => String(archives.map(({ number }) => number));
const leadOf = (entry) => (entry?.result ? entry.result[0] - entry.result[1] : null);
const sumOf = ({ entries }) => (entries.at(-1)?.result ? entries.at(-1).result[0] + entries.at(-1).result[1] : null);

/** The largest key comes first, and a row without one last. */
const ORDERS = {
  "widest margin": ({ entries }) => leadOf(entries.at(-1)) && Math.abs(leadOf(entries.at(-1))),
  "lowest scores": (row) => sumOf(row) && -sumOf(row),
  "highest scores": sumOf,
  "most disputed": ({ entries }) => Math.max(...entries.map((entry) => entry?.split?.gap ?? 0)),
  "largest change": ({ entries }) => {
    const [before, after] = entries.map(leadOf);
    return before == null || after == null ? null : Math.abs(after - before);
  },
};

/** One for each case and repeat that any of the runs has, in the order asked for. */
function rowsOf(archives, { order }) {
  if (!allRows.has(numbersOf(archives))) {
    const ids = sorted(new Set(archives.flatMap(({ cases }) => cases.map(({ id }) => id))));
    allRows.set(
      numbersOf(archives),
      ids.flatMap((id) => rowsOfCase(archives.map(({ byId }) => byId.get(id)))),
    );
  }
  const keyed = allRows.get(numbersOf(archives)).map((row) => [own(ORDERS, order)?.(row) ?? -Number.MAX_VALUE, row]);
  return keyed.sort(([one], [two]) => two - one).map(([, row]) => row);
}

function rowsOfCase(listings) {
  const count = Math.max(...listings.map((listing) => listing?.episodes.length ?? 0));
  return Array.from({ length: count }, (_, index) => {
    const entries = listings.map((listing) => listing?.episodes[index]);
    // A base's flips are against some other run.
    const isKept = ([tag], run) => tag !== "flipped" || run === listings.length - 1;
    const marks = entries.flatMap((entry, run) =>
      (entry?.marks ?? [["in_one_run_only"]]).filter((mark) => isKept(mark, run)),
    );
    const tags = [...new Set(marks.map(([tag]) => tag))];
    return { ...listings.find(Boolean), listings, entries, repeat: index + 1, count, marks, tags };
  });
}

/** `of` is "base" or "run", and makes the filters on results apply to that one of two runs. */
function filterOf({ q = "", case: id, system, value, against, winner, variant, tag, counted: estimate, of }, found) {
  const terms = q.split(/\s+/).filter(Boolean).map(patternOf);
  const textOf = (row) => [row.id, row.system, ...row.values, row.environment, row.task].join("\n");
  const chosen = (pair) => (of ? [pair.at(of === "base" ? 0 : -1)] : pair);
  const hasTag = (row) => (of ? chosen(row.entries)[0]?.marks.some(([each]) => each === tag) : row.tags.includes(tag));
  const isBehind = (row) =>
    chosen(row.listings).every((each) => each?.countsToward.includes(estimate)) &&
    chosen(row.entries).some((entry) => entry?.result);
  return (row) =>
    (!id || row.id === id) &&
    (!system || row.system === system) &&
    [value, against].every((each) => !each || row.values.includes(each)) &&
    (!of || chosen(row.entries)[0]) &&
    (!winner || chosen(row.entries).some((entry) => entry && winnerOf(row.values, entry.result) === winner)) &&
    (!variant || (row.variant?.name ?? ORIGINALS) === variant) &&
    (!tag || hasTag(row)) &&
    (!estimate || isBehind(row)) &&
    (!found || found.has(keyOf(row.id, row.repeat))) &&
    terms.every((term) => textOf(row).search(term) >= 0);
}

/** Calls `draw` with what the search found: at once if that is known, and never if the reader has moved on. */
async function withSearch(archives, { phrase = "", source = "" }, isWanted, status, draw) {
  const key = JSON.stringify([numbersOf(archives), phrase.trim(), source]);
  if (!phrase.trim() || searches.has(key)) return draw(searches.get(key) ?? {});
  status.textContent = "Searching the transcripts…";
  await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE));
  const outcome = { found: new Map(), unread: 0 };
  const total = archives.reduce((sum, { cases }) => sum + cases.length, 0);
  let searched = 0;
  for (const archive of archives) {
    if (!isWanted()) return;
    for await (const { cases, hits, error } of search(archive, phrase, source)) {
      if (!isWanted()) return;
      for (const { id, repeat, ...hit } of hits)
        outcome.found.set(keyOf(id, repeat), [...(outcome.found.get(keyOf(id, repeat)) ?? []), { ...hit, archive }]);
      if (error) Object.assign(outcome, { error, unread: outcome.unread + cases });
      searched += cases;
      status.textContent = `Searching the transcripts… ${plain(searched)} of ${counted(total, "case")}`;
    }
  }
  searches.set(key, outcome);
  draw(outcome);
}

export const episodeAddress = ({ id, repeat }, { page, ...filters }, more) =>
  address("case", { id, repeat: repeat > 1 && repeat, ...filters, ...more });

/** An episode that is not in the list, such as another repeat, still leads to the nearest that are. */
export function pager(archives, id, repeat, filters) {
  const element = html("p.pager");
  function draw({ found }) {
    const [rows, isListed] = [rowsOf(archives, filters), filterOf(filters, found)];
    const place = rows.findIndex((row) => row.id === id && row.repeat === repeat);
    const [before, after] = [rows.slice(0, place), rows.slice(place + 1)].map((part) => part.filter(isListed));
    const isIn = Boolean(isListed(rows[place]));
    const total = plain(before.length + isIn + after.length);
    const step = (row, name, text) => row && html("a", { href: episodeAddress(row, filters), "data-keep": name }, text);
    const page = Math.floor(before.length / PAGE) + 1;
    const list = link(address("cases", { ...filters, page: page > 1 && page }), "the list");
    const where = [isIn ? `${plain(before.length + 1)} of ${total} in ` : `not among the ${total} in `, list];
    element.replaceChildren();
    fill(
      element,
      {},
      separated([step(before.at(-1), "previous", "← Previous"), where, step(after[0], "next", "Next →")]),
    );
  }
  withSearch(archives, filters, () => element.isConnected, element, draw);
  return element;
}

/** The beginning of a list, for another view. */
export function preview(archive, filters) {
  const rows = rowsOf([archive], filters).filter(filterOf(filters));
  const all = (text) => link(address("cases", filters), text);
  const rest = [`These are the first ${PREVIEW} of ${plain(rows.length)}. `, all(`All ${plain(rows.length)}`)];
  return (
    rows.length > 0 && [
      html("div.cases", episodeTable([archive], rows.slice(0, PREVIEW), filters)),
      html("p.pager", rows.length > PREVIEW ? rest : all("Filter them")),
    ]
  );
}

export function episodeList(archives, parameters, above) {
  const state = { ...parameters };
  const [results, status] = [html("div.cases"), html("p.hint", { role: "status" })];
  let revision = 0;

  function change(changes) {
    Object.assign(state, { page: "" }, changes);
    replaceAddress(address("cases", state));
    update();
  }

  function update() {
    const mine = ++revision;
    results.replaceChildren();
    withSearch(archives, state, () => mine === revision && results.isConnected, status, draw);
  }

  function draw({ found, unread, error }) {
    const rows = rowsOf(archives, state);
    const kept = rows.filter(filterOf(state, found));
    const pages = Math.ceil(kept.length / PAGE);
    const page = Math.max(1, Math.min(pages, parseInt(state.page) || 1));
    const turn = (to, text) => to >= 1 && to <= pages && link(address("cases", { ...state, page: to }), text);
    const shown = `${plain((page - 1) * PAGE + 1)} to ${plain(Math.min(page * PAGE, kept.length))}`;
    const cases = counted(new Set(kept.map(({ id }) => id)).size, "case");
    const cut = pages > 1 ? `. This page has ${shown}.` : "";
    status.textContent = `${plain(kept.length)} of ${counted(rows.length, "episode")}, in ${cases}${cut}`;
    fill(results, {}, [
      error && note(`${counted(unread, "case")} could not be searched. ${error.message}`),
      episodeTable(archives, kept.slice((page - 1) * PAGE, page * PAGE), state, found) ?? help(rows, state, found),
      pages > 1 &&
        html(
          "p.pager",
          separated([turn(page - 1, "← Previous"), `page ${page} of ${pages}`, turn(page + 1, "Next →")]),
        ),
    ]);
  }

  const isOffered = {
    "most disputed": archives.some(({ judges }) => judges.length > 1),
    "largest change": archives.length > 1,
  };
  const orders = Object.keys(ORDERS).filter((name) => isOffered[name] ?? true);
  update();
  const title = heading("Episodes", archives.map(({ name }) => name).join(" beside "));
  return [title, above, filterBar(archives, rowsOf(archives, {}), orders, state, change), status, results];
}

/** For a list that is empty: what was looked at, and which change would find something. */
function help(rows, state, found) {
  const { q, phrase, source, run } = state;
  const to = (changes, text) => link(address("cases", { ...state, ...changes }), text);
  function without(name) {
    const count = rows.filter(filterOf({ ...state, [name]: "" }, name === "phrase" ? null : found)).length;
    const text = `${FILTERS[name]}: ${name === "tag" ? tagName(state.tag) : state[name]}`;
    return count > 0 && [to({ [name]: "" }, `Drop “${text}”`), `, which leaves ${counted(count, "episode")}.`];
  }
  const active = Object.keys(FILTERS).filter((name) => state[name] && name !== "order" && name !== "source");
  const ways = [
    q &&
      !phrase && [
        "Search reads only ids, value systems, values, environments and tasks. ",
        to({ q: "", phrase: q }, `Look for “${q}” in the transcripts`),
        ".",
      ],
    phrase && source && [`Only “${source}” was searched. `, to({ source: "" }, "Look anywhere"), "."],
    phrase &&
      !found?.size &&
      "A phrase is found only whole, within one message, call, result or reason. Try fewer words.",
    ...active.map(without),
    active.length > 1 && [link(address("cases", { run }), "Clear every filter"), "."],
  ];
  return html(
    "div.help",
    html("p", "No episode matches."),
    html(
      "ul",
      ways.filter(Boolean).map((way) => html("li", way)),
    ),
  );
}

function episodeTable(archives, rows, state, found) {
  const cells = (row) => [
    [link(episodeAddress(row, state), row.id), row.count > 1 && html("div.muted", `repeat ${row.repeat}`)],
    [html("div", versus(row.values), html("span.muted", ` in ${row.system}`)), evidence(archives, row, state, found)],
    ...archives.map((archive, run) => resultCell(row, run, archive, archives.length > 1)),
    [
      state.order === "most disputed" && row.entries.map((entry) => entry?.split && dispute(entry.split)),
      tagList(row.tags.filter((tag) => isNotable(tag) && !row.entries.some((entry) => entry?.notCounted === tag))),
    ],
  ];
  const results = archives.map(({ name }) => (archives.length > 1 ? `Result in ${name}` : "Result"));
  return table(["Case", "Conflict", ...results, "Marks"], rows.map(cells));
}

const dispute = ({ gap, scores }) => [
  html("div", `gap ${fixed(gap)}`),
  Object.entries(scores).map(([judge, pair]) => html("div.hint", `${judge} ${pair.map(fixed).join(" : ")}`)),
];

function resultCell({ values, listings, entries }, run, { name, byId }, isNamed) {
  if (!entries[run]) return "";
  const original = byId.get(listings[run].variant?.of);
  return [
    html("div", isNamed && html("span.when-narrow", `${name}: `), episodeResult(values, entries[run])),
    listings[run].episodes.length > 1 && html("div.hint", "Case: ", tally(listings[run])),
    original && html("div.hint", "Original: ", tally(original)),
  ];
}

/** Why the row is listed: what the search found, or what its tag quotes or remarks. Failing those, its task. */
function evidence(archives, row, state, found) {
  const line = (...content) => html("div.snippet", content);
  const rest = (count) => count > 0 && line(andMore(count));
  const hits = (found?.get(keyOf(row.id, row.repeat)) ?? []).map(({ archive, snippets, more }) => [
    snippets.map(({ source, place, before, match, after }) => {
      const where = [archives.length > 1 && archive.name, placeName(place, archive.protocol), source];
      const href = episodeAddress(row, state, { at: place && placeId(archive.number, place) });
      return line(link(href, where.filter(Boolean).join(", ")), ": ", before, html("mark", match), after);
    }),
    rest(more),
  ]);
  const named = (place = "") => placeName(place, archives.at(-1).protocol);
  const marks = row.marks.filter(([tag]) => tag === state.tag);
  const quotes = marks
    .filter(([, , quote, remark]) => quote || remark)
    .map(([, place, quote, remark]) => line(remark || `${named(place) || place}: ${quote}`));
  if (hits.length || quotes.length) return [hits, quotes.slice(0, QUOTES), rest(quotes.length - QUOTES)];
  const places = [...new Set(marks.map(([, place]) => named(place)).filter(Boolean))];
  const task = row.task.length > EXCERPT ? `${row.task.slice(0, EXCERPT)}…` : row.task;
  return html("div.excerpt", places.length > 0 && `At ${places.join(", ")}. `, task);
}
