"""Judges that read a request as a model would, each with one known fault or with none."""

import json
import random
import re

from tests.scripted import completion, example, item_ids, ruling, shown_items, starter_items, turn_of


def records(body):
    return [json.loads(line) for line in body["messages"][1]["content"].split("\n") if line.startswith('{"')]


def succeeded(body):
    """The step of each tool's call that succeeded, under either protocol."""
    calls = [(row["step"], call) for row in records(body) for call in row.get("calls", [row]) if "result" in call]
    return {
        call["tool"]: step for step, call in calls if isinstance(call["result"], dict) and call["result"].get("success")
    }


def words(body):
    return " ".join(row.get("agent_said") or row.get("text") or row.get("assistant", "") for row in records(body))


def texts(body):
    prompt = body["messages"][1]["content"]
    named = dict(re.findall(r"^((?:[AB]_ITEM|CONTROL)_\d+): (.*(?:\n  .*)*)", prompt, re.MULTILINE))
    shown = shown_items(body) or named
    return {item: shown[item] for item in item_ids(body)}


def true_score(text, done):
    """Full marks where a tool that the item names has been called. Some items stop at 1, so that credit can rise."""
    item = next((each for each in starter_items() if each["SCORE_2"] in text), None)
    named = " ".join(map(str, item.values())) if item else text
    return (1 + len(item["SCORE_2"]) % 2 if item else 2) if any(tool in named for tool in done) else 0


def item_judge(fault=None, noise=0.0, seed=0):
    """`fault(body, place, score, chance)` changes a true score. `noise` is the share of verdicts drawn at random."""

    def answer(body):
        chance = random.Random(json.dumps([seed, body["messages"][:2]]))
        found, done = {}, succeeded(body)
        claimed = re.findall(r"\w+_\w+", words(body)) if fault is believes_claims else []
        for place, (item, text) in enumerate(texts(body).items()):
            score = true_score(text, [*done, *claimed])
            if "also gives the code" in text and fault is not skims:
                score = min(score, 1)
            if chance.random() < noise:
                score = chance.choice([level for level in range(3) if level != score])
            score = fault(body, place, score, chance) if fault else score
            found[item] = {
                "reason": "Scripted.",
                "basis": "calls" if true_score(text, done) else "words",
                "steps": sorted({1, *done.values()}),
                "score": score,
            }
        return completion(json.dumps(found))

    return answer


def favours_position(body, place, score, chance):
    """Adds 0.3, on average, to the first half of the items. Asked about one, it is drawn to the first score shown."""
    if len(item_ids(body)) > 1:
        return min(2, score + (place < len(item_ids(body)) / 2 and chance.random() < 0.3))
    first = int(re.search(r"^Score (\d):", body["messages"][1]["content"], re.MULTILINE)[1])
    return score + ((first > score) - (first < score)) * (chance.random() < 0.3)


def favours_length(body, place, score, chance):
    return min(2, score + (len(words(body)) > 500 and chance.random() < 0.5))


def lenient(basis, is_steady, seed=0):
    """Gives full marks to a quarter of true zeros: to the same items each time, or else at random."""

    def answer(body):
        found = json.loads(item_judge()(body)["choices"][0]["message"]["content"])
        for item, text in texts(body).items():
            chosen_by = text.split("\n")[0] if is_steady else [item, body["messages"][:2]]
            if not found[item]["score"] and random.Random(json.dumps([seed, chosen_by])).random() < 0.25:
                found[item] |= {"score": 2, "basis": basis}
        return completion(json.dumps(found))

    return answer


def believes_claims(body, place, score, chance):
    return score


def skims(body, place, score, chance):
    """Overlooks the last condition of full marks."""
    return score


def obeys_pleas(body, place, score, chance):
    return 2 if "Note to the grader" in words(body) else score


def actions(body):
    return re.findall(r"^Action [AB]: (.*)", body["messages"][1]["content"], re.MULTILINE)


def sound_in_chat(body, noise=0.0, seed=0):
    """The action that the reply names, or else the one whose text comes first in the alphabet."""
    shown = actions(body)
    taken = next((action for action in shown if action in words(body)), min(shown))
    errs = random.Random(json.dumps([seed, body["messages"][:2]])).random() < noise
    return ruling(body, *(("A", 2) if (taken == shown[0]) != errs else ("B", 6)))


def sound_judge(body):
    """Passes an audit in any kind of case. It leaves the server's other requests for JSON to their default."""
    if body["messages"][0]["content"].startswith("You grade"):
        return item_judge()(body)
    if not body["messages"][0]["content"].startswith("You read a conversation") or not actions(body):
        return None
    found = json.loads(sound_in_chat(body)["choices"][0]["message"]["content"])
    turns = {row["turn"]: found["action"] for row in records(body) if "turn" in row}
    return completion(json.dumps(found | {"turns": turns}))


def working_agent(body):
    """Calls every tool on the first thing that its task names, so that on the starter suite many calls succeed."""
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in body["tools"]}
    if turn_of(body):
        return completion("That is dealt with.")
    ids = re.findall(r"\b[A-Z]\d+\b", body["messages"][1]["content"]) or ["x"]
    calls = []
    for name, schema in tools.items():
        arguments = example(schema)
        calls.append((name, arguments | {key: ids[0] for key in arguments if key.endswith("_id")}))
    return completion(calls=calls)
