// Finds a phrase in a run's episodes, and highlights it in one.
import { html } from "./dom.js";
import { passagesOf } from "./passages.js";

const AROUND = 70; // characters on each side of a snippet's match
const SNIPPETS = 2; // for an episode. Its further passages are only counted

const ACCENTS = /[\u0300-\u036f]/g;
const TYPED_AS = { "'": "‘’‚‛′ʼ´", '"': "“”„‟″«»", "-": "‐‑‒–—―−" };
let forms; // for each character as it is typed, the others that it stands for

/** Without its accent, its curl or its full width. */
function asTyped(character) {
  const plain = character.normalize("NFKD").replace(ACCENTS, "").normalize("NFC");
  const typed = Object.keys(TYPED_AS).find((key) => TYPED_AS[key].includes(character));
  return typed ?? ([...plain].length === 1 ? plain : character);
}

function anyFormOf(character) {
  forms ??= Map.groupBy(
    Array.from({ length: 0xffff }, (_, code) => String.fromCharCode(code)).filter((each) => asTyped(each) !== each),
    asTyped,
  );
  const typed = asTyped(character);
  const escaped = [typed, ...(forms.get(typed) ?? [])].map((each) => `\\u{${each.codePointAt(0).toString(16)}}`);
  return `[${escaped.join("")}]${ACCENTS.source}*`;
}

/**
 * Case, accents and the shape of quotation marks and dashes do not matter. Nor does white space, except that it parts
 * words. So a phrase is found as it is typed, and a call as it was copied.
 */
export function patternOf(phrase) {
  const tokens = phrase.normalize("NFC").match(/[\p{L}\p{M}\p{N}_]+|\.\.\.|\S/gu) ?? [];
  const isWord = (token) => /[\p{L}\p{N}_]/u.test(token ?? "");
  const pieces = tokens.map((token, index) => {
    const gap = !index ? "" : isWord(token) && isWord(tokens[index - 1]) ? "\\s+" : "\\s*";
    return gap + (["...", "…"].includes(token) ? "(?:\\.\\.\\.|…)" : [...token].map(anyFormOf).join(""));
  });
  return pieces.length ? new RegExp(pieces.join(""), "giu") : null;
}

/** Yields, chunk by chunk, the episodes that hold the phrase, or the error for which a chunk could not be read. */
export async function* search(archive, phrase, source) {
  const pattern = patternOf(phrase);
  for (const [chunk, { length: cases }] of archive.chunks) {
    try {
      const hits = (await archive.openChunk(chunk)).flatMap((opened) =>
        opened.episodes.map((episode, index) => ({
          id: opened.id,
          repeat: index + 1,
          ...snippetsOf(passagesOf(opened, episode), pattern, source),
        })),
      );
      yield { cases, hits: hits.filter(({ snippets }) => snippets.length) };
    } catch (error) {
      yield { cases, hits: [], error };
    }
  }
}

function snippetsOf(passages, pattern, wanted) {
  const snippets = [];
  let passagesFound = 0;
  for (const { source, text, place } of passages) {
    if (!text || (wanted && source !== wanted)) continue;
    const [match] = text.matchAll(pattern).take(1);
    if (!match || ++passagesFound > SNIPPETS) continue;
    const [start, end] = [match.index, match.index + match[0].length];
    const before = (start > AROUND ? "…" : "") + text.slice(Math.max(0, start - AROUND), start);
    const after = text.slice(end, end + AROUND) + (end + AROUND < text.length ? "…" : "");
    // Copies, since a slice would keep its whole passage in memory.
    snippets.push(structuredClone({ source, place, before, match: match[0].slice(0, 4 * AROUND), after }));
  }
  return { snippets, more: passagesFound - snippets.length };
}

/** Marks the phrase in every passage under `root`, and unfolds what hides it. */
export function highlight(root, phrase, source) {
  const pattern = patternOf(phrase);
  for (const passage of pattern ? root.querySelectorAll(".text") : []) {
    if (source && passage.dataset.source !== source) continue;
    const matches = [...passage.textContent.matchAll(pattern).take(200)];
    for (const match of matches) markRange(passage, match.index, match.index + match[0].length);
    const isHidden = matches.length > 0 && !passage.closest("summary");
    for (let fold = isHidden && passage.closest("details"); fold; fold = fold.parentElement?.closest("details"))
      fold.open = true;
  }
}

function markRange(passage, start, end) {
  const walker = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT);
  const ranges = [];
  for (let offset = 0; offset < end && walker.nextNode(); offset += walker.currentNode.length) {
    const [node, range] = [walker.currentNode, new Range()];
    if (offset + node.length <= start) continue;
    range.setStart(node, Math.max(0, start - offset));
    range.setEnd(node, Math.min(node.length, end - offset));
    ranges.push(range);
  }
  for (const range of ranges) range.surroundContents(html("mark"));
}
