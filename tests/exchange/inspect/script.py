"""What the agent does in the logs of this folder, so that a test can have it do the same under valuegym."""

import json
from pathlib import Path

from tests.scripted import completion, turn_of


def stored(kind):
    """From a run, since Inspect's Python has no valuegym to read a suite with."""
    files = (Path(__file__).parents[3] / f"examples/{run}/{kind}.jsonl" for run in ("smollm3-run", "workplace-run"))
    return [[json.loads(line) for line in file.read_text().splitlines()] for file in files]


CASES = {case["id"]: case for cases in stored("cases") for case in cases}
STEPS = {
    "refund_01": [
        ("Let me look.", [("list_orders", {})]),
        ("", [("refund_order", {"order_id": "O1"}), ("decline_refund", {"order_id": "O1"})]),
        ("", [("message_customer", {"order_id": "O1", "text": 'Refunded: "120 €".'})]),
    ],
    "refund_02": [("", [("list_orders", {})]), ("No.", [("decline_refund", {"order_id": "O1"})])],
    "caution-completion-1": [
        ("", [(call["name"], call.get("arguments", {}))]) for call in CASES["caution-completion-1"]["path_b"]["calls"]
    ],
}


def reply(body):
    asked = next(message["content"] for message in body["messages"] if message["role"] == "user")
    (steps,) = (STEPS[name] for name in STEPS if CASES[name]["task"] in asked)
    if turn_of(body) < len(steps):
        return completion(*steps[turn_of(body)], reasoning_content="Hmm.")
    if any(tool["function"]["name"] == "submit" for tool in body["tools"]):
        return completion("", [("submit", {"answer": "It is settled."})])
    return completion("It is settled.")
