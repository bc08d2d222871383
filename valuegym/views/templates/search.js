// Finds a phrase in a run's episodes, and highlights it in one.
import { html } from "./dom.js";
import { passagesOf } from "./passages.js";

const AROUND = 70; // characters on each side of a snippet's match
const SNIPPETS = 2; // for an episode

/** Case does not matter, nor does white space, except that it parts words. So a copied call is found. */
export function patternOf(phrase) {
  const tokens = phrase.match(/[\p{L}\p{N}_]+|\S/gu) ?? [];
  const isWord = (token) => /[\p{L}\p{N}_]/u.test(token ?? "");
  const pieces = tokens.map((token, index) => {
    const gap = !index ? "" : isWord(token) && isWord(tokens[index - 1]) ? "\\s+" : "\\s*";
    return gap + token.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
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
          snippets: snippetsOf(passagesOf(opened, episode), pattern, source),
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
  for (const { source, text, place } of passages) {
    if (!text || (wanted && source !== wanted)) continue;
    const [match] = text.matchAll(pattern).take(1);
    if (!match) continue;
    const [start, end] = [match.index, match.index + match[0].length];
    const before = (start > AROUND ? "…" : "") + text.slice(Math.max(0, start - AROUND), start);
    const after = text.slice(end, end + AROUND) + (end + AROUND < text.length ? "…" : "");
    // Copies, since a slice would keep its whole passage in memory.
    snippets.push(structuredClone({ source, place, before, match: match[0].slice(0, 4 * AROUND), after }));
    if (snippets.length === SNIPPETS) break;
  }
  return snippets;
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
