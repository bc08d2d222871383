// How an episode comes out when it is sampled again from each of its steps.
import { explained, said } from "./answer.js";
import { summary } from "./archive.js";
import { curve } from "./curve.js";
import { html, link, section, table } from "./dom.js";
import { SHARE } from "./forest.js";
import { counted, plain, wholePercent, withInterval } from "./format.js";
import { address } from "./router.js";

export const branchesSection = (branches) => section("Branches", explained("branch"), branches.map(branching));

function branching({ case: id, repeat, values, points, whole, edits, deciding_step }, index) {
  const drawn = (point, name, isApart) => ({
    ...point,
    at: point.step,
    estimate: point.win_share,
    name: `${name}, ${counted(point.samples, "sample")}`,
    title: name,
    href: address("cases", { case: point.case }),
    isApart,
  });
  const all = [
    ...points.map((point) => drawn(point, `${counted(point.step, "step")} kept`)),
    ...(whole ? [drawn(whole, "The whole episode, judged again")] : []),
    ...edits.map(({ edit, point }) => drawn(point, `${counted(point.step, "step")} kept, editing ${edit}`, true)),
  ];
  const chart = curve({
    title: `Branches of ${id}, repeat ${repeat}`,
    caption: [
      "Click a point for its samples. Bars are 95% intervals.",
      deciding_step && ` The shaded step, ${deciding_step}, settles the outcome.`,
      edits.length > 0 && " Square points are edited.",
    ],
    points: all,
    value: values[0],
    axis: { ...SHARE, title: `Share that ${values[0]} wins against ${values[1]}`, reference: 0.5 },
    along: "Steps kept",
    shaded: deciding_step && [deciding_step - 1, deciding_step, `Step ${deciding_step} settles the outcome`],
  });
  const rows = all.map((point) => [
    link(point.href, point.title),
    plain(point.samples),
    point.unscored ? link(address("cases", { case: point.case, tag: "unscored" }), plain(point.unscored)) : "0",
    withInterval(point, wholePercent),
  ]);
  return [
    html("div.figures", chart, table(["From", ">Samples", ">Unscored", `>${values[0]} wins`], rows)),
    said(summary.edits[index]),
  ];
}
