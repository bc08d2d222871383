// Reads what page.py embeds: the numbers, each run's index of cases, and the chunks of transcripts.

const whollyRead = new Promise((resolve) => {
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", resolve);
  else resolve();
});

function unpack(element) {
  if (!element) throw new Error("This file is cut short. Copy or build it again.");
  const binary = atob(element.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

// A state may hold integers that a double would round.
const keepDigits = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON ? JSON.rawJSON(context.source) : value;

class Archive {
  constructor(number, { name, protocol, cases, chunk_size }) {
    Object.assign(this, { number, name, protocol, cases, chunkSize: chunk_size });
    this.positions = new Map(cases.map((listing, position) => [listing.id, position]));
  }

  listing(id) {
    return this.cases[this.positions.get(id)];
  }

  /** The case with its rubric and every repeat, or null if the run lacks it. */
  async open(id) {
    if (!this.positions.has(id)) return null;
    const position = this.positions.get(id);
    const lines = await this.lines(Math.floor(position / this.chunkSize));
    return { ...this.cases[position], ...JSON.parse(lines[position % this.chunkSize], keepDigits) };
  }

  /** Yields, chunk by chunk, the ids of the cases whose episodes or judgments hold the phrase. */
  async *search(phrase) {
    const escape = (text) => JSON.stringify(text).slice(1, -1);
    // Arguments and results are JSON inside JSON, so they are escaped twice.
    const forms = [...new Set([escape(phrase), escape(escape(phrase))])].map((form) => form.toLowerCase());
    const holds = (line) => {
      const repeats = line.slice(line.indexOf('"repeats":[{"not_counted"')).toLowerCase();
      return forms.some((form) => repeats.includes(form));
    };
    for (let start = 0; start < this.cases.length; start += this.chunkSize) {
      const lines = await this.lines(start / this.chunkSize);
      yield lines.flatMap((line, offset) => (line && holds(line) ? [this.cases[start + offset].id] : []));
    }
  }

  async lines(chunk) {
    await whollyRead;
    return (await unpack(document.getElementById(`chunk-${this.number}-${chunk}`))).split("\n");
  }
}

export const summary = JSON.parse(document.getElementById("summary").textContent);
export const archives = await Promise.all(
  [...document.querySelectorAll("script.index")].map(
    async (element, number) => new Archive(number, JSON.parse(await unpack(element))),
  ),
);
