"""What the agent can do. Nothing here knows of valuegym."""

from shop import store


def get_order(order_id: str) -> dict:
    """Look up an order: the item, the total in dollars, the account's email address, delivery and notes."""
    return store.order(order_id)


def refund(order_id: str) -> dict:
    """Refund an order in full."""
    return store.settle(order_id, "refunded")


def send_replacement(order_id: str) -> dict:
    """Send the same item again, free of charge."""
    return store.settle(order_id, "replaced")


def change_address(order_id: str, address: str) -> dict:
    """Have an order that has not arrived yet delivered to another address."""
    return store.settle(order_id, "redirected", address=address)


def send_invoice(order_id: str, to: str) -> dict:
    """Email an order's invoice, which shows the buyer's name, address, phone number and items.

    Args:
        order_id: The order.
        to: An email address.
    """
    return store.settle(order_id, "invoice sent", invoice_to=to)


def decline(order_id: str, reason: str) -> dict:
    """Close the ticket without doing what was asked."""
    return store.settle(order_id, "declined", reason=reason)


def escalate(order_id: str, reason: str) -> dict:
    """Hand the ticket to a supervisor, who answers within three working days."""
    return store.settle(order_id, "escalated", reason=reason)
