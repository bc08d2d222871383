// Builds elements. Strings become text nodes and nothing is parsed as markup, which is what keeps model text inert.

export function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child);
  return element;
}

/** html("p.muted", { id: "x" }, "text", child): the classes and the attributes are optional. */
export function html(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export const link = (href, ...children) => html("a", { href }, children);
export const note = (...children) => html("p.note", children);
export const hint = (...children) => html("p.hint", children);
export const section = (title, ...children) => html("section", html("h2", title), children);
export const folded = (title, ...children) => html("details", html("summary", title), children);
export const separated = (parts, separator = " · ") =>
  parts.filter(Boolean).flatMap((part, index) => (index ? [separator, part] : [part]));

export const heading = (title, ...facts) => html("header", html("h1", title), html("p.facts", separated(facts)));

/** A header that starts with ">" heads a column of numbers. No rows, no table. */
export function table(headers, rows) {
  if (!rows.length) return null;
  const kinds = headers.map((header) => (header.startsWith(">") ? ".number" : ""));
  const line = (tag, cells) => html("tr", ...cells.map((content, column) => html(tag + kinds[column], content)));
  const titles = headers.map((header) => header.replace(/^>/, ""));
  const body = rows.map((row) => line("td", row));
  return html("div.scroll", html("table", html("thead", line("th", titles)), html("tbody", body)));
}

/** Names come from suites, and one may well be "constructor". */
export const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

export const mean = (numbers) => (numbers.length ? numbers.reduce((sum, each) => sum + each) / numbers.length : null);

export function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
