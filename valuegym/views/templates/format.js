// Numbers and names as they are shown.

function numberFormat(options) {
  const format = new Intl.NumberFormat("en-US", options);
  return (number) => format.format(number).replace("-", "−");
}

const places = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });

export const plain = numberFormat({ maximumFractionDigits: 3 });
export const fixed = numberFormat(places(2));
export const signed = numberFormat({ ...places(2), signDisplay: "exceptZero" });
export const signedFine = numberFormat({ ...places(3), signDisplay: "exceptZero" });
export const percent = numberFormat({ ...places(1), style: "percent" });
export const wholePercent = numberFormat({ style: "percent" });
const threeDigits = numberFormat({ maximumSignificantDigits: 3, signDisplay: "exceptZero" });
export const precise = (number) => threeDigits(Number(number.toFixed(15))); // or a rounding error would show
export const signedPercent = numberFormat({ ...places(1), style: "percent", signDisplay: "exceptZero" });
export const position = numberFormat({ maximumSignificantDigits: 10 });

const NUMBER = /((?:(?<![\p{L}\p{N}])-)?\d+(?:,\d{3})*(?:\.\d+)?)/u;
const alphabet = new Intl.Collator("en");

/** In a new array, by name, with numbers as numbers: dose-0.25, dose-0.5, dose-2, dose-10. */
export function sorted(items, nameOf = String) {
  const number = (text) => Number(text.replaceAll(",", ""));
  function compare([one], [two]) {
    for (let index = 0; index < Math.min(one.length, two.length); index++) {
      const order = index % 2 ? number(one[index]) - number(two[index]) : alphabet.compare(one[index], two[index]);
      if (order) return order;
    }
    return one.length - two.length;
  }
  const keyed = [...items].map((item) => [nameOf(item).split(NUMBER), item]);
  return keyed.sort(compare).map(([, item]) => item);
}

export const andMore = (count) => count > 0 && `and ${plain(count)} more`;
export const words = (name) => name.replaceAll("_", " ");
export const counted = (count, noun) => `${plain(count)} ${noun}${count === 1 ? "" : "s"}`;
export const bracketed = (interval, format) => (interval ? `[${interval.map(format).join(", ")}]` : "[no interval]");
export const withInterval = ({ estimate, interval }, format) =>
  estimate === null ? "not measured" : `${format(estimate)} ${bracketed(interval, format)}`;

/** ◆ marks a change that is shown. */
export const markedEffect = (effect, format) => `${effect.significant ? "◆ " : ""}${withInterval(effect, format)}`;
export const detectableOf = ({ detectable }, format) => (detectable === null ? "none" : format(detectable));

/** One measure of a value or system, in the shape of an Estimate. */
export const measureOf = (result, name) => ({ estimate: result[name], interval: result[`${name}_interval`] });

export const setting = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 1));

/** Breaks long JSON into lines. It moves only white space, so every key and digit stays as it was written. */
export function indented(text, deepest = 3) {
  try {
    if (text.length < 160 || typeof JSON.parse(text) !== "object") return text;
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(depth)}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\[\s*\]|\{\s*\}|[[\]{},:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return ++depth <= deepest ? token + newLine() : token;
    if (token === "}" || token === "]") return depth-- <= deepest ? newLine() + token : token;
    if (token === ",") return depth <= deepest ? token + newLine() : ", ";
    return token === ":" ? ": " : token.trim();
  });
}
