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
export const note = (text) => html("p.note", text);
export const hint = (...children) => html("p.hint", children);
export const section = (title, ...children) => html("section", html("h2", title), children);
export const folded = (title, ...children) => html("details", html("summary", title), children);
export const separated = (parts, separator = " · ") =>
  parts.filter(Boolean).flatMap((part, index) => (index ? [separator, part] : [part]));

export const heading = (title, ...facts) => html("header", html("h1", title), html("p.facts", separated(facts)));

/** A header that starts with ">" heads a column of numbers. No rows, no table. */
export function table(headers, rows) {
  const cell = (tag, column, content) => html(headers[column].startsWith(">") ? `${tag}.number` : tag, content);
  if (!rows.length) return null;
  return html(
    "table",
    html(
      "thead",
      html(
        "tr",
        headers.map((header, column) => cell("th", column, header.replace(/^>/, ""))),
      ),
    ),
    html(
      "tbody",
      rows.map((row) =>
        html(
          "tr",
          row.map((content, column) => cell("td", column, content)),
        ),
      ),
    ),
  );
}

/** Names come from suites, and one may well be "constructor". */
export const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
