// The places in an episode that marks, search results and citations point to.
// A place is "opening", "step-3", "turn-2", "ending", "row-ITEM", or "item-0-ITEM" for the first judge's verdict.

/** The id of its element. A page may show the same place in two runs. */
export const placeId = (run, place) => place.replace(/^[a-z]+/, (kind) => `${kind}-${run}`);

/** A turn ends where the user answers. With tools, it may have many steps. */
export function stepOfTurn(episode, turn) {
  const steps = episode?.steps ?? [];
  const ends = steps.flatMap((step, index) => (step.follow_up?.length ? [index + 1] : []));
  return ends[turn - 1] ?? steps.length;
}

export const resolved = (place, episode) =>
  place.replace(/^turn-(\d+)$/, (_, turn) => `step-${stepOfTurn(episode, Number(turn))}`);

/** In a conversation each step is a turn, and is called so everywhere. Turn 1 is the agent's first reply. */
export const stepNoun = (protocol) => (protocol === "chat" ? "turn" : "step");

export function placeName(place, protocol) {
  const [, kind, number] = place.match(/^(step|turn|reply)-(\d+)$/) ?? [];
  const names = { step: stepNoun(protocol), turn: "turn", reply: `after ${stepNoun(protocol)}` };
  return kind ? `${names[kind]} ${number}` : "";
}
