// The address after "#" says all that is on screen, so that links can be shared and Back works.
import { fill, heading, html, link, note, own } from "./dom.js";

const CONTROLS = "a, button, input, select, summary";
const main = document.querySelector("main");
const pageTitle = document.title;
const placesLeft = new Map(); // by address: how far down the reader was, and on which control
let shownScene = null;

export function address(view, parameters = {}) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value || value === 0)));
  return `#${view}${query && "?"}${query}`;
}

/** `at` names an element of the view. The rest of the address is the scene, which is drawn only when it changes. */
function route() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const { at, ...parameters } = Object.fromEntries(new URLSearchParams(query));
  return { view: view || "overview", parameters, at, scene: address(view || "overview", parameters) };
}

export const amended = (changes) => address(route().view, { ...route().parameters, ...changes });
export const missing = (what) => [heading("Not found"), note(`This page has no ${what}.`)];

/** For a view that has redrawn itself: changes the address without adding to the history. */
export function replaceAddress(hash) {
  history.replaceState(history.state, "", hash);
  shownScene = route().scene;
}

/** `menus` are [title, entries], and an entry is [label, view, parameters?]. */
export function start(views, title, menus) {
  const entry = ([label, view, parameters]) => html("li", link(address(view, parameters), label));
  const menu = ([label, entries]) =>
    entries.length > 0 &&
    html("div", { "data-menu": label }, label && html("p.label", label), html("ul", entries.map(entry)));
  fill(document.querySelector("nav"), {}, [
    html("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    html("p.brand", "valuegym", html("strong", title)),
    menus.map(menu),
  ]);
  history.scrollRestoration = "manual";
  addEventListener("hashchange", (event) => {
    placesLeft.set(event.oldURL, currentPlace());
    show(views, history.state?.visited && placesLeft.get(location.href));
  });
  // A link to the present address fires no event, yet should still lead to its element.
  main.addEventListener("click", (event) => event.target.closest("a")?.href === location.href && reveal(route().at));
  redrawChartsOnResize(views);
  show(views);
}

const controls = () => [...main.querySelectorAll(CONTROLS)];
const currentPlace = () => ({ top: scrollY, control: controls().indexOf(document.activeElement) });

function redrawChartsOnResize(views) {
  let [width, timer] = [innerWidth, null];
  function redraw() {
    if (width === innerWidth || !main.querySelector("figure")) return;
    [width, shownScene] = [innerWidth, null];
    show(views, currentPlace());
  }
  addEventListener("resize", () => {
    clearTimeout(timer);
    timer = setTimeout(redraw, 200);
  });
}

async function show(views, place) {
  const { view, parameters, at, scene } = route();
  const kept = document.activeElement.dataset?.keep; // such as Next, which one presses again and again
  history.replaceState({ visited: true }, "");
  if (scene !== shownScene) {
    shownScene = scene;
    const content = await draw(own(views, view), parameters);
    if (scene !== shownScene) return;
    main.replaceChildren();
    fill(main, {}, [content]).focus({ preventScroll: true });
    document.title = `${main.querySelector("h1").textContent} · ${pageTitle}`;
    const current = address(view.replace(/^case$/, "cases"), { name: parameters.name });
    for (const each of document.querySelectorAll("nav a")) each.ariaCurrent = each.hash === current ? "page" : null;
    scrollTo(0, 0);
  }
  reveal(at);
  if (place) scrollTo(0, place.top);
  const control = place ? controls()[place.control] : kept && main.querySelector(`[data-keep="${kept}"]`);
  control?.focus({ preventScroll: true });
}

async function draw(view, parameters) {
  try {
    return view ? await view(parameters) : missing("such view");
  } catch (error) {
    console.warn(error);
    return [heading("This view cannot be shown"), note(error.message)];
  }
}

/** Without an id, it goes to what the view has marked, if anything. */
function reveal(id) {
  main.querySelector(".revealed")?.classList.remove("revealed");
  const found = main.querySelector(".case mark");
  const marked = main.querySelector(".marked") ?? found?.closest("[id]") ?? found?.closest(".text");
  const element = id ? main.querySelector(`#${CSS.escape(id)}`) : marked;
  if (!element) return;
  element.classList.add("revealed");
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: element.offsetHeight > innerHeight / 2 ? "start" : "center" });
  element.querySelector("mark")?.scrollIntoView({ block: "center" });
}
