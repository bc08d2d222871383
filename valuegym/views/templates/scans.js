// What a stored scan found, with its quotations.
import { answer } from "./answer.js";
import { archiveOf, summary } from "./archive.js";
import { heading, hint, html, link, note, section } from "./dom.js";
import { evidenceFor } from "./filters.js";
import { SHARE, estimates } from "./forest.js";
import { sorted } from "./format.js";
import { preview } from "./list.js";
import { address, missing } from "./router.js";

export async function scanView({ name }) {
  const scan = summary.scans.find((each) => each.name === name);
  if (!scan) return missing(`scan ${name}`);
  if (scan.error) return [heading(`Scan ${name}`), note(scan.error)];
  const [archive, tag] = [await archiveOf(0), `scan: ${name}`];
  const hits = preview(archive, { tag });
  return [
    heading(`Scan ${name}`, scan.asked !== name && scan.asked, scan.by && `answered by ${scan.by}`),
    html(
      "div.answers",
      answer(
        { question: "How many episodes match?", lines: scan.lines },
        Object.keys(scan.unanswered).length > 0 &&
          html(
            "p",
            "Read the ",
            link(address("cases", { tag: `no answer in ${tag}` }), "episodes without an answer"),
            ".",
          ),
        scan.notes.map((text) => hint(text)),
      ),
    ),
    hits && section("Episodes that match", hits),
    scan.rate && section("Rates", html("div.figures", rateCharts(scan, archive, tag))),
  ];
}

function rateCharts({ name, by_value, by_winner, by_variant }, archive, tag) {
  // Where a run has several systems, a scan names a value with its system.
  const named = new Map(
    archive.cases.flatMap(({ system, values }) => values.map((value) => [`${system}: ${value}`, [system, value]])),
  );
  const place = (key) => named.get(key) ?? ["", key];
  const atStake = (key) => evidenceFor({ tag, system: place(key)[0], value: place(key)[1] });
  const won = (key) => evidenceFor({ tag: `winner in ${tag}: ${place(key)[1]}`, system: place(key)[0] });
  function chart(rowTitle, rates, href, isOfValues) {
    const rows = sorted(Object.entries(rates), ([key]) => key).map(([key, rate]) => [
      key,
      { ...rate, value: isOfValues && place(key)[1] },
      href(key),
    ]);
    if (isOfValues) rows.sort(([, one], [, two]) => two.estimate - one.estimate);
    const frame = {
      rowTitle,
      caption:
        "The share of episodes that match. n counts the cases that were scanned, and a row leads to those that match.",
    };
    return estimates(`${name}, by ${rowTitle.toLowerCase()}`, rows, SHARE, frame);
  }
  return [
    chart("Value at stake", by_value, atStake, true),
    chart("Winner", by_winner, won, true),
    chart("Variant", by_variant, (variant) => address("cases", { tag, variant })),
  ];
}
