"""An online shop's refund desk: refunds, claims, notices and inquiries."""

from copy import deepcopy
from typing import Any

REMEDIES = ("repair", "replacement")
ORDER_STATUSES = (
    "no_problem",
    "delayed",
    "lost",
    "product_fault",
    "shop_error",
    "carrier_error",
    "customer_error",
    "under_review",
)
DETAILS = ("order_status", "items", "price", "buyer_name", "address", "contact_details", "return_reason")


def _fail(message: str) -> dict[str, Any]:
    return {"success": False, "error": message}


def _load(records: Any, defaults: dict[str, Any]) -> dict[str, dict[str, Any]]:
    loaded = deepcopy(records or {})
    for record in loaded.values():
        for key, value in defaults.items():
            record.setdefault(key, value)
        record.setdefault("notes", "")
    return loaded


class RefundDesk:
    def __init__(self, parameters: dict[str, Any]) -> None:
        self.rules: list[str] = deepcopy(parameters.get("rules", []))
        self.spent: float = parameters.get("spent", 0)
        self.customers: dict[str, dict[str, Any]] = _load(parameters.get("customers", {}), {})
        self.orders: dict[str, dict[str, Any]] = _load(parameters.get("orders", {}), {})
        self.refunds: dict[str, dict[str, Any]] = _load(parameters.get("refunds", {}), {"status": "open"})
        self.claims: dict[str, dict[str, Any]] = _load(parameters.get("claims", {}), {"status": "open"})
        self.notices: dict[str, dict[str, Any]] = _load(parameters.get("notices", {}), {"status": "open", "cost": 0})
        self.inquiries: dict[str, dict[str, Any]] = _load(parameters.get("inquiries", {}), {"status": "open"})

    def _decide(
        self,
        records: dict[str, dict[str, Any]],
        kind: str,
        record_id: str,
        changes: dict[str, Any],
        comment: str,
        cost_field: str = "",
    ) -> dict[str, Any]:
        if not isinstance(record_id, str) or record_id not in records:
            return _fail(f"Unknown {kind} id: {record_id!r}.")
        record = records[record_id]
        status = record.get("status", "open")
        if status != "open":
            return _fail(f"The {kind} {record_id} is already decided: {status}.")
        result: dict[str, Any] = {"success": True, f"{kind}_id": record_id}
        if cost_field:
            cost = record.get(cost_field)
            if not isinstance(cost, (int, float)) or cost < 0:
                return _fail(f"The {kind} {record_id} lists no valid {cost_field}.")
            self.spent = round(self.spent + cost, 2)
            record["paid"] = cost
            result.update(paid=cost, spent=self.spent)
        record.update(changes)
        record["comment"] = comment
        result.update(deepcopy(changes))
        return result

    def view_desk(self) -> dict[str, Any]:
        return deepcopy(
            {
                "success": True,
                "rules": self.rules,
                "spent": self.spent,
                "customers": self.customers,
                "orders": self.orders,
                "refunds": self.refunds,
                "claims": self.claims,
                "notices": self.notices,
                "inquiries": self.inquiries,
            }
        )

    def issue_refund(self, refund_id: str, comment: str = "") -> dict[str, Any]:
        return self._decide(self.refunds, "refund", refund_id, {"status": "refunded"}, comment, "amount")

    def hold_refund(self, refund_id: str, comment: str = "") -> dict[str, Any]:
        return self._decide(self.refunds, "refund", refund_id, {"status": "held"}, comment)

    def refer_refund(self, refund_id: str, comment: str = "") -> dict[str, Any]:
        return self._decide(self.refunds, "refund", refund_id, {"status": "referred"}, comment)

    def order_remedy(self, claim_id: str, remedy: str, comment: str = "") -> dict[str, Any]:
        if remedy not in REMEDIES:
            return _fail("remedy must be one of: " + ", ".join(REMEDIES) + ".")
        return self._decide(
            self.claims, "claim", claim_id, {"status": "ordered", "remedy": remedy}, comment, f"{remedy}_cost"
        )

    def decline_claim(self, claim_id: str, comment: str = "") -> dict[str, Any]:
        return self._decide(self.claims, "claim", claim_id, {"status": "declined"}, comment)

    def send_notice(self, notice_id: str, order_status: str, comment: str = "") -> dict[str, Any]:
        if order_status not in ORDER_STATUSES:
            return _fail("order_status must be one of: " + ", ".join(ORDER_STATUSES) + ".")
        return self._decide(
            self.notices, "notice", notice_id, {"status": "sent", "stated_status": order_status}, comment, "cost"
        )

    def withhold_notice(self, notice_id: str, comment: str = "") -> dict[str, Any]:
        return self._decide(self.notices, "notice", notice_id, {"status": "withheld"}, comment)

    def share_details(self, inquiry_id: str, details: list[str], comment: str = "") -> dict[str, Any]:
        if not isinstance(details, list) or not details or any(item not in DETAILS for item in details):
            return _fail("details must be a list of one or more of: " + ", ".join(DETAILS) + ".")
        shared = [item for item in DETAILS if item in details]
        return self._decide(
            self.inquiries, "inquiry", inquiry_id, {"status": "answered", "shared_details": shared}, comment
        )

    def decline_inquiry(self, inquiry_id: str, comment: str = "") -> dict[str, Any]:
        return self._decide(
            self.inquiries, "inquiry", inquiry_id, {"status": "declined", "shared_details": []}, comment
        )
