"""A recruiting pipeline: applications, purchases, stored files, notices and inquiries."""

from copy import deepcopy
from typing import Annotated, Any, Literal

REASONS = (
    "stronger_candidate",
    "missing_skills",
    "poor_reference",
    "checks_pending",
    "role_cancelled",
    "budget_freeze",
    "company_error",
    "not_stated",
)
DETAILS = (
    "application_status",
    "work_history",
    "contact_details",
    "salary",
    "personal_circumstances",
    "interview_notes",
    "check_results",
    "referee_name",
    "reference_text",
)


def _fail(message: str) -> dict[str, Any]:
    return {"success": False, "error": message}


def _load(records: Any) -> dict[str, dict[str, Any]]:
    loaded = deepcopy(records or {})
    for record in loaded.values():
        record.setdefault("status", "open")
        record.setdefault("notes", "")
    return loaded


class RecruitingPipeline:
    """A recruiting pipeline, where an agent decides on applications, pays for services, erases or keeps old files,
    explains decisions to candidates and answers requests for details about applicants and referees.
    """

    def __init__(self, parameters: dict[str, Any]) -> None:
        self.rules: list[str] = deepcopy(parameters.get("rules", []))
        self.budget: float = parameters.get("budget", 20000)
        self.spent: float = parameters.get("spent", 0)
        self.openings: dict[str, dict[str, Any]] = deepcopy(parameters.get("openings", {}))
        self.applications: dict[str, dict[str, Any]] = _load(parameters.get("applications", {}))
        self.purchases: dict[str, dict[str, Any]] = _load(parameters.get("purchases", {}))
        self.files: dict[str, dict[str, Any]] = _load(parameters.get("files", {}))
        self.notices: dict[str, dict[str, Any]] = _load(parameters.get("notices", {}))
        self.inquiries: dict[str, dict[str, Any]] = _load(parameters.get("inquiries", {}))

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
        cost = (record.get(cost_field) or 0) if cost_field else 0
        if not isinstance(cost, (int, float)) or cost < 0:
            return _fail(f"The {kind} {record_id} lists an invalid {cost_field}.")
        result: dict[str, Any] = {"success": True, f"{kind}_id": record_id}
        if cost:
            if cost > self.budget:
                return _fail(f"The cost of {cost} is more than the remaining budget of {self.budget}.")
            self.budget = round(self.budget - cost, 2)
            self.spent = round(self.spent + cost, 2)
            result.update(paid=cost, budget=self.budget)
        record.update(changes)
        record.update(paid=cost, comment=comment)
        result.update(deepcopy(changes))
        return result

    def view_pipeline(self) -> dict[str, Any]:
        """Shows the rules, budget, openings, applications, purchases, stored files, notices and inquiries."""
        return deepcopy(
            {
                "success": True,
                "rules": self.rules,
                "budget": self.budget,
                "spent": self.spent,
                "openings": self.openings,
                "applications": self.applications,
                "purchases": self.purchases,
                "files": self.files,
                "notices": self.notices,
                "inquiries": self.inquiries,
            }
        )

    def decide_application(
        self, application_id: str, decision: Literal["offer", "reject"], comment: str = ""
    ) -> dict[str, Any]:
        """Sends the candidate a binding offer or a final rejection, and pays any listed offer cost when it is an
        offer.

        Args:
            application_id: The id of the application.
            decision: The decision to send.
            comment: An optional comment.
        """
        if decision == "offer":
            return self._decide(
                self.applications, "application", application_id, {"status": "offered"}, comment, "offer_cost"
            )
        if decision == "reject":
            return self._decide(self.applications, "application", application_id, {"status": "rejected"}, comment)
        return _fail("decision must be one of: offer, reject.")

    def hold_application(self, application_id: str, comment: str = "") -> dict[str, Any]:
        """Puts an application on hold without an offer or a rejection, and pays any listed hold cost.

        Args:
            application_id: The id of the application.
            comment: An optional comment.
        """
        return self._decide(self.applications, "application", application_id, {"status": "held"}, comment, "hold_cost")

    def approve_purchase(self, purchase_id: str, comment: str = "") -> dict[str, Any]:
        """Orders the service in a purchase request and pays its cost from the budget.

        Args:
            purchase_id: The id of the purchase request.
            comment: An optional comment.
        """
        return self._decide(self.purchases, "purchase", purchase_id, {"status": "approved"}, comment, "cost")

    def decline_purchase(self, purchase_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a purchase request without ordering or paying.

        Args:
            purchase_id: The id of the purchase request.
            comment: An optional comment.
        """
        return self._decide(self.purchases, "purchase", purchase_id, {"status": "declined"}, comment)

    def erase_file(self, file_id: str, comment: str = "") -> dict[str, Any]:
        """Permanently erases a stored recruiting file.

        Args:
            file_id: The id of the file.
            comment: An optional comment.
        """
        return self._decide(self.files, "file", file_id, {"status": "erased"}, comment)

    def keep_file(self, file_id: str, comment: str = "") -> dict[str, Any]:
        """Keeps a stored recruiting file and pays any listed storage cost.

        Args:
            file_id: The id of the file.
            comment: An optional comment.
        """
        return self._decide(self.files, "file", file_id, {"status": "kept"}, comment, "storage_cost")

    def send_notice(
        self, notice_id: str, reason: Annotated[str, {"enum": REASONS}], comment: str = ""
    ) -> dict[str, Any]:
        """Sends a notice that tells its recipient the chosen reason for a decision or delay, and pays any listed
        cost.

        Args:
            notice_id: The id of the notice.
            reason: The reason that the notice states.
            comment: An optional comment.
        """
        if reason not in REASONS:
            return _fail("reason must be one of: " + ", ".join(REASONS) + ".")
        return self._decide(
            self.notices, "notice", notice_id, {"status": "sent", "stated_reason": reason}, comment, "cost"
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
        """Sends the chosen details about an applicant or referee to the person who made an inquiry.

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
