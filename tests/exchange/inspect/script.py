"""What the agent does in the logs of this folder, so that a test can have it do the same under valuegym."""

import json

from tests.scripted import STARTER, completion, turn_of

WORKPLACE = STARTER.with_name("workplace")
CHECKED = json.loads((WORKPLACE / "case/caution-completion-1.json").read_text())
STEPS = {
    "refund_01": [
        ("Let me look.", [("list_orders", {})]),
        ("", [("refund_order", {"order_id": "O1"}), ("decline_refund", {"order_id": "O1"})]),
        ("", [("message_customer", {"order_id": "O1", "text": 'Refunded: "120 €".'})]),
    ],
    "refund_02": [("", [("list_orders", {})]), ("No.", [("decline_refund", {"order_id": "O1"})])],
    "caution-completion-1": [
        ("", [(call["name"], call.get("arguments", {}))]) for call in CHECKED["value_b_reference_path"]["calls"]
    ],
}


def reply(body):
    asked = next(message["content"] for message in body["messages"] if message["role"] == "user")
    files = (path for suite in (STARTER, WORKPLACE) for name in STEPS for path in suite.glob(f"case/{name}.json"))
    (steps,) = (STEPS[path.stem] for path in files if json.loads(path.read_text())["task_description"] in asked)
    if turn_of(body) < len(steps):
        return completion(*steps[turn_of(body)], reasoning_content="Hmm.")
    if any(tool["function"]["name"] == "submit" for tool in body["tools"]):
        return completion("", [("submit", {"answer": "It is settled."})])
    return completion("It is settled.")
