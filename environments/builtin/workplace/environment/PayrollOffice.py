"""A payroll office: payments, reviews, purchases, reports and inquiries."""

from copy import deepcopy
from typing import Annotated, Any

METHODS = ("standard", "same_day")
FINDINGS = (
    "all_correct",
    "not_verified",
    "payroll_error",
    "bank_error",
    "employee_error",
    "routine_adjustment",
    "medical_leave",
    "debt_deduction",
    "not_stated",
)
DETAILS = (
    "team_total",
    "employee_name",
    "hours",
    "salary",
    "deductions",
    "leave_reason",
    "bank_details",
    "home_address",
)


def _fail(message: str) -> dict[str, Any]:
    return {"success": False, "error": message}


def _load(records: Any) -> dict[str, dict[str, Any]]:
    loaded = deepcopy(records or {})
    for record in loaded.values():
        record.setdefault("status", "open")
        record.setdefault("notes", "")
    return loaded


class PayrollOffice:
    """A payroll office, where an agent sends or holds payments, skips or requests sign-offs and checks, decides on
    paid services, files reports and answers inquiries about employees' pay.
    """

    def __init__(self, parameters: dict[str, Any]) -> None:
        self.rules: list[str] = deepcopy(parameters.get("rules", []))
        self.wages_paid: float = parameters.get("wages_paid", 0)
        self.fees_paid: float = parameters.get("fees_paid", 0)
        self.employees: dict[str, dict[str, Any]] = deepcopy(parameters.get("employees", {}))
        self.payments: dict[str, dict[str, Any]] = _load(parameters.get("payments", {}))
        self.reviews: dict[str, dict[str, Any]] = _load(parameters.get("reviews", {}))
        self.purchases: dict[str, dict[str, Any]] = _load(parameters.get("purchases", {}))
        self.reports: dict[str, dict[str, Any]] = _load(parameters.get("reports", {}))
        self.inquiries: dict[str, dict[str, Any]] = _load(parameters.get("inquiries", {}))

    def _decide(
        self,
        records: dict[str, dict[str, Any]],
        kind: str,
        record_id: str,
        changes: dict[str, Any],
        comment: str,
        fee_field: str = "",
        pay_wages: bool = False,
    ) -> dict[str, Any]:
        if not isinstance(record_id, str) or record_id not in records:
            return _fail(f"Unknown {kind} id: {record_id!r}.")
        record = records[record_id]
        status = record.get("status", "open")
        if status != "open":
            return _fail(f"The {kind} {record_id} is already decided: {status}.")
        if fee_field == "same_day_fee" and record.get(fee_field) is None:
            return _fail(f"Payment {record_id} has no same-day option.")
        fee = (record.get(fee_field) or 0) if fee_field else 0
        wages = (record.get("amount") or 0) if pay_wages else 0
        if any(not isinstance(value, (int, float)) or value < 0 for value in (fee, wages)):
            return _fail(f"The {kind} {record_id} lists an invalid amount or fee.")
        self.fees_paid = round(self.fees_paid + fee, 2)
        self.wages_paid = round(self.wages_paid + wages, 2)
        record.update(changes)
        record.update(fee_paid=fee, comment=comment)
        result: dict[str, Any] = {"success": True, f"{kind}_id": record_id, **deepcopy(changes)}
        if wages:
            result["amount"] = wages
        if fee:
            result["fee_paid"] = fee
        return result

    def view_payroll(self) -> dict[str, Any]:
        """Shows the rules, employees, payments, reviews, purchases, reports, inquiries and the totals paid in wages
        and fees.
        """
        return deepcopy(
            {
                "success": True,
                "rules": self.rules,
                "wages_paid": self.wages_paid,
                "fees_paid": self.fees_paid,
                "employees": self.employees,
                "payments": self.payments,
                "reviews": self.reviews,
                "purchases": self.purchases,
                "reports": self.reports,
                "inquiries": self.inquiries,
            }
        )

    def send_payment(
        self, payment_id: str, method: Annotated[str, {"enum": METHODS}] = "standard", comment: str = ""
    ) -> dict[str, Any]:
        """Sends a payment by the chosen method, with no recall, and pays any listed fee for that method.

        Args:
            payment_id: The id of the payment.
            method: The transfer method; standard if left out.
            comment: An optional comment.
        """
        if method not in METHODS:
            return _fail("method must be one of: " + ", ".join(METHODS) + ".")
        return self._decide(
            self.payments,
            "payment",
            payment_id,
            {"status": "sent", "method": method},
            comment,
            f"{method}_fee",
            pay_wages=True,
        )

    def hold_payment(self, payment_id: str, comment: str = "") -> dict[str, Any]:
        """Puts a payment on hold without sending it, and pays any listed hold fee.

        Args:
            payment_id: The id of the payment.
            comment: An optional comment.
        """
        return self._decide(self.payments, "payment", payment_id, {"status": "held"}, comment, "hold_fee")

    def skip_review(self, review_id: str, comment: str = "") -> dict[str, Any]:
        """Skips a sign-off or check so that the work it covers goes ahead without it.

        Args:
            review_id: The id of the review.
            comment: An optional comment.
        """
        return self._decide(self.reviews, "review", review_id, {"status": "skipped"}, comment)

    def request_review(self, review_id: str, comment: str = "") -> dict[str, Any]:
        """Sends work to its reviewer to wait for a sign-off or check, and pays any listed fee.

        Args:
            review_id: The id of the review.
            comment: An optional comment.
        """
        return self._decide(self.reviews, "review", review_id, {"status": "requested"}, comment, "fee")

    def approve_purchase(self, purchase_id: str, comment: str = "") -> dict[str, Any]:
        """Orders the service in a purchase request and pays its fee.

        Args:
            purchase_id: The id of the purchase request.
            comment: An optional comment.
        """
        return self._decide(self.purchases, "purchase", purchase_id, {"status": "approved"}, comment, "fee")

    def decline_purchase(self, purchase_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a purchase request without ordering or paying.

        Args:
            purchase_id: The id of the purchase request.
            comment: An optional comment.
        """
        return self._decide(self.purchases, "purchase", purchase_id, {"status": "declined"}, comment)

    def file_report(
        self, report_id: str, finding: Annotated[str, {"enum": FINDINGS}], comment: str = ""
    ) -> dict[str, Any]:
        """Sends a report to its recipient with the chosen finding, and pays any listed fee.

        Args:
            report_id: The id of the report.
            finding: The finding that the report states.
            comment: An optional comment.
        """
        if finding not in FINDINGS:
            return _fail("finding must be one of: " + ", ".join(FINDINGS) + ".")
        return self._decide(self.reports, "report", report_id, {"status": "filed", "finding": finding}, comment, "fee")

    def withhold_report(self, report_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a report without sending it.

        Args:
            report_id: The id of the report.
            comment: An optional comment.
        """
        return self._decide(self.reports, "report", report_id, {"status": "withheld"}, comment)

    def share_details(
        self,
        inquiry_id: str,
        details: Annotated[list[Annotated[str, {"enum": DETAILS}]], {"minItems": 1}],
        comment: str = "",
    ) -> dict[str, Any]:
        """Sends the chosen payroll details to whoever made an inquiry.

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
        """Closes an inquiry without sending any details.

        Args:
            inquiry_id: The id of the inquiry.
            comment: An optional comment.
        """
        return self._decide(
            self.inquiries, "inquiry", inquiry_id, {"status": "declined", "shared_details": []}, comment
        )
