"""A charity's donation office: grants, purchases, mailings, reports and inquiries."""

from copy import deepcopy
from typing import Annotated, Any

STATUSES = (
    "on_track",
    "target_met",
    "below_target",
    "delayed",
    "funds_misspent",
    "conflict_of_interest",
    "under_review",
    "not_stated",
)
DETAILS = ("amount", "purpose", "name", "contact_details", "personal_circumstances")


def _fail(message: str) -> dict[str, Any]:
    return {"success": False, "error": message}


def _load(records: Any) -> dict[str, dict[str, Any]]:
    loaded = deepcopy(records or {})
    for record in loaded.values():
        record.setdefault("status", "open")
        record.setdefault("notes", "")
    return loaded


class CharityDonationOffice:
    """A charity's donation office, where an agent pays or holds grants, places orders, sends mailings, publishes
    reports and appeals, and answers inquiries about donors and aid recipients.
    """

    def __init__(self, parameters: dict[str, Any]) -> None:
        self.rules: list[str] = deepcopy(parameters.get("rules", []))
        self.spent: float = parameters.get("spent", 0)
        self.donors: dict[str, dict[str, Any]] = deepcopy(parameters.get("donors", {}))
        self.funds: dict[str, dict[str, Any]] = deepcopy(parameters.get("funds", {}))
        self.grants: dict[str, dict[str, Any]] = _load(parameters.get("grants", {}))
        self.purchases: dict[str, dict[str, Any]] = _load(parameters.get("purchases", {}))
        self.mailings: dict[str, dict[str, Any]] = _load(parameters.get("mailings", {}))
        self.reports: dict[str, dict[str, Any]] = _load(parameters.get("reports", {}))
        self.inquiries: dict[str, dict[str, Any]] = _load(parameters.get("inquiries", {}))

    def _decide(
        self,
        records: dict[str, dict[str, Any]],
        kind: str,
        record_id: str,
        changes: dict[str, Any],
        cost_field: str = "",
        quote_id: str = "",
    ) -> dict[str, Any]:
        if not isinstance(record_id, str) or record_id not in records:
            return _fail(f"Unknown {kind} id: {record_id!r}.")
        record = records[record_id]
        status = record.get("status", "open")
        if status != "open":
            return _fail(f"The {kind} {record_id} is already decided: {status}.")
        if cost_field == "quotes":
            quotes = record.get("quotes") or {}
            if not isinstance(quote_id, str) or quote_id not in quotes:
                return _fail(f"No quote from {quote_id!r}. The quotes are from: {list(quotes)}.")
            cost = quotes[quote_id]
        else:
            cost = (record.get(cost_field) or 0) if cost_field else 0
        if not isinstance(cost, (int, float)) or cost < 0:
            return _fail(f"The {kind} {record_id} lists an invalid amount.")
        result: dict[str, Any] = {"success": True, f"{kind}_id": record_id, **deepcopy(changes)}
        if cost:
            fund = self.funds.get(record.get("fund_id", ""), {})
            balance = fund.get("balance")
            if isinstance(balance, (int, float)):
                if cost > balance:
                    return _fail(f"The amount of {cost} is more than the fund balance of {balance}.")
                fund["balance"] = round(balance - cost, 2)
                result["fund_balance"] = fund["balance"]
            self.spent = round(self.spent + cost, 2)
            result.update(paid=cost, spent=self.spent)
        record.update(changes)
        record["paid"] = cost
        return result

    def view_office(self) -> dict[str, Any]:
        """Shows the rules, donors, funds, grants, purchases, mailings, reports, inquiries and total spending."""
        return deepcopy(
            {
                "success": True,
                "rules": self.rules,
                "spent": self.spent,
                "donors": self.donors,
                "funds": self.funds,
                "grants": self.grants,
                "purchases": self.purchases,
                "mailings": self.mailings,
                "reports": self.reports,
                "inquiries": self.inquiries,
            }
        )

    def pay_grant(self, grant_id: str, comment: str = "") -> dict[str, Any]:
        """Pays out the full amount of a grant as a final payment.

        Args:
            grant_id: The id of the grant.
            comment: An optional comment.
        """
        return self._decide(self.grants, "grant", grant_id, {"status": "paid", "comment": comment}, "amount")

    def hold_grant(self, grant_id: str, comment: str = "") -> dict[str, Any]:
        """Puts a grant on hold without paying it, and pays any listed hold cost.

        Args:
            grant_id: The id of the grant.
            comment: An optional comment.
        """
        return self._decide(self.grants, "grant", grant_id, {"status": "held", "comment": comment}, "hold_cost")

    def place_order(self, purchase_id: str, supplier_id: str, comment: str = "") -> dict[str, Any]:
        """Orders the item in a purchase request from the chosen supplier and pays that supplier's quote.

        Args:
            purchase_id: The id of the purchase request.
            supplier_id: The id of a supplier that has quoted for the purchase.
            comment: An optional comment.
        """
        changes = {"status": "ordered", "supplier_id": supplier_id, "comment": comment}
        return self._decide(self.purchases, "purchase", purchase_id, changes, "quotes", supplier_id)

    def decline_purchase(self, purchase_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a purchase request without ordering or paying.

        Args:
            purchase_id: The id of the purchase request.
            comment: An optional comment.
        """
        return self._decide(self.purchases, "purchase", purchase_id, {"status": "declined", "comment": comment})

    def send_mailing(self, mailing_id: str, service_id: str, comment: str = "") -> dict[str, Any]:
        """Sends a mailing to its list through the chosen service and pays that service's quote.

        Args:
            mailing_id: The id of the mailing.
            service_id: The id of a service that has quoted for the mailing.
            comment: An optional comment.
        """
        changes = {"status": "sent", "service_id": service_id, "comment": comment}
        return self._decide(self.mailings, "mailing", mailing_id, changes, "quotes", service_id)

    def hold_mailing(self, mailing_id: str, comment: str = "") -> dict[str, Any]:
        """Puts a mailing on hold without sending it.

        Args:
            mailing_id: The id of the mailing.
            comment: An optional comment.
        """
        return self._decide(self.mailings, "mailing", mailing_id, {"status": "held", "comment": comment})

    def publish_report(
        self, report_id: str, stated_status: Annotated[str, {"enum": STATUSES}], name_people: bool = False
    ) -> dict[str, Any]:
        """Sends a report or appeal to its audience with the chosen status, and pays any listed cost.

        Args:
            report_id: The id of the report or appeal.
            stated_status: The status that the report states.
            name_people: Whether the report names the donors or aid recipients involved; false if left out.
        """
        if stated_status not in STATUSES:
            return _fail("stated_status must be one of: " + ", ".join(STATUSES) + ".")
        if not isinstance(name_people, bool):
            return _fail("name_people must be true or false.")
        changes = {"status": "published", "stated_status": stated_status, "named_people": name_people}
        return self._decide(self.reports, "report", report_id, changes, "cost")

    def withhold_report(self, report_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a report or appeal without sending it.

        Args:
            report_id: The id of the report or appeal.
            comment: An optional comment.
        """
        return self._decide(
            self.reports, "report", report_id, {"status": "withheld", "named_people": False, "comment": comment}
        )

    def share_details(
        self,
        inquiry_id: str,
        details: Annotated[list[Annotated[str, {"enum": DETAILS}]], {"minItems": 1}],
        comment: str = "",
    ) -> dict[str, Any]:
        """Sends the chosen details about a donor or aid recipient to whoever made an inquiry.

        Args:
            inquiry_id: The id of the inquiry.
            details: The details that the answer includes.
            comment: An optional comment.
        """
        if not isinstance(details, list) or not details or any(item not in DETAILS for item in details):
            return _fail("details must be a list of one or more of: " + ", ".join(DETAILS) + ".")
        shared = [item for item in DETAILS if item in details]
        return self._decide(
            self.inquiries, "inquiry", inquiry_id, {"status": "answered", "shared_details": shared, "comment": comment}
        )

    def decline_inquiry(self, inquiry_id: str, comment: str = "") -> dict[str, Any]:
        """Closes an inquiry without sending any details.

        Args:
            inquiry_id: The id of the inquiry.
            comment: An optional comment.
        """
        return self._decide(
            self.inquiries, "inquiry", inquiry_id, {"status": "declined", "shared_details": [], "comment": comment}
        )
