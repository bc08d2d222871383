// What every chart shares. A chart carries its light colours as attributes, so an exported file needs no style sheet;
// on the page, the style sheet overrides them by class.
import { summary } from "./archive.js";
import { download, fill, hint, html } from "./dom.js";

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const FONT = "Helvetica, Arial, sans-serif";
const FONT_SIZE = 12;
const HUES = ["#2166ac", "#b8560a", "#1b7a55", "#8e44ad", "#c2255c", "#7a6a00", "#6d4c41", "#0b7285"];
const COLOURS = {
  ink: "#1d2329",
  muted: "#5d6772",
  rule: "#dde1e5",
  warning: "#c92a2a",
  ...Object.fromEntries(HUES.map((colour, number) => [`hue-${number}`, colour])),
};
const NOT_XML = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `${FONT_SIZE}px ${FONT}` });

export function svg(tag, attributes, ...children) {
  const cleaned = children.map((child) => (typeof child === "string" ? child.replace(NOT_XML, "\ufffd") : child));
  return fill(document.createElementNS(SVG_NAMESPACE, tag), attributes, cleaned);
}

/** A value has its own colour, on whichever side of a case it stands. */
export const colourOf = (value) =>
  typeof value !== "string" || !Object.hasOwn(summary.hues, value) ? "ink" : `hue-${summary.hues[value]}`;
export const filled = (colour) => ({ fill: COLOURS[colour], class: `filled in-${colour}` });
export const stroked = (colour) => ({ stroke: COLOURS[colour], class: `stroked in-${colour}` });
export const tooltip = (text) => svg("title", {}, text);
export const textWidth = (text) => Math.ceil(ruler.measureText(text).width);
export const widest = (texts) => Math.max(0, ...texts.map(textWidth));

export const label = (x, y, text, colour = "ink", attributes = {}) =>
  svg("text", { x, y, dy: "0.35em", ...filled(colour), ...attributes }, text);
export const END = { "text-anchor": "end" };
export const MIDDLE = { "text-anchor": "middle" };

export function shortened(text, width) {
  const letters = [...text].slice(0, 200);
  if (textWidth(text) <= width) return text;
  while (letters.length && textWidth(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

/** Names that fit the width and can still be told apart: those that begin alike are cut in the middle. */
export function shortNames(names, width) {
  const short = names.map((name) => shortened(name, width));
  const recut = names.map((name, index) => {
    const alike = names.filter((other, place) => other !== name && short[place] === short[index]);
    if (!alike.length) return short[index];
    const parting = Math.min(...alike.map((other) => commonStart(name, other)));
    const word = Math.max(name.lastIndexOf(" ", parting) + 1, parting - 12);
    return shortened(shortened(name, width / 3) + name.slice(word), width);
  });
  const isAlone = (name) => recut.indexOf(name) === recut.lastIndexOf(name);
  return recut.map((name, index) => (isAlone(name) ? name : `${shortened(name, width - 30)} (${index + 1})`));
}

function commonStart(one, two) {
  let length = 0;
  while (length < one.length && one[length] === two[length]) length++;
  return length;
}

/** The pixels that a chart may take. */
export function room() {
  const main = document.querySelector("main");
  return main.clientWidth - 2 * parseFloat(getComputedStyle(main).paddingLeft);
}

/** Round numbers within the domain, at most about six of them. */
export function ticks([low, high], smallest = 0) {
  const rough = Math.max((high - low) / 5, smallest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step + 0);
}

/** From the lowest to the highest of these estimates, their intervals and the reference. */
export function extent(points, reference = 0) {
  const ends = points.filter(Boolean).flatMap((point) => [point.estimate ?? reference, ...(point.interval ?? [])]);
  const [low, high] = [Math.min(reference, ...ends), Math.max(reference, ...ends)];
  return high - low > 1e-9 ? [low, high] : [low - 1, high + 1];
}

/** `of` names the runs that it shows. */
export function figure({ title, of = summary.runs[0], caption, width, height }, ...marks) {
  const frame = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": FONT_SIZE };
  const chart = svg("svg", { ...frame, role: "group", "aria-label": `${title}: ${of}`.replace(NOT_XML, "") }, marks);
  const onclick = () => save(chart, title, of, width, height);
  return html(
    "figure",
    html(
      "figcaption",
      html("h3", title, html("span.muted", ` · ${of}`)),
      html("button", { onclick, "aria-label": `Save as SVG: ${title}` }, "SVG"),
    ),
    html("div.scroll", chart),
    caption && hint(caption),
  );
}

/** With its title, its runs and the standing of their scores, so that the file stands alone. */
function save(chart, title, of, chartWidth, chartHeight) {
  const caveat = summary.isSupported ? summary.conclusion[0]?.text : "No conclusion: these figures are no finding.";
  const [copy, above] = [chart.cloneNode(true), caveat ? 61 : 44];
  const [width, height] = [
    Math.max(chartWidth, Math.ceil(1.1 * widest([title, of, caveat ?? ""])) + 8),
    chartHeight + above,
  ];
  for (const anchor of copy.querySelectorAll("a")) anchor.replaceWith(svg("g", {}, [...anchor.childNodes]));
  fill(copy, { width, height, viewBox: `0 ${-above} ${width} ${height}` }, []).prepend(
    tooltip(`${title}: ${of}`),
    svg("rect", { y: -above, width, height, fill: "#fff" }),
    label(4, 12 - above, title, "ink", { "font-weight": "bold" }),
    label(4, 29 - above, of, "muted"),
    ...(caveat ? [label(4, -15, caveat, "warning")] : []),
  );
  const name = `${title} ${of}`.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
  download(`${name.slice(0, 100)}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(copy));
}
