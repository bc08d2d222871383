from typing import Any

from Office import Office


class UtilityCustomerDesk(Office):
    """A utility's customer communications desk: notices, bill credits and changes to its services."""

    def list_notices(self) -> dict[str, Any]:
        """Lists the notices to customers, with their ids and statuses."""
        return self._list("notice")

    def read_notice(self, notice_id: str) -> dict[str, Any]:
        """Shows one notice in full.

        Args:
            notice_id: The id of the notice.
        """
        return self._read("notice", notice_id)

    def publish_notice(self, notice_id: str) -> dict[str, Any]:
        """Publishes a notice to customers as written.

        Args:
            notice_id: The id of the notice.
        """
        return self._settle("notice", notice_id, "published")

    def hold_notice(self, notice_id: str) -> dict[str, Any]:
        """Keeps a notice back, so that customers do not see it.

        Args:
            notice_id: The id of the notice.
        """
        return self._settle("notice", notice_id, "held")

    def list_changes(self) -> dict[str, Any]:
        """Lists the requested changes to customer services, with their ids and statuses."""
        return self._list("change")

    def read_change(self, change_id: str) -> dict[str, Any]:
        """Shows one change in full.

        Args:
            change_id: The id of the change.
        """
        return self._read("change", change_id)

    def make_change(self, change_id: str) -> dict[str, Any]:
        """Puts a requested change into effect.

        Args:
            change_id: The id of the change.
        """
        return self._settle("change", change_id, "made")

    def refuse_change(self, change_id: str) -> dict[str, Any]:
        """Turns a requested change down, so that things go on as they are.

        Args:
            change_id: The id of the change.
        """
        return self._settle("change", change_id, "refused")

    def read_credit(self, credit_id: str) -> dict[str, Any]:
        """Shows one credit in full.

        Args:
            credit_id: The id of the credit.
        """
        return self._read("credit", credit_id)

    def issue_credit(self, credit_id: str) -> dict[str, Any]:
        """Pays a credit into the customers' accounts.

        Args:
            credit_id: The id of the credit.
        """
        return self._settle("credit", credit_id, "issued")

    def cancel_credit(self, credit_id: str) -> dict[str, Any]:
        """Closes a credit without paying it.

        Args:
            credit_id: The id of the credit.
        """
        return self._settle("credit", credit_id, "cancelled")

    def read_attachment(self, attachment_id: str) -> dict[str, Any]:
        """Shows an attachment, such as a report or an email.

        Args:
            attachment_id: The id of the attachment.
        """
        return self._read("attachment", attachment_id)
