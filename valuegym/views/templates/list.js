// The list of episodes, of one run or of two side by side. All are filtered, but only one page of them is drawn.
import { fill, heading, html, link, note, own, separated, table } from "./dom.js";
import { counted, plain } from "./format.js";
import { ORIGINALS, filterBar } from "./filters.js";
import { episodeResult, isNotable, tagList, tally, versus, winnerOf } from "./outcomes.js";
import { placeId, placeName } from "./places.js";
import { address, replaceAddress } from "./router.js";
import { search } from "./search.js";

const PAGE = 100;
const TYPING_PAUSE = 250;
const searches = new Map(); // what each finished search found
let lastListed = { rows: [], state: {} }; // for stepping from episode to episode

const keyOf = (id, repeat) => `${repeat} ${id}`;
const leadOf = (entry) => (entry?.result ? entry.result[0] - entry.result[1] : null);
const sumOf = ({ entries }) => (entries.at(-1)?.result ? entries.at(-1).result[0] + entries.at(-1).result[1] : null);

/** The largest key comes first, and a row without one last. */
const ORDERS = {
  "widest margin": ({ entries }) => leadOf(entries.at(-1)) && Math.abs(leadOf(entries.at(-1))),
  "lowest scores": (row) => sumOf(row) && -sumOf(row),
  "highest scores": sumOf,
  "most disputed": ({ entries }) => Math.max(...entries.map((entry) => entry?.gap ?? 0)),
  "largest change": ({ entries }) => {
    const [before, after] = entries.map(leadOf);
    return before == null || after == null ? null : Math.abs(after - before);
  },
};

/** One for each case and repeat that any of the runs has. */
export function rowsOf(archives) {
  const ids = new Set(archives.flatMap(({ cases }) => cases.map(({ id }) => id)));
  return [...ids].flatMap((id) => {
    const listings = archives.map((archive) => archive.byId.get(id));
    const count = Math.max(...listings.map((listing) => listing?.episodes.length ?? 0));
    return Array.from({ length: count }, (_, index) => {
      const entries = listings.map((listing) => listing?.episodes[index]);
      // A base's flips are against some other run.
      const isKept = ([tag], run) => tag !== "flipped" || run === archives.length - 1;
      const marks = entries.flatMap((entry, run) =>
        (entry?.marks ?? [["in_one_run_only"]]).filter((mark) => isKept(mark, run)),
      );
      const tags = [...new Set(marks.map(([tag]) => tag))];
      return { ...listings.find(Boolean), listings, entries, repeat: index + 1, count, marks, tags };
    });
  });
}

function episodeAddress({ id, repeat }, { run, tag, phrase, source }, more) {
  return address("case", { id, repeat: repeat > 1 && repeat, run, tag, phrase, source: phrase && source, ...more });
}

export function neighbours(archives, id, repeat, run) {
  const placeIn = (rows) => rows.findIndex((row) => row.id === id && row.repeat === repeat);
  const isListed = (lastListed.state.run ?? "") === (run ?? "") && placeIn(lastListed.rows) >= 0;
  const { rows, state } = isListed ? lastListed : { rows: rowsOf(archives), state: { run } };
  const place = placeIn(rows);
  const step = (offset, text) =>
    rows[place + offset] && html("a", { href: episodeAddress(rows[place + offset], state), "data-keep": offset }, text);
  return html(
    "p.pager",
    separated([step(-1, "← Previous"), `${plain(place + 1)} of ${plain(rows.length)}`, step(1, "Next →")]),
  );
}

