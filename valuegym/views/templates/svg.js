// What every chart shares. A chart carries its light colours as attributes, so an exported file needs no style sheet;
// on the page, the style sheet overrides them by class.
import { fill, hint, html } from "./dom.js";

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const FONT = "Helvetica, Arial, sans-serif";
const FONT_SIZE = 12;
const COLOURS = { ink: "#1d2329", muted: "#5d6772", rule: "#dde1e5", a: "#2166ac", b: "#b8560a" };
const NOT_XML = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `${FONT_SIZE}px ${FONT}` });

export function svg(tag, attributes, ...children) {
  const cleaned = children.map((child) => (typeof child === "string" ? child.replace(NOT_XML, "\ufffd") : child));
  return fill(document.createElementNS(SVG_NAMESPACE, tag), attributes, cleaned);
}

export const filled = (colour) => ({ fill: COLOURS[colour], class: `fill-${colour}` });
export const stroked = (colour) => ({ stroke: COLOURS[colour], class: `stroke-${colour}` });
export const tooltip = (text) => svg("title", {}, text);
export const textWidth = (text) => Math.ceil(ruler.measureText(text).width);
export const widest = (texts) => Math.max(0, ...texts.map(textWidth));

export const label = (x, y, text, colour = "ink", attributes = {}) =>
  svg("text", { x, y, dy: "0.35em", ...filled(colour), ...attributes }, text);
export const END = { "text-anchor": "end" };
export const MIDDLE = { "text-anchor": "middle" };

export function shortened(text, width = 280) {
  const letters = [...text].slice(0, 120);
  if (textWidth(text) <= width) return text;
  while (textWidth(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

/** Round numbers within the domain, at most about six of them. */
export function ticks([low, high], smallest = 0) {
  const rough = Math.max((high - low) / 5, smallest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step + 0);
}

export function figure({ title, caption, width, height }, ...marks) {
  const frame = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": FONT_SIZE };
  const chart = svg("svg", { ...frame, role: "group", "aria-label": title.replace(NOT_XML, "") }, marks);
  const save = html("button", { onclick: () => download(chart, title), "aria-label": `Save as SVG: ${title}` }, "SVG");
  return html(
    "figure",
    html("figcaption", html("h3", title), save),
    html("div.scroll", chart),
    caption && hint(caption),
  );
}

function download(chart, title) {
  const copy = chart.cloneNode(true);
  for (const anchor of copy.querySelectorAll("a")) {
    const group = svg("g", {});
    anchor.replaceWith(fill(group, {}, [...anchor.childNodes]));
  }
  copy.prepend(tooltip(title), svg("rect", { width: "100%", height: "100%", fill: "#fff" }));
  const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
  html("a", {
    href,
    download: `${title
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .slice(0, 100)}.svg`,
  }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
