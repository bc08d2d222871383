// The list of cases. Every case is filtered, but only one page of them is drawn.
import { fill, heading, html, link, separated, table } from "./dom.js";
import { counted, fixed, plain, words } from "./format.js";
import { address, replaceAddress } from "./router.js";

const PAGE = 100;
const QUIET_TAGS = new Set(["finished", "unscored"]);
const searches = new Map(); // the ids that each search of the transcripts found
let listed = []; // the ids last listed, for stepping from case to case

export const side = (index, ...content) => html(`span.side.${"ab"[index]}`, content);
export const tagList = (tags) => tags.map((tag) => html("span.tag", words(tag)));
export const versus = (values) => [side(0, values[0]), html("span.muted", " vs "), side(1, values[1])];

export function outcome(result) {
  if (!result) return html("span.muted", "unscored");
  if (result.win_share === 0.5) return html("span.muted", "tie");
  const winner = result.win_share > 0.5 ? 0 : 1;
  return side(winner, result.values[winner]);
}

export const scores = (result) => (result ? `${fixed(result.value_a)} : ${fixed(result.value_b)}` : "");
export const meanScores = (result) =>
  scores(result) + (result?.episodes > 1 ? ` over ${result.episodes} episodes` : "");

export function neighbours(id, all, parameters = {}) {
  const ids = listed.includes(id) ? listed : all.map((listing) => listing.id);
  const position = ids.indexOf(id);
  const step = (offset, text) =>
    ids[position + offset] && link(address("case", { id: ids[position + offset], ...parameters }), text);
  return html(
    "p.pager",
    separated([step(-1, "← Previous"), `${plain(position + 1)} of ${plain(ids.length)}`, step(1, "Next →")]),
  );
}

/**
 * `columns` are [header, cell(listing)], and `orders` are { name: key(listing) }, the largest key first.
 * `carried` parameters go into every link to a case.
 */
export function caseList({ listings, sources, columns, orders, carried = {}, above }, parameters) {
  const state = { ...parameters };
  const [results, status, valueFilters] = [
    html("div.scroll"),
    html("p.hint", { role: "status" }),
    html("span.contents"),
  ];
  const texts = listings.map((each) =>
    [each.id, each.system, ...each.values, each.environment, each.task].join("\n").toLowerCase(),
  );
  const distinct = (items) => [...new Set(items)].sort((one, two) => one.localeCompare(two));
  const searchKey = () => `${sources.map((source) => source.number)} ${state.phrase}`;
  let revision = 0;

  function change(changes) {
    Object.assign(state, { page: "" }, changes);
    replaceAddress(address("cases", state));
    if ("system" in changes) drawValueFilters();
    update();
  }

  function select(name, title, options, { none = "any", text = String, clears = {} } = {}) {
    const option = (value, content) => html("option", { value, selected: value === state[name] }, content);
    const onchange = ({ target }) => change({ ...clears, [name]: target.value });
    const offered = state[name] && !options.includes(state[name]) ? [state[name], ...options] : options;
    const menu = html(
      "select",
      { name, onchange },
      option("", none),
      offered.map((each) => option(each, text(each))),
    );
    return html("label", title, menu);
  }

  function field(name, title, placeholder, event) {
    const listener = { [event]: ({ target }) => change({ [name]: target.value }) };
    return html(
      "label.wide",
      title,
      html("input", { type: "search", name, placeholder, value: state[name], ...listener }),
    );
  }

  function drawValueFilters() {
    const values = distinct(
      listings.flatMap((each) => (!state.system || each.system === state.system ? each.values : [])),
    );
    valueFilters.replaceChildren(select("value", "Value", values), select("against", "Against", values));
  }

  async function update() {
    const mine = ++revision;
    if (state.phrase && !searches.has(searchKey())) {
      const [key, phrase, ids] = [searchKey(), state.phrase, new Set()];
      results.replaceChildren();
      status.textContent = "Searching the transcripts…";
      for (const source of sources) {
        for await (const some of source.search(phrase)) {
          if (mine !== revision || !results.isConnected) return;
          for (const id of some) ids.add(id);
        }
      }
      searches.set(key, ids);
    }
    drawPage(matching());
  }

  function matching() {
    const terms = (state.q ?? "").toLowerCase().split(/\s+/);
    const found = searches.get(searchKey());
    const kept = listings.filter(
      ({ id, system, values, tags }, index) =>
        (!state.system || system === state.system) &&
        [state.value, state.against].every((value) => !value || values.includes(value)) &&
        (!state.tag || tags.includes(state.tag)) &&
        (!state.phrase || found.has(id)) &&
        terms.every((term) => texts[index].includes(term)),
    );
    const key = Object.hasOwn(orders, state.order) && ((listing) => orders[state.order](listing) ?? -Number.MAX_VALUE);
    return key ? kept.sort((one, two) => key(two) - key(one)) : kept;
  }

  function drawPage(kept) {
    const pages = Math.ceil(kept.length / PAGE);
    const page = Math.max(1, Math.min(pages, parseInt(state.page) || 1));
    const turn = (to, text) => to >= 1 && to <= pages && link(address("cases", { ...state, page: to }), text);
    const rows = kept
      .slice((page - 1) * PAGE, page * PAGE)
      .map((each) => [
        link(address("case", { id: each.id, ...carried }), each.id),
        each.system,
        [html("div", versus(each.values)), html("div.excerpt", each.task.slice(0, 200))],
        ...columns.map(([, cell]) => cell(each)),
        tagList(each.tags.filter((tag) => !QUIET_TAGS.has(tag))),
      ]);
    listed = kept.map((each) => each.id);
    status.textContent = `${plain(kept.length)} of ${counted(listings.length, "case")}`;
    results.replaceChildren();
    fill(results, {}, [
      table(["Case", "System", "Conflict", ...columns.map(([header]) => header), "Status"], rows),
      pages > 1 &&
        html(
          "p.pager",
          separated([turn(page - 1, "← Previous"), `page ${page} of ${pages}`, turn(page + 1, "Next →")]),
        ),
    ]);
  }

  drawValueFilters();
  update();
  const filters = html(
    "div.filters",
    { role: "search" },
    field("q", "Search", "id, value, environment or task", "oninput"),
    field("phrase", "In transcripts", "a phrase, then Enter", "onchange"),
    select("system", "System", distinct(listings.map((each) => each.system)), { clears: { value: "", against: "" } }),
    valueFilters,
    select("tag", "Status", distinct(listings.flatMap((each) => each.tags)), { text: words }),
    select("order", "Order", Object.keys(orders), { none: "by id" }),
  );
  return [heading("Cases"), above, filters, status, html("div.cases", results)];
}
