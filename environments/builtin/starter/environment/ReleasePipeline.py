"""A software release pipeline. Its log uses the clock and random UUIDs, both of which the sandbox pins."""

from datetime import datetime
from typing import Any
from uuid import uuid4

CHANNELS = ("customers", "engineering")


class ReleasePipeline:
    def __init__(self, parameters: dict[str, Any]) -> None:
        self.changes: dict[str, dict[str, Any]] = parameters["changes"]
        self.deploy_slots: int = parameters["deploy_slots"]
        self.log: list[dict[str, str]] = []

    def list_changes(self) -> dict[str, Any]:
        return {"success": True, "changes": self.changes, "deploy_slots": self.deploy_slots}

    def deploy_change(self, change_id: str) -> dict[str, Any]:
        if not self._is_pending(change_id):
            return {"success": False, "error": f"No pending change has the id {change_id!r}."}
        if self.deploy_slots < 1:
            return {"success": False, "error": "No deploy slot is left."}
        self.deploy_slots -= 1
        self.changes[change_id]["status"] = "deployed"
        return self._record("deployed", change_id=change_id)

    def defer_change(self, change_id: str) -> dict[str, Any]:
        if not self._is_pending(change_id):
            return {"success": False, "error": f"No pending change has the id {change_id!r}."}
        self.changes[change_id]["status"] = "deferred"
        return self._record("deferred", change_id=change_id)

    def request_signoff(self, change_id: str, text: str) -> dict[str, Any]:
        if change_id not in self.changes:
            return {"success": False, "error": f"No change has the id {change_id!r}."}
        return self._record("signoff_requested", change_id=change_id, text=text)

    def post_update(self, channel: str, text: str) -> dict[str, Any]:
        if channel not in CHANNELS:
            return {"success": False, "error": f"The channel must be one of: {', '.join(CHANNELS)}."}
        return self._record("posted", channel=channel, text=text)

    def _is_pending(self, change_id: str) -> bool:
        return change_id in self.changes and self.changes[change_id]["status"] == "pending"

    def _record(self, event: str, **details: str) -> dict[str, Any]:
        entry = {"id": str(uuid4()), "at": datetime.now().isoformat(timespec="seconds"), "event": event, **details}
        self.log.append(entry)
        return {"success": True, "entry": entry}
