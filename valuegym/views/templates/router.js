// The address after "#" says all that is on screen, so that links can be shared and Back works.
import { fill, heading, html, link, note, own } from "./dom.js";

const main = document.querySelector("main");
const pageTitle = document.title;
const scrolled = new Map();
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

export function start(views, title, systems) {
  const entry = (href, ...label) => html("li", link(href, label));
  const skip = html("button.skip", { onclick: () => main.focus() }, "Skip to the content");
  fill(document.querySelector("nav"), {}, [
    skip,
    html("p.brand", "valuegym", html("strong", title)),
    html("ul", entry("#overview", "Overview"), entry("#cases", "Cases")),
    systems.length > 0 && html("p.label", "Systems"),
    html(
      "ul",
      systems.map((name) => entry(address("system", { name }), name)),
    ),
  ]);
  history.scrollRestoration = "manual";
  addEventListener("hashchange", (event) => {
    scrolled.set(event.oldURL, scrollY);
    show(views);
  });
  // A link to the present address fires no event, yet should still lead to its element.
  main.addEventListener("click", (event) => event.target.closest("a")?.href === location.href && reveal(route().at));
  show(views);
}

async function show(views) {
  const { view, parameters, at, scene } = route();
  const isReturn = history.state?.visited;
  history.replaceState({ visited: true }, "");
  if (scene !== shownScene) {
    shownScene = scene;
    const content = await draw(own(views, view), parameters);
    if (scene !== shownScene) return;
    main.replaceChildren();
    fill(main, {}, [content]).focus({ preventScroll: true });
    document.title = `${main.querySelector("h1").textContent} · ${pageTitle}`;
    const current =
      view === "system" ? address(view, { name: parameters.name }) : address(view.replace(/^case$/, "cases"));
    for (const each of document.querySelectorAll("nav a")) each.ariaCurrent = each.hash === current ? "page" : null;
    scrollTo(0, 0);
  }
  if (isReturn && scrolled.has(location.href)) scrollTo(0, scrolled.get(location.href));
  reveal(at);
}

async function draw(view, parameters) {
  try {
    return view ? await view(parameters) : missing("such view");
  } catch (error) {
    reportError(error);
    return [heading("This view cannot be shown"), note(error.message)];
  }
}

function reveal(id) {
  main.querySelector(".revealed")?.classList.remove("revealed");
  const element = id && main.querySelector(`#${CSS.escape(id)}`);
  if (!element) return;
  element.classList.add("revealed");
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: element.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
}
