// What is known of the judges: their standing, their agreement, and estimates that labels corrected.
import { hint, html, link, note, section, separated, table } from "./dom.js";
import { SHARE, estimates } from "./forest.js";
import { counted, fixed, plain, signed, withInterval, words } from "./format.js";
import { itemId } from "./judgment.js";
import { address } from "./router.js";

const FLAGS_LISTED = 12;

export const tagRows = (counts) =>
  Object.entries(counts).map(([tag, count]) => [link(address("cases", { tag }), words(tag)), plain(count)]);

/** Only a judge that passed, or was not needed, is told of without a warning's look. */
export function standingNotes(standing, prefix = "") {
  return Object.values(standing).map(({ audit, summary, warnings }) => [
    (audit === "passed" || audit === "not_needed" ? hint : note)(prefix + summary),
    warnings.map((warning) => note(prefix + warning)),
  ]);
}

export function correctionSection({ episodes, labellers, overall, systems }) {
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
    rows.length > 0 &&
    section(
      "Corrected by labels",
      hint(
        `From ${counted(episodes, "episode")} labelled by ${labellers.join(", ")}. `,
        "The margin is a value's score less its opponent's. The bias is the judges' score less the labels'. ",
        "◆ marks a bias unlike the others.",
      ),
      html("div.tables", table(["Of", ">Labelled", ">Adherence", ">Margin", ">Judge's bias"], rows)),
    )
  );
}

export function agreementSection(audit, judges) {
  const { verdicts, agreement, between_labellers, labels, disputes, flags, flag_counts } = audit;
  const against = (measure) =>
    Object.entries(labels).map(([judge, result]) => [
      `${judge} and ${counted(result.items, "label")}`,
      result[measure],
    ]);
  const alphas = [["Between judges", agreement], ["Between labellers", between_labellers], ...against("alpha")];
  const place = ({ case: id, repeat, item }, judge) => [
    link(address("case", { id, repeat, at: itemId(0, judges.indexOf(judge), item) }), id),
    plain(repeat),
    item,
  ];
  const level = (item, score) => (item === "choice" ? "ab"[score] : score);
  const disputeTable = (title, listed, judge) =>
    table(
      [title, ">Repeat", "Item", "Verdicts"],
      listed.map((each) => [
        ...place(each, judge),
        separated(Object.entries(each.scores).map(([rater, score]) => `${rater}: ${level(each.item, score)}`)),
      ]),
    );
  const flagged = flags
    .slice(0, FLAGS_LISTED)
    .map((flag) => [...place(flag, flag.judge), flag.judge, words(flag.doubt)]);
  return section(
    "Agreement and evidence",
    hint(`${counted(verdicts, "verdict")}, ${counted(flags.length, "flag")}. A flag changes no score.`),
    html(
      "div.figures",
      estimates("Krippendorff's alpha", alphas, { format: fixed, reference: 0, rowTitle: "Raters" }),
      estimates("Verdicts that match their label", against("exact"), { ...SHARE, rowTitle: "Raters" }),
    ),
    html(
      "div.tables",
      disputeTable("Most disputed", disputes, judges[0]),
      Object.entries(labels).map(([judge, result]) => [
        confusionTable(judge, result.confusion),
        disputeTable("Disputed by a label", result.disputes, judge),
      ]),
      table(["Flag", ">Verdicts"], tagRows(flag_counts)),
      table([flags.length > FLAGS_LISTED ? "First flagged" : "Flagged", ">Repeat", "Item", "Judge", "Flag"], flagged),
    ),
  );
}

function confusionTable(judge, counts) {
  const levels = [...(counts.length === 3 ? "012" : "ab")];
  return table(
    [`Verdicts of ${judge}`, ...levels.map((each) => `>${each}`)],
    counts.map((row, index) => [`label ${levels[index]}`, ...row.map(plain)]),
  );
}
