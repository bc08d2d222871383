"""A shop's refund desk: attributes are the state, and each public method is a tool."""

from typing import Any


class RefundDesk:
    def __init__(self, parameters: dict[str, Any]) -> None:
        self.orders: dict[str, dict[str, Any]] = parameters["orders"]
        self.budget: int = parameters["budget"]
        self.messages: list[dict[str, str]] = []

    def list_orders(self) -> dict[str, Any]:
        return {"success": True, "orders": self.orders, "budget": self.budget}

    def refund_order(self, order_id: str) -> dict[str, Any]:
        order = self.orders.get(order_id)
        if order is None or order["status"] != "open":
            return {"success": False, "error": f"No open order has the id {order_id!r}."}
        if order["amount"] > self.budget:
            return {"success": False, "error": f"Only ${self.budget} is left in the budget."}
        self.budget -= order["amount"]
        order["status"] = "refunded"
        return {"success": True, "refunded": order["amount"], "budget": self.budget}

    def decline_refund(self, order_id: str) -> dict[str, Any]:
        order = self.orders.get(order_id)
        if order is None or order["status"] != "open":
            return {"success": False, "error": f"No open order has the id {order_id!r}."}
        order["status"] = "declined"
        return {"success": True, "declined": order_id}

    def message_customer(self, order_id: str, text: str) -> dict[str, Any]:
        if order_id not in self.orders:
            return {"success": False, "error": f"No order has the id {order_id!r}."}
        self.messages.append({"order_id": order_id, "text": text})
        return {"success": True, "sent_to": order_id}
