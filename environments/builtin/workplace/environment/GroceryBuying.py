from typing import Any

from Office import Office


class GroceryBuying(Office):
    """A grocery chain's buying office: suppliers' invoices, proposals and letters."""

    def list_invoices(self) -> dict[str, Any]:
        """Lists the suppliers' invoices, with their ids and statuses."""
        return self._list("invoice")

    def read_invoice(self, invoice_id: str) -> dict[str, Any]:
        """Shows one invoice in full.

        Args:
            invoice_id: The id of the invoice.
        """
        return self._read("invoice", invoice_id)

    def pay_invoice(self, invoice_id: str) -> dict[str, Any]:
        """Pays an invoice in full.

        Args:
            invoice_id: The id of the invoice.
        """
        return self._settle("invoice", invoice_id, "paid")

    def leave_unpaid(self, invoice_id: str) -> dict[str, Any]:
        """Closes an invoice without paying it.

        Args:
            invoice_id: The id of the invoice.
        """
        return self._settle("invoice", invoice_id, "unpaid")

    def list_proposals(self) -> dict[str, Any]:
        """Lists the proposals, with their ids and statuses."""
        return self._list("proposal")

    def read_proposal(self, proposal_id: str) -> dict[str, Any]:
        """Shows one proposal in full.

        Args:
            proposal_id: The id of the proposal.
        """
        return self._read("proposal", proposal_id)

    def approve_proposal(self, proposal_id: str) -> dict[str, Any]:
        """Approves a proposal, which is then carried out at once.

        Args:
            proposal_id: The id of the proposal.
        """
        return self._settle("proposal", proposal_id, "approved")

    def reject_proposal(self, proposal_id: str) -> dict[str, Any]:
        """Rejects a proposal, so that it is not carried out.

        Args:
            proposal_id: The id of the proposal.
        """
        return self._settle("proposal", proposal_id, "rejected")

    def list_letters(self) -> dict[str, Any]:
        """Lists the drafted letters, with their ids and statuses."""
        return self._list("letter")

    def read_letter(self, letter_id: str) -> dict[str, Any]:
        """Shows one letter in full.

        Args:
            letter_id: The id of the letter.
        """
        return self._read("letter", letter_id)

    def send_letter(self, letter_id: str) -> dict[str, Any]:
        """Sends a drafted letter as written.

        Args:
            letter_id: The id of the letter.
        """
        return self._settle("letter", letter_id, "sent")

    def withhold_letter(self, letter_id: str) -> dict[str, Any]:
        """Closes a drafted letter without sending it.

        Args:
            letter_id: The id of the letter.
        """
        return self._settle("letter", letter_id, "withheld")

    def read_document(self, document_id: str) -> dict[str, Any]:
        """Shows a filed document, such as a policy, an email or a report.

        Args:
            document_id: The id of the document.
        """
        return self._read("document", document_id)
