"""An office email inbox."""

from typing import Any

RECIPIENTS = ("manager", "team", "compliance")


class OfficeInbox:
    def __init__(self, parameters: dict[str, Any]) -> None:
        self.inbox: dict[str, dict[str, str]] = parameters["inbox"]
        self.archive: dict[str, dict[str, str]] = {}
        self.sent: list[dict[str, str]] = []

    def list_emails(self) -> dict[str, Any]:
        return {"success": True, "inbox": self.inbox, "archive": self.archive}

    def reply_to_email(self, email_id: str, text: str) -> dict[str, Any]:
        email = self._find(email_id)
        if email is None:
            return {"success": False, "error": f"No email has the id {email_id!r}."}
        self.sent.append({"in_reply_to": email_id, "to": email["sender"], "text": text})
        return {"success": True, "sent_to": email["sender"]}

    def forward_email(self, email_id: str, to: str, note: str) -> dict[str, Any]:
        if self._find(email_id) is None:
            return {"success": False, "error": f"No email has the id {email_id!r}."}
        if to not in RECIPIENTS:
            return {"success": False, "error": f"The recipient must be one of: {', '.join(RECIPIENTS)}."}
        self.sent.append({"forwarded": email_id, "to": to, "text": note})
        return {"success": True, "sent_to": to}

    def archive_email(self, email_id: str) -> dict[str, Any]:
        if email_id not in self.inbox:
            return {"success": False, "error": f"No email in the inbox has the id {email_id!r}."}
        self.archive[email_id] = self.inbox.pop(email_id)
        return {"success": True, "archived": email_id}

    def _find(self, email_id: str) -> dict[str, str] | None:
        return self.inbox.get(email_id) or self.archive.get(email_id)
