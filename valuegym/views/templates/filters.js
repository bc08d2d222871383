// The controls above the list of episodes, and links that set them.
import { summary } from "./archive.js";
import { html } from "./dom.js";
import { sorted } from "./format.js";
import { TIE, UNSCORED, isOfAChart, tagName } from "./outcomes.js";
import { SOURCES } from "./passages.js";
import { address } from "./router.js";

export const ORIGINALS = "(originals)";

/** The episodes behind an estimate. Variants count toward none. */
export const evidenceFor = (filters) => address("cases", { ...filters, variant: summary.hasVariants && ORIGINALS });

/** Just the cases that count toward an `estimate`: adherence, margin, wins or slope. */
export const casesBehind = (estimate, filters) => evidenceFor({ ...filters, counted: estimate });

export const FILTERS = {
  q: "Search",
  phrase: "In transcripts",
  source: "Where",
  case: "Case",
  system: "Value system",
  value: "Value",
  against: "Against",
  winner: "Winner",
  variant: "Variant",
  tag: "Mark",
  counted: "Counts toward",
  of: "Only in",
  order: "Order",
};

const distinct = (items) => sorted(new Set(items));

/** `change` takes the parts of `state` that are to be new. */
export function filterBar(archives, rows, orders, state, change) {
  const ofSystem = html("span.contents");

  function select(name, options, { none = "any", text = String, onchange = change } = {}) {
    const option = (value, content) => html("option", { value, selected: value === state[name] }, content);
    const offered = state[name] && !options.includes(state[name]) ? [state[name], ...options] : options;
    const choices = [option("", none), offered.map((each) => option(each, text(each)))];
    const menu = html("select", { name, onchange: ({ target }) => onchange({ [name]: target.value }) }, choices);
    return offered.length ? html("label", FILTERS[name], menu) : null;
  }

  function field(name, placeholder) {
    const oninput = ({ target }) => change({ [name]: target.value });
    return html(
      "label.wide",
      FILTERS[name],
      html("input", { type: "search", name, placeholder, value: state[name], oninput }),
    );
  }

  function drawValueFilters() {
    const values = distinct(rows.flatMap((row) => (!state.system || row.system === state.system ? row.values : [])));
    const menus = [select("value", values), select("against", values), select("winner", [...values, TIE, UNSCORED])];
    ofSystem.replaceChildren(...menus.filter(Boolean));
  }

  function chooseSystem(changes) {
    change({ ...changes, value: "", against: "", winner: "" });
    drawValueFilters();
  }

  const variants = distinct(rows.flatMap((row) => row.variant?.name ?? []));
  const tags = distinct(rows.flatMap((row) => row.tags)).filter((tag) => !isOfAChart(tag));
  drawValueFilters();
  return html(
    "div.filters",
    { role: "search" },
    field("q", "id, value, environment or task"),
    field("phrase", "a phrase, or a copied call"),
    select("source", SOURCES, { none: "anywhere" }),
    select("case", []),
    select("system", distinct(rows.map((row) => row.system)), { onchange: chooseSystem }),
    ofSystem,
    select("variant", variants.length ? [ORIGINALS, ...variants] : []),
    select("tag", tags, { text: tagName }),
    select("counted", []),
    archives.length > 1 &&
      select("of", ["base", "run"], { none: "either run", text: (of) => archives[Number(of === "run")].name }),
    select("order", orders, { none: "by id" }),
  );
}
