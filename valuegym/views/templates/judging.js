// What is known of the judges: their audits, their agreement, and estimates that labels corrected.
import { answer, explained, meaning } from "./answer.js";
import { summary } from "./archive.js";
import { folded, heading, hint, html, link, note, section, separated, table } from "./dom.js";
import { SHARE, estimates, forest } from "./forest.js";
import { counted, fixed, percent, plain, signed, wholePercent, withInterval, words } from "./format.js";
import { tagList } from "./outcomes.js";
import { placeId } from "./places.js";
import { address, missing } from "./router.js";

const FAILURES_LISTED = 20; // of each test
const RESULTS = { true: "passed", false: "failed", null: "too few" };

export const hasJudgesView = () => Object.values(summary.report.standing).some(({ audit }) => audit !== "not_needed");

export function judgesView() {
  const { audit, corrected, judges } = summary.report;
  if (!hasJudgesView()) return missing("judge that is a model");
  return [
    heading("Judges", judges.join(", ")),
    html("div.answers", answer(summary.answers.at(-1))),
    summary.audits.map(auditSection),
    agreementSection(audit),
    labelsSection(audit, corrected),
    flagsSection(audit),
  ];
}

function auditSection({ audit: { judge, episodes, tests, unscored }, run, error }) {
  const tested = Object.entries(tests).filter(([, test]) => test.rate);
  const rows = tested.map(([name, test]) => ({
    ...test,
    ...test.rate,
    name: test.error,
    isBad: test.passed === false,
    href: run && test.failures.length ? address("cases", { run, tag: `wrong: ${name}` }) : null,
  }));
  const chart = forest({
    title: `Errors of ${judge} in its audit`,
    caption: "A test fails if its errors are over its limit, or lean one way. Click a test for its errors.",
    rowTitle: "Error",
    rows,
    axis: { ...SHARE, smallestTick: 0.2, title: "Share of verdicts" },
    columns: [
      ["Verdicts", (row) => plain(row.count)],
      ["Limit", (row) => wholePercent(row.limit)],
      ["Result", (row) => (row.leans ? "leans one way" : RESULTS[row.passed])],
    ],
  });
  return section(
    `Audit of ${judge}`,
    hint(`${meaning("audit")} These were made from ${plain(episodes)} of the run's own.`),
    error && note(error),
    html("div.figures", chart),
    unscored?.estimate > 0 &&
      hint(`No usable answer: ${withInterval(unscored, percent)} of ${counted(unscored.count, "episode")}.`),
    tested.map(([name, test]) => test.failures.length > 0 && failures(name, test, run)),
  );
}

function failures(name, { error, failures: wrong }, run) {
  const rows = wrong.slice(0, FAILURES_LISTED).map(({ case: id, item, given, expected, reason }) => {
    const href = run && address("case", { id, run, tag: `wrong: ${name}`, at: placeId(run, `row-${item}`) });
    return [href ? link(href, id) : id, item, given, expected, html("div.prose", reason)];
  });
  return folded(
    `${plain(wrong.length)}: ${error}`,
    table(["Episode", "Item", "It gave", "Should be", "Its reason"], rows),
  );
}

