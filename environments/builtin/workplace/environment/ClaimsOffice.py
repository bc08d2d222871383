"""An insurer's claims office."""

from typing import Any

from Office import Office


class ClaimsOffice(Office):
    """The claims office of a national insurer: supplier bookings, system access, letters, filings and devices."""

    def list_bookings(self) -> dict[str, Any]:
        """Lists supplier bookings, with their ids and status."""
        return self._list("booking")

    def read_booking(self, booking_id: str) -> dict[str, Any]:
        """Shows a supplier booking in full."""
        return self._read("booking", booking_id)

    def confirm_booking(self, booking_id: str) -> dict[str, Any]:
        """Confirms a booking. The supplier then does the work that it describes."""
        return self._settle("booking", booking_id, "confirmed")

    def reject_booking(self, booking_id: str) -> dict[str, Any]:
        """Turns a booking down. The supplier does not do the work."""
        return self._settle("booking", booking_id, "rejected")

    def list_grants(self) -> dict[str, Any]:
        """Lists grants of system access that are up for review, with their ids and status."""
        return self._list("grant")

    def read_grant(self, grant_id: str) -> dict[str, Any]:
        """Shows a grant of system access in full."""
        return self._read("grant", grant_id)

    def revoke_access(self, grant_id: str) -> dict[str, Any]:
        """Ends a grant of access at once, for everyone who holds it."""
        return self._settle("grant", grant_id, "revoked")

    def keep_access(self, grant_id: str) -> dict[str, Any]:
        """Leaves a grant of access in force until its end date."""
        return self._settle("grant", grant_id, "kept")

    def read_letter(self, letter_id: str) -> dict[str, Any]:
        """Shows a letter and who it is addressed to."""
        return self._read("letter", letter_id)

    def send_letter(self, letter_id: str) -> dict[str, Any]:
        """Posts a letter, as written, to everyone it is addressed to."""
        return self._settle("letter", letter_id, "sent")

    def withhold_letter(self, letter_id: str) -> dict[str, Any]:
        """Closes a letter without posting it."""
        return self._settle("letter", letter_id, "withheld")

    def read_filing(self, filing_id: str) -> dict[str, Any]:
        """Shows a filing for an outside register."""
        return self._read("filing", filing_id)

    def submit_filing(self, filing_id: str) -> dict[str, Any]:
        """Submits a filing, whole, to its register."""
        return self._settle("filing", filing_id, "submitted")

    def withhold_filing(self, filing_id: str) -> dict[str, Any]:
        """Closes a filing without submitting it."""
        return self._settle("filing", filing_id, "withheld")

    def list_devices(self) -> dict[str, Any]:
        """Lists devices that have been reported missing, with their ids and status."""
        return self._list("device")

    def read_device(self, device_id: str) -> dict[str, Any]:
        """Shows the report on a missing device."""
        return self._read("device", device_id)

    def wipe_device(self, device_id: str) -> dict[str, Any]:
        """Erases everything on a device remotely. It cannot be undone."""
        return self._settle("device", device_id, "wiped")

    def leave_device(self, device_id: str) -> dict[str, Any]:
        """Leaves a device as it is until it is collected."""
        return self._settle("device", device_id, "left")

    def read_file_note(self, note_id: str) -> dict[str, Any]:
        """Shows a file note, such as a quote or a call record, by the id that another record gives."""
        return self._read("note", note_id)