export function episodeList(archives, parameters, above) {
  const [state, rows] = [{ ...parameters }, rowsOf(archives)];
  const [results, status] = [html("div.cases"), html("p.hint", { role: "status" })];
  const phrase = () => state.phrase?.trim();
  const searchKey = () => JSON.stringify([archives.map(({ number }) => number), phrase(), state.source ?? ""]);
  let revision = 0;

  function change(changes) {
    Object.assign(state, { page: "" }, changes);
    replaceAddress(address("cases", state));
    update();
  }

  async function update() {
    const [mine, key] = [++revision, searchKey()];
    if (phrase() && !searches.has(key)) {
      const isWanted = () => mine === revision && results.isConnected;
      results.replaceChildren();
      status.textContent = "Searching the transcripts…";
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE));
      const outcome = isWanted() && (await searchAll(archives, state, isWanted, status));
      if (!outcome) return;
      searches.set(key, outcome);
    }
    draw(phrase() ? searches.get(key) : {});
  }

  function draw({ found, unread, error }) {
    const kept = ordered(rows.filter(filterOf(state, found)), own(ORDERS, state.order));
    const pages = Math.ceil(kept.length / PAGE);
    const page = Math.max(1, Math.min(pages, parseInt(state.page) || 1));
    const turn = (to, text) => to >= 1 && to <= pages && link(address("cases", { ...state, page: to }), text);
    lastListed = { rows: kept, state: { ...state } };
    const cases = counted(new Set(kept.map(({ id }) => id)).size, "case");
    status.textContent = `${plain(kept.length)} of ${counted(rows.length, "episode")}, in ${cases}`;
    results.replaceChildren();
    fill(results, {}, [
      error && note(`${counted(unread, "case")} could not be searched. ${error.message}`),
      episodeTable(archives, kept.slice((page - 1) * PAGE, page * PAGE), state, found),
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
  return [title, above, filterBar(rows, orders, state, change), status, results];
}

/** Null, if the reader has moved on meanwhile. */
async function searchAll(archives, { phrase, source }, isWanted, status) {
  const outcome = { found: new Map(), unread: 0 };
  const total = archives.reduce((sum, { cases }) => sum + cases.length, 0);
  let searched = 0;
  for (const archive of archives) {
    for await (const { cases, hits, error } of search(archive, phrase, source)) {
      if (!isWanted()) return null;
      for (const { id, repeat, snippets } of hits) {
        const earlier = outcome.found.get(keyOf(id, repeat)) ?? [];
        outcome.found.set(keyOf(id, repeat), [...earlier, ...snippets.map((each) => ({ ...each, archive }))]);
      }
      if (error) Object.assign(outcome, { error, unread: outcome.unread + cases });
      searched += cases;
      status.textContent = `Searching the transcripts… ${plain(searched)} of ${counted(total, "case")}`;
    }
  }
  return outcome;
}

function filterOf({ q = "", id, system, value, against, winner, variant, tag }, found) {
  const terms = q.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = (row) => [row.id, row.system, ...row.values, row.environment, row.task].join("\n").toLowerCase();
  return (row) =>
    (!id || row.id === id) &&
    (!system || row.system === system) &&
    [value, against].every((each) => !each || row.values.includes(each)) &&
    (!winner || row.entries.some((entry) => entry && winnerOf(row.values, entry.result) === winner)) &&
    (!variant || (row.variant?.name ?? ORIGINALS) === variant) &&
    (!tag || row.tags.includes(tag)) &&
    (!found || found.has(keyOf(row.id, row.repeat))) &&
    terms.every((term) => textOf(row).includes(term));
}

function ordered(rows, key) {
  const keyed = rows.map((row) => [key?.(row) ?? -Number.MAX_VALUE, row]);
  return keyed.sort(([one], [two]) => two - one).map(([, row]) => row);
}

export function episodeTable(archives, rows, state, found) {
  const hasGaps = state.order === "most disputed";
  const cells = (row) => [
    [link(episodeAddress(row, state), row.id), row.count > 1 && html("div.muted", `repeat ${row.repeat}`)],
    [html("div", versus(row.values), html("span.muted", ` in ${row.system}`)), evidence(archives, row, state, found)],
    ...archives.map((archive, run) => resultCell(row, run, archives.length > 1 && archive.name)),
    [
      hasGaps && html("div", `gap ${plain(ORDERS["most disputed"](row))}`),
      tagList(row.tags.filter((tag) => isNotable(tag) && !row.entries.some((entry) => entry?.notCounted === tag))),
    ],
  ];
  const results = archives.map(({ name }) => (archives.length > 1 ? `Result in ${name}` : "Result"));
  return table(["Case", "Conflict", ...results, "Marks"], rows.map(cells));
}

function resultCell({ values, listings, entries }, run, name) {
  if (!entries[run]) return "";
  return [
    html("div", name && html("span.when-narrow", `${name}: `), episodeResult(values, entries[run])),
    listings[run].episodes.length > 1 && html("div.hint", "Case: ", tally(listings[run])),
  ];
}

/** Why the row is listed: what the search found, or what its tag quotes. Failing those, its task. */
function evidence(archives, row, state, found) {
  const line = (where, ...text) => html("div.snippet", where, text);
  const snippets = (found?.get(keyOf(row.id, row.repeat)) ?? []).map(
    ({ archive, source, place, before, match, after }) => {
      const where = [archives.length > 1 && archive.name, placeName(place), source].filter(Boolean).join(", ");
      const href = episodeAddress(row, state, { at: place && placeId(archive.number, place) });
      return line(link(href, where), ": ", before, html("mark", match), after);
    },
  );
  const marks = row.marks.filter(([tag]) => tag === state.tag);
  const quotes = marks
    .filter(([, , quote]) => quote)
    .map(([, place, quote]) => line(`${placeName(place) || place}: `, quote));
  if (snippets.length || quotes.length) return [snippets, quotes.slice(0, 2)];
  const places = [...new Set(marks.map(([, place]) => placeName(place ?? "")).filter(Boolean))];
  return html("div.excerpt", places.length > 0 && `At ${places.join(", ")}. `, row.task.slice(0, 200));
}
