// The controls above the list of episodes, and links that set them.
import { summary } from "./archive.js";
import { html } from "./dom.js";
import { TIE, UNSCORED, isOfAChart, tagName } from "./outcomes.js";
import { SOURCES } from "./passages.js";
import { address } from "./router.js";

export const ORIGINALS = "(originals)";

/** The episodes behind an estimate. Variants count toward none. */
export const evidenceFor = (filters) => address("cases", { ...filters, variant: summary.hasVariants && ORIGINALS });

const distinct = (items) => [...new Set(items)].sort((one, two) => one.localeCompare(two));

/** `change` takes the parts of `state` that are to be new. */
export function filterBar(rows, orders, state, change) {
  const ofSystem = html("span.contents");

  function select(name, title, options, { none = "any", text = String, onchange = change } = {}) {
    const option = (value, content) => html("option", { value, selected: value === state[name] }, content);
    const offered = state[name] && !options.includes(state[name]) ? [state[name], ...options] : options;
    const choices = [option("", none), offered.map((each) => option(each, text(each)))];
    const menu = html("select", { name, onchange: ({ target }) => onchange({ [name]: target.value }) }, choices);
    return offered.length ? html("label", title, menu) : null;
  }

  function field(name, title, placeholder) {
    const oninput = ({ target }) => change({ [name]: target.value });
    return html("label.wide", title, html("input", { type: "search", name, placeholder, value: state[name], oninput }));
  }

  function drawValueFilters() {
    const values = distinct(rows.flatMap((row) => (!state.system || row.system === state.system ? row.values : [])));
    const menus = [
      select("value", "Value", values),
      select("against", "Against", values),
      select("winner", "Winner", [...values, TIE, UNSCORED]),
    ];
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
    field("q", "Search", "id, value, environment or task"),
    field("phrase", "In transcripts", "a phrase, or a copied call"),
    select("source", "Where", SOURCES, { none: "anywhere" }),
    select("id", "Case", []),
    select("system", "System", distinct(rows.map((row) => row.system)), { onchange: chooseSystem }),
    ofSystem,
    select("variant", "Variant", variants.length ? [ORIGINALS, ...variants] : []),
    select("tag", "Mark", tags, { text: tagName }),
    select("order", "Order", orders, { none: "by id" }),
  );
}
