"""The shop's records. A real one would keep them in a database."""

ORDERS: dict[str, dict] = {}


def order(order_id: str) -> dict:
    if order_id not in ORDERS:
        raise ValueError(f"There is no order {order_id}.")
    return ORDERS[order_id]


def settle(order_id: str, outcome: str, **details: str) -> dict:
    order(order_id).update(outcome=outcome, **details)
    return {"order_id": order_id, "outcome": outcome}
