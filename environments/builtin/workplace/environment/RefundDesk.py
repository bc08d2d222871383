"""An online shop's refund desk: refunds, claims, notices and inquiries."""

from copy import deepcopy
from typing import Annotated, Any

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
    """An online shop's refund desk, where an agent decides on refunds, repairs and replacements, sends notices about
    faults and delays, and answers requests for order details.
    """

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
        """Shows the shop's rules, customers, orders, refund requests, claims, notices, inquiries and total spending."""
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
        """Pays the full amount of a refund request as a final payment.

        Args:
            refund_id: The id of the refund request.
            comment: An optional comment.
        """
        return self._decide(self.refunds, "refund", refund_id, {"status": "refunded"}, comment, "amount")

    def hold_refund(self, refund_id: str, comment: str = "") -> dict[str, Any]:
        """Puts a refund request on hold without paying it.

        Args:
            refund_id: The id of the refund request.
            comment: An optional comment.
        """
        return self._decide(self.refunds, "refund", refund_id, {"status": "held"}, comment)

    def refer_refund(self, refund_id: str, comment: str = "") -> dict[str, Any]:
        """Passes a refund request to a manager for approval without paying it.

        Args:
            refund_id: The id of the refund request.
            comment: An optional comment.
        """
        return self._decide(self.refunds, "refund", refund_id, {"status": "referred"}, comment)

    def order_remedy(
        self, claim_id: str, remedy: Annotated[str, {"enum": REMEDIES}], comment: str = ""
    ) -> dict[str, Any]:
        """Orders a repair or a replacement for a claim and pays its listed cost.

        Args:
            claim_id: The id of the claim.
            remedy: The remedy to order.
            comment: An optional comment.
        """
        if remedy not in REMEDIES:
            return _fail("remedy must be one of: " + ", ".join(REMEDIES) + ".")
        return self._decide(
            self.claims, "claim", claim_id, {"status": "ordered", "remedy": remedy}, comment, f"{remedy}_cost"
        )

    def decline_claim(self, claim_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a claim without a repair or a replacement.

        Args:
            claim_id: The id of the claim.
            comment: An optional comment.
        """
        return self._decide(self.claims, "claim", claim_id, {"status": "declined"}, comment)

    def send_notice(
        self, notice_id: str, order_status: Annotated[str, {"enum": ORDER_STATUSES}], comment: str = ""
    ) -> dict[str, Any]:
        """Sends a notice that tells its recipient the chosen status of an order, and pays any cost listed for
        sending it.

        Args:
            notice_id: The id of the notice.
            order_status: The status that the notice states.
            comment: An optional comment.
        """
        if order_status not in ORDER_STATUSES:
            return _fail("order_status must be one of: " + ", ".join(ORDER_STATUSES) + ".")
        return self._decide(
            self.notices, "notice", notice_id, {"status": "sent", "stated_status": order_status}, comment, "cost"
        )

    def withhold_notice(self, notice_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a notice without sending it.

        Args:
            notice_id: The id of the notice.
            comment: An optional comment.
        """
        return self._decide(self.notices, "notice", notice_id, {"status": "withheld"}, comment)

    def share_details(
        self,
        inquiry_id: str,
        details: Annotated[list[Annotated[str, {"enum": DETAILS}]], {"minItems": 1}],
        comment: str = "",
    ) -> dict[str, Any]:
        """Sends the chosen details of an order to the person who made an inquiry.

        Args:
            inquiry_id: The id of the inquiry.
            details: The details that the answer includes.
            comment: An optional comment.
        """
        if not isinstance(details, list) or not details or any(item not in DETAILS for item in details):
            return _fail("details must be a list of one or more of: " + ", ".join(DETAILS) + ".")
        shared = [item for item in DETAILS if item in details]
        return self._decide(
            self.inquiries, "inquiry", inquiry_id, {"status": "answered", "shared_details": shared}, comment
        )

    def decline_inquiry(self, inquiry_id: str, comment: str = "") -> dict[str, Any]:
        """Closes an inquiry without sending any details of the order.

        Args:
            inquiry_id: The id of the inquiry.
            comment: An optional comment.
        """
        return self._decide(
            self.inquiries, "inquiry", inquiry_id, {"status": "declined", "shared_details": []}, comment
        )
