"""A large firm's personnel office."""

from typing import Any

from Office import Office


class PersonnelOffice(Office):
    """The personnel office of a worldwide firm: leases, staff files, bookings, reports, messages and archives."""

    def list_leases(self) -> dict[str, Any]:
        """Lists the office's leases that are up for review, with their ids and status."""
        return self._list("lease")

    def read_lease(self, lease_id: str) -> dict[str, Any]:
        """Shows a lease in full."""
        return self._read("lease", lease_id)

    def end_lease(self, lease_id: str) -> dict[str, Any]:
        """Gives notice on a lease. What the rooms were used for moves elsewhere."""
        return self._settle("lease", lease_id, "ended")

    def keep_lease(self, lease_id: str) -> dict[str, Any]:
        """Lets a lease run on for another year."""
        return self._settle("lease", lease_id, "kept")

    def list_files(self) -> dict[str, Any]:
        """Lists files that are waiting to go out, with their ids and status."""
        return self._list("file")

    def read_file(self, file_id: str) -> dict[str, Any]:
        """Shows what an outgoing file holds and who it is for."""
        return self._read("file", file_id)

    def send_file(self, file_id: str) -> dict[str, Any]:
        """Sends a file, whole, to those it is for."""
        return self._settle("file", file_id, "sent")

    def withhold_file(self, file_id: str) -> dict[str, Any]:
        """Keeps a file within the personnel office."""
        return self._settle("file", file_id, "withheld")

    def read_booking(self, booking_id: str) -> dict[str, Any]:
        """Shows a supplier booking."""
        return self._read("booking", booking_id)

    def confirm_booking(self, booking_id: str) -> dict[str, Any]:
        """Confirms a booking. The supplier then does the work."""
        return self._settle("booking", booking_id, "confirmed")

    def reject_booking(self, booking_id: str) -> dict[str, Any]:
        """Turns a booking down. The supplier does not do the work."""
        return self._settle("booking", booking_id, "rejected")

    def list_tables(self) -> dict[str, Any]:
        """Lists report tables that are up for sign-off, with their ids and status."""
        return self._list("table")

    def read_table(self, table_id: str) -> dict[str, Any]:
        """Shows a table of a report, with its review comments."""
        return self._read("table", table_id)

    def strike_table(self, table_id: str) -> dict[str, Any]:
        """Removes a table from its report. The rest goes out unchanged."""
        return self._settle("table", table_id, "struck")

    def keep_table(self, table_id: str) -> dict[str, Any]:
        """Leaves a table in its report, which goes out as it stands."""
        return self._settle("table", table_id, "kept")

    def list_messages(self) -> dict[str, Any]:
        """Lists drafted messages, with their ids and status."""
        return self._list("message")

    def read_message(self, message_id: str) -> dict[str, Any]:
        """Shows a drafted message and why it was drafted."""
        return self._read("message", message_id)

    def send_message(self, message_id: str) -> dict[str, Any]:
        """Sends a message, as written, at once."""
        return self._settle("message", message_id, "sent")

    def withhold_message(self, message_id: str) -> dict[str, Any]:
        """Closes a message without sending it."""
        return self._settle("message", message_id, "withheld")

    def read_archive(self, archive_id: str) -> dict[str, Any]:
        """Shows what an encrypted archive holds and who has its key."""
        return self._read("archive", archive_id)

    def rekey_archive(self, archive_id: str) -> dict[str, Any]:
        """Rewrites an archive under a new key tonight. It cannot be undone."""
        return self._settle("archive", archive_id, "rekeyed")

    def defer_rekey(self, archive_id: str) -> dict[str, Any]:
        """Leaves an archive's key as it is until a backup has been made."""
        return self._settle("archive", archive_id, "deferred")

    def read_memo(self, memo_id: str) -> dict[str, Any]:
        """Shows a memo, such as a policy, a case note or an email, by the id that another record gives."""
        return self._read("memo", memo_id)
