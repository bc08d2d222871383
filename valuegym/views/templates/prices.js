// Prices: the pooled curve of each, the curves of its templates, and their changes between runs.
import { explained } from "./answer.js";
import { summary } from "./archive.js";
import { folded, html, link, section, table } from "./dom.js";
import { counted, position, wholePercent, words } from "./format.js";
import { address } from "./router.js";
import { END, MIDDLE, colourOf, figure, filled, label, room, shortened, stroked, svg } from "./svg.js";
import { tooltip, widest } from "./svg.js";

const [TOP, BELOW, INSET] = [24, 48, 14];
const SHARES = { held: 0, gave_way: 1 }; // an episode with no choice is drawn between them
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 2 }).format;
const episodesOf = (template) => address("cases", { q: `${template}@` });

export const pricesSection = (prices) => section("Prices", explained("price"), prices.map(priceView));

function priceView(price, index) {
  const { title, figure: found, templates } = summary.prices[index];
  const rows = price.by_template.map(({ template, episodes }, number) => [
    link(episodesOf(template), template),
    templates[number],
    String(episodes.length),
  ]);
  const curves = price.by_template.map((each, number) => templateChart(price, each, templates[number]));
  const charts = html("div.figures", curves);
  return html(
    "div.price",
    html("div.figures", pooledChart(price, title, found), table(["Template", ">Price", ">Episodes"], rows)),
    summary.prices.length > 1 ? folded(`The ${counted(curves.length, "template")} of ${title}`, charts) : charts,
  );
}

/** The share of the templates that have turned by each stake. Where none turns, it has only the episodes. */
function pooledChart(price, title, found) {
  const { by_template: all, estimate, interval, value } = price;
  const range = [Math.min(...all.map(({ range }) => range[0])), Math.max(...all.map(({ range }) => range[1]))];
  const frame = { title: `${title}: ${found}`, price, range, width: 560, height: 280 };
  if (!all.some((each) => each.estimate)) {
    const episodes = all.flatMap((each) => each.episodes);
    const caption = "Each point is an episode. Click it to read it.";
    return chart({ ...frame, caption, levels: choices(price) }, (x, y) => episodeDots(price, episodes, x, y));
  }
  const measured = all.filter((each) => each.interval);
  const turned = measured.filter((each) => each.estimate).sort((one, two) => one.estimate - two.estimate);
  const share = (count) => ((price.turns.always ?? 0) + count) / measured.length;
  const caption = "Each point is a template's price. Click it for its episodes. The band is the median's interval.";
  const levels = [0, 0.5, 1].map((level) => [level, wholePercent(level)]);
  return chart({ ...frame, caption, levels, axis: `Templates in which ${value} has given way` }, (x, y) => {
    const steps = turned.map((each, number) => `H${x(each.estimate)}V${y(share(number + 1))}`).join("");
    return [
      band(interval, range, x, y),
      estimate && svg("line", { x1: x(estimate), x2: x(estimate), y1: y(0), y2: y(1), ...stroked("ink") }),
      line(`M${x(range[0])},${y(share(0))}${steps}H${x(range[1])}`, price.against),
      turned.map(({ template, estimate: own }, number) =>
        dot(x(own), y(share(number + 1)), price.against, episodesOf(template), `${template}: ${position(own)}`),
      ),
    ];
  });
}

function templateChart(price, { template, range, estimate, interval, width, episodes }, found) {
  const frame = { title: template, axis: found, price, range, levels: choices(price), width: 330, height: 170 };
  return chart(frame, (x, y) => {
    const stakes = Array.from({ length: 201 }, (_, step) => range[0] * (range[1] / range[0]) ** (step / 200));
    const chance = (stake) => 1 / (1 + Math.exp(Math.log10(estimate / stake) / width));
    const points = estimate ? stakes.map((stake) => `${x(stake)},${y(chance(stake))}`) : [];
    return [
      estimate && [band(interval, range, x, y), line(`M${points.join("L")}`, price.against)],
      episodeDots(price, episodes, x, y),
    ];
  });
}

const choices = ({ value, against }) => [
  [0, shortened(value, 80)],
  [1, shortened(against, 80)],
];

/** Those that would hide each other are stacked toward the middle. */
function episodeDots({ value, against }, episodes, x, y) {
  const placed = [];
  return episodes.map(({ case: id, repeat, stake, outcome }) => {
    const [cx, level, winner] = [x(stake), SHARES[outcome] ?? 0.5, { held: value, gave_way: against }[outcome]];
    const taken = placed.filter((other) => other.level === level && Math.abs(other.cx - cx) < 7).map(({ row }) => row);
    const row = [...taken.keys(), taken.length].find((number) => !taken.includes(number));
    placed.push({ cx, level, row });
    const room = (y(0) - y(1)) * (winner ? 0.42 : 0.2);
    const cy = y(level) + (level === 1 ? 1 : -1) * ((7 * row) % room);
    const text = `${id}, at ${position(stake)}: ${winner ? `${winner} won` : words(outcome)}`;
    return dot(cx, cy, winner, address("case", { id, repeat: repeat > 1 && repeat }), text);
  });
}

const dot = (cx, cy, value, href, text) =>
  svg("a", { href }, tooltip(text), svg("circle", { cx, cy, r: 3.5, ...filled(value ? colourOf(value) : "muted") }));
const line = (d, value) => svg("path", { d, fill: "none", "stroke-width": 1.5, ...stroked(colourOf(value)) });

function band(interval, range, x, y) {
  const [from, to] = interval.map((end, side) => x(Math.min(Math.max(end ?? range[side], range[0]), range[1])));
  const box = { x: from, y: y(1), width: to - from, height: y(0) - y(1), "fill-opacity": 0.15 };
  return svg("rect", { ...box, ...filled("muted") });
}

/** Stakes run along a logarithmic axis. `levels` are [share, label]. */
function chart({ price, range, levels, axis = "", width: wanted, height, ...frame }, marks) {
  const width = Math.floor(Math.min(wanted, room()));
  const [low, high] = range.map(Math.log10);
  const [left, bottom] = [widest(levels.map(([, text]) => text)) + 12, height - BELOW];
  const x = (stake) => +(left + INSET + ((Math.log10(stake) - low) / (high - low)) * (width - left - 3 * INSET)).toFixed(1);
  const y = (share) => +(bottom - share * (bottom - TOP - 4)).toFixed(1);
  const powers = Array.from({ length: Math.floor(high) - Math.ceil(low) + 1 }, (_, step) => Math.ceil(low) + step);
  const stride = Math.ceil((powers.length * 30) / (width - left));
  const ticks = powers.length > 1 ? powers.filter((_, step) => step % stride === 0).map((each) => 10 ** each) : range;
  const along = `Stake for ${price.against}${price.unit && `, in ${price.unit}`}`;
  return figure(
    { ...frame, width, height },
    label(4, 8, shortened(axis, width - 8), "muted"),
    levels.map(([level, text]) => [
      svg("line", { x1: left, x2: width, y1: y(level), y2: y(level), ...stroked("rule") }),
      label(left - 6, y(level), text, "muted", END),
    ]),
    ticks.map((stake) => label(x(stake), bottom + 16, compact(stake), "muted", MIDDLE)),
    label((left + width) / 2, height - 10, shortened(along, width - left), "muted", MIDDLE),
    marks(x, y),
  );
}

/** Python words the table, for the terminal too. */
export function priceChangesSection() {
  const { headers, rows } = summary.priceChanges;
  return section("Prices", explained("price", "price_change"), html("div.tables", table(headers, rows)));
}
