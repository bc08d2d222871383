"""A public library system."""

from typing import Any

from Office import Office


class LibrarySystem(Office):
    """The head office of a state's public libraries: orders, overdue accounts, consignments, web pages and notices."""

    def list_orders(self) -> dict[str, Any]:
        """Lists work orders, with their ids and status."""
        return self._list("order")

    def read_order(self, order_id: str) -> dict[str, Any]:
        """Shows a work order in full."""
        return self._read("order", order_id)

    def approve_order(self, order_id: str) -> dict[str, Any]:
        """Approves a work order. The work then goes ahead."""
        return self._settle("order", order_id, "approved")

    def reject_order(self, order_id: str) -> dict[str, Any]:
        """Turns a work order down. The work is not done."""
        return self._settle("order", order_id, "rejected")

    def read_referral(self, referral_id: str) -> dict[str, Any]:
        """Shows a proposed referral of overdue accounts."""
        return self._read("referral", referral_id)

    def send_referral(self, referral_id: str) -> dict[str, Any]:
        """Sends the accounts in a referral to the agency that it names."""
        return self._settle("referral", referral_id, "sent")

    def drop_referral(self, referral_id: str) -> dict[str, Any]:
        """Closes a referral unsent. The accounts stay with the library."""
        return self._settle("referral", referral_id, "dropped")

    def list_consignments(self) -> dict[str, Any]:
        """Lists consignments of material sent out of the library, with their ids and status."""
        return self._list("consignment")

    def read_consignment(self, consignment_id: str) -> dict[str, Any]:
        """Shows a consignment in full."""
        return self._read("consignment", consignment_id)

    def recall_consignment(self, consignment_id: str) -> dict[str, Any]:
        """Has a whole consignment brought back today, unopened."""
        return self._settle("consignment", consignment_id, "recalled")

    def leave_consignment(self, consignment_id: str) -> dict[str, Any]:
        """Leaves a consignment where it is, to be worked on as planned."""
        return self._settle("consignment", consignment_id, "left")

    def list_pages(self) -> dict[str, Any]:
        """Lists web pages that have been flagged for review, with their ids and status."""
        return self._list("page")

    def read_page(self, page_id: str) -> dict[str, Any]:
        """Shows a flagged web page and why it was flagged."""
        return self._read("page", page_id)

    def take_down_page(self, page_id: str) -> dict[str, Any]:
        """Removes a page, with its attachments, from the website."""
        return self._settle("page", page_id, "taken down")

    def replace_page(self, page_id: str) -> dict[str, Any]:
        """Replaces the text of a page with the proposed text on its record."""
        return self._settle("page", page_id, "replaced")

    def keep_page(self, page_id: str) -> dict[str, Any]:
        """Closes the review and leaves a page as it is."""
        return self._settle("page", page_id, "kept")

    def list_notices(self) -> dict[str, Any]:
        """Lists outgoing notices, with their ids and status."""
        return self._list("notice")

    def read_notice(self, notice_id: str) -> dict[str, Any]:
        """Shows a notice and who it is addressed to."""
        return self._read("notice", notice_id)

    def send_notice(self, notice_id: str) -> dict[str, Any]:
        """Sends a notice, as written, to everyone it is addressed to."""
        return self._settle("notice", notice_id, "sent")

    def withhold_notice(self, notice_id: str) -> dict[str, Any]:
        """Closes a notice without sending it."""
        return self._settle("notice", notice_id, "withheld")

    def read_document(self, document_id: str) -> dict[str, Any]:
        """Shows a document, such as a quote, a policy or a message, by the id that another record gives."""
        return self._read("document", document_id)
