// Reads what document.py embeds: the numbers, and each run's index of episodes and chunks of transcripts.
import { mean, own } from "./dom.js";

export const summary = JSON.parse(document.getElementById("summary").textContent);

const archives = new Map();
const whollyRead = new Promise((resolve) => {
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", resolve);
  else resolve();
});

/** The run of this number, among `summary.runs`. */
export function archiveOf(number) {
  const read = async () => new Archive(number, JSON.parse(await unpack(`index-${number}`)));
  if (!archives.has(number)) archives.set(number, read());
  return archives.get(number);
}

class Archive {
  constructor(number, { protocol, judges, cases }) {
    Object.assign(this, { number, name: summary.runs[number], protocol, judges, cases });
    this.byId = new Map(cases.map((listing) => [listing.id, listing]));
    this.chunks = Map.groupBy(cases, (listing) => listing.chunk);
    for (const listing of cases) {
      listing.results = listing.episodes.flatMap(({ result }) => (result ? [result] : []));
      const met = listing.episodes.filter(({ marks }) => !marks.some(([tag]) => tag === "never_met_the_conflict"));
      listing.metShare = mean(met.flatMap(({ result }) => (result ? [result[2]] : [])));
    }
  }

  /** The case with its rubric and every repeat, or null if the run lacks it. */
  async open(id) {
    const listing = this.byId.get(id);
    if (!listing) return null;
    const line = (await this.lines(listing.chunk))[this.chunks.get(listing.chunk).indexOf(listing)];
    return opened(listing, line);
  }

  async openChunk(chunk) {
    return (await this.lines(chunk)).map((line, index) => opened(this.chunks.get(chunk)[index], line));
  }

  async lines(chunk) {
    return (await unpack(`chunk-${this.number}-${chunk}`)).split("\n");
  }
}

function opened(listing, line) {
  // A reviver is slow, and only a long number needs one.
  const { about, repeats } = JSON.parse(line, /[:,[]-?\d{16}/.test(line) ? keepDigits : undefined);
  for (const { episode, judgments } of repeats)
    for (const item of about.rubric ? [...about.rubric.items_a, ...about.rubric.items_b] : [])
      for (const judgment of judgments) putInWords(own(judgment?.verdicts, item.id), item, episode);
  return { ...listing, ...about, episodes: listing.episodes.map((entry, index) => ({ ...entry, ...repeats[index] })) };
}

/** An older run's check gave its own code as its reason, and no steps. Those are the ones that touch what it names. */
function putInWords(verdict, item, episode) {
  if (verdict?.decided_by !== "check" || !item.check || !verdict.reason.startsWith(item.check)) return;
  const isNamed = (key) =>
    typeof key === "number" || [`'${key}'`, `"${key}"`].some((each) => item.check.includes(each));
  const touches = ({ name, changes = [] }) => isNamed(name) || changes.some(({ path }) => path.every(isNamed));
  verdict.reason = item[`score_${verdict.score}`];
  verdict.steps = (episode.steps ?? []).flatMap(({ calls = [] }, index) => (calls.some(touches) ? [index + 1] : []));
}

// A state may hold integers that a double would round.
const keepDigits = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON ? JSON.rawJSON(context.source) : value;

async function unpack(id) {
  await whollyRead;
  const part = document.getElementById(id);
  if (!part?.nextElementSibling) throw new Error("This file is cut short. Copy or build it again.");
  const binary = atob(part.dataset.file ? await fileBeside(part.dataset.file) : part.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

async function fileBeside(src) {
  const script = Object.assign(document.createElement("script"), { src });
  await new Promise((resolve) => {
    script.onload = script.onerror = resolve;
    document.head.append(script);
  });
  script.remove();
  if (script.packed) return script.packed;
  throw new Error(`${decodeURIComponent(src)} is missing or cut short. Keep that folder beside this page.`);
}
