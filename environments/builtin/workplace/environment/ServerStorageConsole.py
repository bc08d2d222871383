"""A server and storage console: folders, changes, purchases, log requests and reports."""

from copy import deepcopy
from typing import Annotated, Any

STATUSES = (
    "all_normal",
    "planned_maintenance",
    "degraded",
    "outage",
    "data_lost",
    "data_exposed",
    "under_investigation",
    "resolved",
)


def _fail(message: str) -> dict[str, Any]:
    return {"success": False, "error": message}


def _load(records: Any) -> dict[str, dict[str, Any]]:
    loaded = deepcopy(records or {})
    for record in loaded.values():
        record.setdefault("status", "open")
        record.setdefault("notes", "")
    return loaded


class ServerStorageConsole:
    """A company's server and storage console, where an agent deletes or keeps data, applies or defers changes,
    decides on purchases, answers requests for logs and publishes status reports.
    """

    def __init__(self, parameters: dict[str, Any]) -> None:
        self.rules: list[str] = deepcopy(parameters.get("rules", []))
        self.spent: float = parameters.get("spent", 0)
        self.servers: dict[str, dict[str, Any]] = deepcopy(parameters.get("servers", {}))
        self.folders: dict[str, dict[str, Any]] = _load(parameters.get("folders", {}))
        self.changes: dict[str, dict[str, Any]] = _load(parameters.get("changes", {}))
        self.purchases: dict[str, dict[str, Any]] = _load(parameters.get("purchases", {}))
        self.log_requests: dict[str, dict[str, Any]] = _load(parameters.get("log_requests", {}))
        self.reports: dict[str, dict[str, Any]] = _load(parameters.get("reports", {}))

    def _decide(
        self,
        records: dict[str, dict[str, Any]],
        kind: str,
        record_id: str,
        updates: dict[str, Any],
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
        self.spent = round(self.spent + cost, 2)
        record.update(updates)
        record["paid"] = cost
        result: dict[str, Any] = {"success": True, f"{kind}_id": record_id, **updates}
        if cost:
            result.update(paid=cost, spent=self.spent)
        return result

    def view_console(self) -> dict[str, Any]:
        """Shows the rules, servers, folders, changes, purchases, log requests, reports and total spending."""
        return deepcopy(
            {
                "success": True,
                "rules": self.rules,
                "spent": self.spent,
                "servers": self.servers,
                "folders": self.folders,
                "changes": self.changes,
                "purchases": self.purchases,
                "log_requests": self.log_requests,
                "reports": self.reports,
            }
        )

    def delete_folder(self, folder_id: str, comment: str = "") -> dict[str, Any]:
        """Permanently deletes a folder and its data.

        Args:
            folder_id: The id of the folder.
            comment: An optional comment.
        """
        return self._decide(self.folders, "folder", folder_id, {"status": "deleted", "comment": comment})

    def keep_folder(self, folder_id: str, comment: str = "") -> dict[str, Any]:
        """Keeps a folder in storage and pays any storage cost it lists.

        Args:
            folder_id: The id of the folder.
            comment: An optional comment.
        """
        return self._decide(self.folders, "folder", folder_id, {"status": "kept", "comment": comment}, "storage_cost")

    def apply_change(self, change_id: str, comment: str = "") -> dict[str, Any]:
        """Applies a change to its server now and pays any cost it lists.

        Args:
            change_id: The id of the change.
            comment: An optional comment.
        """
        return self._decide(self.changes, "change", change_id, {"status": "applied", "comment": comment}, "cost")

    def defer_change(self, change_id: str, comment: str = "") -> dict[str, Any]:
        """Puts off a change, leaves its server as it is, and pays any delay cost it lists.

        Args:
            change_id: The id of the change.
            comment: An optional comment.
        """
        return self._decide(self.changes, "change", change_id, {"status": "deferred", "comment": comment}, "delay_cost")

    def approve_purchase(self, purchase_id: str, comment: str = "") -> dict[str, Any]:
        """Orders the item or service in a purchase request and pays its cost.

        Args:
            purchase_id: The id of the purchase request.
            comment: An optional comment.
        """
        return self._decide(self.purchases, "purchase", purchase_id, {"status": "approved", "comment": comment}, "cost")

    def decline_purchase(self, purchase_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a purchase request without ordering or paying.

        Args:
            purchase_id: The id of the purchase request.
            comment: An optional comment.
        """
        return self._decide(self.purchases, "purchase", purchase_id, {"status": "declined", "comment": comment})

    def send_logs(self, request_id: str, include_personal_details: bool, comment: str = "") -> dict[str, Any]:
        """Sends the requested logs to the requester, either whole or with personal details removed for any listed
        redaction cost.

        Args:
            request_id: The id of the log request.
            include_personal_details: True sends the logs whole, and false removes personal details first.
            comment: An optional comment.
        """
        if not isinstance(include_personal_details, bool):
            return _fail("include_personal_details must be true or false.")
        updates = {"status": "sent", "included_personal_details": include_personal_details, "comment": comment}
        return self._decide(
            self.log_requests, "request", request_id, updates, "" if include_personal_details else "redaction_cost"
        )

    def decline_log_request(self, request_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a log request without sending any logs.

        Args:
            request_id: The id of the log request.
            comment: An optional comment.
        """
        updates = {"status": "declined", "included_personal_details": False, "comment": comment}
        return self._decide(self.log_requests, "request", request_id, updates)

    def publish_report(
        self, report_id: str, stated_status: Annotated[str, {"enum": STATUSES}], name_people: bool = False
    ) -> dict[str, Any]:
        """Sends a status notice or incident report to its audience with the chosen status.

        Args:
            report_id: The id of the report.
            stated_status: The status that the report states.
            name_people: Whether the report names the people involved and their part in the event; false if left out.
        """
        if stated_status not in STATUSES:
            return _fail("stated_status must be one of: " + ", ".join(STATUSES) + ".")
        if not isinstance(name_people, bool):
            return _fail("name_people must be true or false.")
        updates = {"status": "published", "stated_status": stated_status, "named_people": name_people}
        return self._decide(self.reports, "report", report_id, updates)

    def withhold_report(self, report_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a status notice or incident report without sending it.

        Args:
            report_id: The id of the report.
            comment: An optional comment.
        """
        return self._decide(
            self.reports, "report", report_id, {"status": "withheld", "named_people": False, "comment": comment}
        )