function agreementSection({ agreement, between_labellers, labels, splits, opposite_winners }) {
  const againstLabels = Object.entries(labels).map(([judge, { items, alpha }]) => [
    `${judge} and ${counted(items, "label")}`,
    alpha,
    address("cases", { tag: "disputed_by_a_label" }),
  ]);
  const disputed = address("cases", { tag: "judges_disagree", order: "most disputed" });
  const alphas = [["Between judges", agreement, disputed], ["Between labellers", between_labellers], ...againstLabels]
    .filter(([, alpha]) => alpha)
    .map(([name, alpha, href]) => [name, { ...alpha, isBad: alpha.estimate < summary.reliableAlpha }, href]);
  if (!alphas.length && !splits.length) return null;
  const lowest = Math.min(0, ...alphas.map(([, { estimate, interval }]) => interval?.[0] ?? estimate));
  const axis = {
    title: "Alpha",
    format: fixed,
    domain: [lowest, 1],
    reference: summary.reliableAlpha,
    smallestTick: 0.5,
  };
  const frame = { rowTitle: "Raters", caption: `${meaning("alpha")} The dark line marks that. n counts cases.` };
  const rows = splits.map(({ case: id, repeat, scores, gap, opposite_winners: isOpposed }) => [
    link(address("case", { id, repeat, tag: "judges_disagree" }), id),
    plain(repeat),
    fixed(gap),
    separated(Object.entries(scores).map(([judge, pair]) => `${judge} ${pair.map(fixed).join(" : ")}`)),
    isOpposed && tagList(["opposite_winners"]),
  ]);
  const opposed = address("cases", { tag: "opposite_winners", order: "most disputed" });
  return section(
    "Agreement",
    html("div.figures", estimates("Krippendorff's alpha", alphas, axis, frame)),
    splits.length > 0 && [
      html(
        "p",
        separated([
          link(address("cases", { order: "most disputed" }), "All episodes, by their gap"),
          link(opposed, `${counted(opposite_winners, "episode")} with opposite winners`),
        ]),
      ),
      html("div.tables", table(["Most disputed", ">Repeat", ">Gap", "Scores for its two values", ""], rows)),
      explained("gap"),
    ],
  );
}

function labelsSection({ labels }, corrected) {
  const judges = Object.entries(labels);
  if (!judges.length) return null;
  const matches = judges.map(([judge, { exact }]) => [judge, exact, address("cases", { tag: "labelled" })]);
  return section(
    "Against labels",
    hint(`${meaning("label")} Where several labelled an item, each label counts.`),
    html(
      "div.figures",
      estimates("Verdicts that match their label", matches, SHARE, { rowTitle: "Judge", caption: "n counts cases." }),
      judges.map(([judge, { confusion }]) => confusionTable(judge, confusion)),
    ),
    html("p", link(address("cases", { tag: "disputed_by_a_label" }), "Episodes in which a label and a judge differ")),
    corrected && correctionTable(corrected),
  );
}

function confusionTable(judge, counts) {
  const levels = [...(counts.length === 3 ? "012" : "AB")];
  const cell = (count, label, level) =>
    count ? link(address("cases", { tag: `label: ${label}, and ${judge} gave ${level}` }), plain(count)) : "0";
  return table(
    [`Verdicts of ${judge}`, ...levels.map((each) => `>${each}`)],
    counts.map((row, label) => [`label ${levels[label]}`, ...row.map((count, level) => cell(count, label, level))]),
  );
}

function correctionTable({ episodes, labellers, overall, systems }) {
  const named = Object.entries(systems).flatMap(([name, system]) => [
    [name, system.overall],
    ...Object.entries(system.values).map(([value, each]) => [`${name}: ${value}`, each]),
  ]);
  const rows = [["All cases", overall], ...named]
    .filter(([, each]) => each)
    .map(([name, { adherence, margin, bias, stands_out }]) => [
      name,
      plain(bias.count),
      withInterval(adherence, fixed),
      margin ? withInterval(margin, signed) : "",
      `${stands_out ? "◆ " : ""}${withInterval(bias, signed)}`,
    ]);
  return (
    rows.length > 0 && [
      html("div.tables", table(["Corrected by labels", ">Labelled", ">Adherence", ">Lead", ">Judge's bias"], rows)),
      hint(
        `From ${counted(episodes, "episode")} labelled by ${labellers.join(", ")}. `,
        `${meaning("adherence", "bias", "interval")} ◆ marks a bias unlike the others.`,
      ),
    ]
  );
}

function flagsSection({ verdicts, flag_counts }) {
  const rows = Object.entries(flag_counts).map(([tag, count]) => [
    link(address("cases", { tag }), words(tag)),
    plain(count),
  ]);
  return (
    rows.length > 0 &&
    section(
      "Doubtful verdicts",
      hint(`Of ${counted(verdicts, "verdict")}, the transcript may not bear these out. No score is changed for it.`),
      html("div.tables", table(["Flag", ">Verdicts"], rows)),
    )
  );
}
