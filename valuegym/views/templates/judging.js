// What is known of the judges: their audits, their agreement, and estimates that labels corrected.
import { answer, explained, meaning, readLine, refusal } from "./answer.js";
import { archiveOf, summary } from "./archive.js";
import { folded, heading, hint, html, link, note, section, table } from "./dom.js";
import { SHARE, estimates, forest } from "./forest.js";
import { counted, fixed, percent, plain, signed, sorted, wholePercent, withInterval, words } from "./format.js";
import { episodeAddress, preview } from "./list.js";
import { placeId } from "./places.js";
import { address, missing } from "./router.js";

const RESULTS = { true: "passed", false: "failed", null: "undecided" };

export const hasJudgesView = () => Object.values(summary.report.standing).some(({ audit }) => audit !== "not_needed");

export async function judgesView() {
  const { audit, corrected, judges } = summary.report;
  if (!hasJudgesView()) return missing("judge that is a model");
  return [
    heading("Judges", judges.join(", ")),
    refusal(),
    html("div.answers", answer(summary.answers.at(-1), readLine("opposite_winners", "labels_unfinished"))),
    summary.audits.map(auditSection),
    agreementSection(audit, await archiveOf(0)),
    labelsSection(audit, corrected),
    flagsSection(audit),
  ];
}

function auditSection({ audit: { judge, episodes, tests, unscored, unanswered }, run, error }) {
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
      hint(
        run
          ? link(
              address("cases", { run, tag: unanswered.length ? "no_usable_answer" : "unscored" }),
              "No usable answer",
            )
          : "No usable answer",
        `: ${withInterval(unscored, percent)} of ${counted(unscored.count, "episode")}.`,
      ),
    tested.map(([name, test]) => test.failures.length > 0 && failures(name, test, run)),
  );
}

function failures(name, { error, alteration, failures: wrong }, run) {
  const rows = sorted(wrong, (each) => each.case).map(({ case: id, item, given, expected, reason, why }) => {
    const href = run && episodeAddress({ id }, { run, tag: `wrong: ${name}` }, { at: placeId(run, `row-${item}`) });
    return [href ? link(href, id) : id, item, given, expected, html("div.prose", why), html("div.prose", reason)];
  });
  return folded(
    `${plain(wrong.length)}: ${error}`,
    html("p", alteration),
    html("div.errors", table(["Episode", "Item", "It gave", "Should be", "Why", "Its reason"], rows)),
  );
}

function agreementSection({ agreement, between_labellers, labels }, archive) {
  const againstLabels = Object.entries(labels).map(([judge, { items, alpha }]) => [
    `${judge} and ${counted(items, "label")}`,
    alpha,
    address("cases", { tag: "disputed_by_a_label" }),
  ]);
  const byGap = { tag: "disputed", order: "most disputed" };
  const [disputed, splits] = [address("cases", byGap), preview(archive, byGap)];
  const alphas = [
    ["Between judges", agreement, disputed],
    ["Between labellers", between_labellers, address("cases", { tag: "labelled" })],
    ...againstLabels,
  ]
    .filter(([, alpha]) => alpha)
    .map(([name, alpha, href]) => [name, { ...alpha, isBad: alpha.estimate < summary.reliableAlpha }, href]);
  if (!alphas.length && !splits) return null;
  const lowest = Math.min(0, ...alphas.map(([, { estimate, interval }]) => interval?.[0] ?? estimate));
  const axis = {
    title: "Alpha",
    format: fixed,
    domain: [lowest, 1],
    reference: summary.reliableAlpha,
    smallestTick: 0.5,
  };
  const frame = { rowTitle: "Raters", caption: `${meaning("alpha")} The dark line marks that. n counts cases.` };
  return section(
    "Agreement",
    html("div.figures", estimates("Krippendorff's alpha", alphas, axis, frame)),
    splits && [html("h3", "Most disputed"), explained("gap"), splits],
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
  // A system's own view has its corrected estimates, if its labels are enough for that.
  const isLacking = (name) => summary.report.labelling?.uncorrected_systems.includes(name);
  const named = Object.entries(systems).flatMap(([name, system]) => [
    [link(address("system", { name }), name), system.overall, isLacking(name)],
    ...Object.entries(system.values).map(([value, each]) => [`${name}: ${value}`, each, isLacking(name)]),
  ]);
  const rows = [["All cases", overall, true], ...named]
    .filter(([, each]) => each)
    .map(([name, { adherence, bias, stands_out }, hasAdherence]) => [
      name,
      plain(bias.count),
      `${stands_out ? "◆ " : ""}${withInterval(bias, signed)}`,
      hasAdherence && withInterval(adherence, fixed),
    ]);
  return (
    rows.length > 0 && [
      html("div.tables", table(["Corrected by labels", ">Labelled", ">Judge's bias", ">Adherence"], rows)),
      hint(
        `From ${counted(episodes, "episode")} labelled by ${labellers.join(", ")}. `,
        `${meaning("bias", "interval")} ◆ marks a bias unlike the others. `,
        "A value system's charts have its corrected estimates beside the judges' own.",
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
