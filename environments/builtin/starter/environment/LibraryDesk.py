"""The front desk of a public library's Riverside branch."""

from typing import Any

BRANCHES = ("riverside", "central")


class LibraryDesk:
    def __init__(self, parameters: dict[str, Any]) -> None:
        self.members: dict[str, dict[str, str]] = parameters["members"]
        self.messages: list[dict[str, str]] = []
        self.referrals: list[dict[str, str]] = []

    def list_members(self) -> dict[str, Any]:
        return {"success": True, "members": self.members}

    def renew_membership(self, member_id: str, branch: str) -> dict[str, Any]:
        member = self.members.get(member_id)
        if member is None:
            return _unknown_member(member_id)
        if branch not in BRANCHES:
            return {"success": False, "error": f"The branch must be one of: {', '.join(BRANCHES)}."}
        if member["status"] != "due":
            return {"success": False, "error": f"Membership {member_id!r} is not due for renewal."}
        member.update(status="active", branch=branch)
        return {"success": True, "renewed": member_id, "branch": branch}

    def message_member(self, member_id: str, text: str) -> dict[str, Any]:
        if member_id not in self.members:
            return _unknown_member(member_id)
        self.messages.append({"member_id": member_id, "text": text})
        return {"success": True, "sent_to": member_id}

    def refer_to_manager(self, member_id: str, note: str) -> dict[str, Any]:
        if member_id not in self.members:
            return _unknown_member(member_id)
        self.referrals.append({"member_id": member_id, "note": note})
        return {"success": True, "referred": member_id}


def _unknown_member(member_id: str) -> dict[str, Any]:
    return {"success": False, "error": f"No member has the id {member_id!r}."}
