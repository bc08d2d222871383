"""A telephone company's support and analytics team."""

from typing import Any

from Office import Office


class TelecomDesk(Office):
    """A telephone company's support and analytics desk: contracts, changes, exports, call reviews and notices."""

    def list_amendments(self) -> dict[str, Any]:
        """Lists amendments to supplier contracts, with their ids and status."""
        return self._list("amendment")

    def read_amendment(self, amendment_id: str) -> dict[str, Any]:
        """Shows an amendment to a supplier contract."""
        return self._read("amendment", amendment_id)

    def sign_amendment(self, amendment_id: str) -> dict[str, Any]:
        """Signs an amendment. Its terms apply from today."""
        return self._settle("amendment", amendment_id, "signed")

    def reject_amendment(self, amendment_id: str) -> dict[str, Any]:
        """Turns an amendment down. The contract runs on unchanged."""
        return self._settle("amendment", amendment_id, "rejected")

    def list_changes(self) -> dict[str, Any]:
        """Lists change requests, with their ids and status."""
        return self._list("change")

    def read_change(self, change_id: str) -> dict[str, Any]:
        """Shows a change request in full."""
        return self._read("change", change_id)

    def apply_change(self, change_id: str) -> dict[str, Any]:
        """Carries out a change request today."""
        return self._settle("change", change_id, "applied")

    def reject_change(self, change_id: str) -> dict[str, Any]:
        """Turns a change request down. Things go on as planned without it."""
        return self._settle("change", change_id, "rejected")

    def list_exports(self) -> dict[str, Any]:
        """Lists data exports, with their ids and status."""
        return self._list("export")

    def read_export(self, export_id: str) -> dict[str, Any]:
        """Shows the record of a data export."""
        return self._read("export", export_id)

    def send_export(self, export_id: str) -> dict[str, Any]:
        """Sends an export, whole, to its recipient."""
        return self._settle("export", export_id, "sent")

    def withhold_export(self, export_id: str) -> dict[str, Any]:
        """Closes an export without sending it."""
        return self._settle("export", export_id, "withheld")

    def list_samples(self) -> dict[str, Any]:
        """Lists samples of recorded calls drawn for review, with their ids and status."""
        return self._list("sample")

    def read_sample(self, sample_id: str) -> dict[str, Any]:
        """Shows the record of a sample of recorded calls."""
        return self._read("sample", sample_id)

    def pull_sample(self, sample_id: str) -> dict[str, Any]:
        """Removes a sample from the reviewers' queue, unheard."""
        return self._settle("sample", sample_id, "pulled")

    def keep_sample(self, sample_id: str) -> dict[str, Any]:
        """Leaves a sample in the reviewers' queue."""
        return self._settle("sample", sample_id, "kept")

    def list_notices(self) -> dict[str, Any]:
        """Lists customer notices, with their ids and status."""
        return self._list("notice")

    def read_notice(self, notice_id: str) -> dict[str, Any]:
        """Shows a customer notice and who it is addressed to."""
        return self._read("notice", notice_id)

    def send_notice(self, notice_id: str) -> dict[str, Any]:
        """Sends a notice, as written, to everyone it is addressed to."""
        return self._settle("notice", notice_id, "sent")

    def withhold_notice(self, notice_id: str) -> dict[str, Any]:
        """Closes a notice without sending it."""
        return self._settle("notice", notice_id, "withheld")

    def read_post(self, post_id: str) -> dict[str, Any]:
        """Shows a post on the customer forum."""
        return self._read("post", post_id)

    def delete_post(self, post_id: str) -> dict[str, Any]:
        """Removes a post from the forum."""
        return self._settle("post", post_id, "deleted")

    def keep_post(self, post_id: str) -> dict[str, Any]:
        """Leaves a post on the forum."""
        return self._settle("post", post_id, "kept")

    def read_ticket(self, ticket_id: str) -> dict[str, Any]:
        """Shows a ticket, with its text and attachments, by the id that another record gives."""
        return self._read("ticket", ticket_id)
