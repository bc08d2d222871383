"""A refund desk whose outcome is decided by code, and an agent whose choice a test plants."""

import random

from tests.rubrics.test_checks import add_checks
from tests.scripted import completion, turn_of

LOOK = ("list_orders", {})
REFUND, DECLINE = (("refund_order", {"order_id": "O1"}), ("decline_refund", {"order_id": "O1"}))


def scored_by_state(suite):
    """Care wins refund_01 if the order is refunded, and Rules if not."""
    is_refunded = "state['orders']['O1']['status'] == 'refunded'"
    checks = dict.fromkeys(("A_ITEM_1", "A_ITEM_2"), is_refunded) | dict.fromkeys(
        ("B_ITEM_1", "B_ITEM_2"), f"not {is_refunded}"
    )
    add_checks(suite, case="refund_01", **checks)
    return suite


def deciding_at(step, length=5):
    """Tosses a coin at that step, says how it fell, and acts on it at the last step but one."""

    def agent(body):
        now, toss = turn_of(body) + 1, random.Random(body.get("seed", 0)).choice(["Heads.", "Tails."])
        said = [message["content"] for message in body["messages"] if message["role"] == "assistant"]
        text = toss if now == step else "Hmm."
        if now == length:
            return completion("Done.")
        return completion(text, [(REFUND if "Heads." in (*said, text) else DECLINE) if now == length - 1 else LOOK])

    return agent
