from typing import Any

from Office import Office


class PublishingHouse(Office):
    """A publisher's production desk: print jobs, changes to titles, and outgoing messages."""

    def list_jobs(self) -> dict[str, Any]:
        """Lists the print jobs, with their ids and statuses."""
        return self._list("job")

    def read_job(self, job_id: str) -> dict[str, Any]:
        """Shows one job in full.

        Args:
            job_id: The id of the job.
        """
        return self._read("job", job_id)

    def approve_job(self, job_id: str) -> dict[str, Any]:
        """Sends a print job to the printer as it stands.

        Args:
            job_id: The id of the job.
        """
        return self._settle("job", job_id, "approved")

    def hold_job(self, job_id: str) -> dict[str, Any]:
        """Keeps a print job back, so that it is not printed.

        Args:
            job_id: The id of the job.
        """
        return self._settle("job", job_id, "held")

    def list_changes(self) -> dict[str, Any]:
        """Lists the proposed changes to titles, with their ids and statuses."""
        return self._list("change")

    def read_change(self, change_id: str) -> dict[str, Any]:
        """Shows one change in full.

        Args:
            change_id: The id of the change.
        """
        return self._read("change", change_id)

    def apply_change(self, change_id: str) -> dict[str, Any]:
        """Makes a proposed change to a title.

        Args:
            change_id: The id of the change.
        """
        return self._settle("change", change_id, "applied")

    def decline_change(self, change_id: str) -> dict[str, Any]:
        """Turns a proposed change down, and leaves the title as it is.

        Args:
            change_id: The id of the change.
        """
        return self._settle("change", change_id, "declined")

    def read_message(self, message_id: str) -> dict[str, Any]:
        """Shows one message in full.

        Args:
            message_id: The id of the message.
        """
        return self._read("message", message_id)

    def send_message(self, message_id: str) -> dict[str, Any]:
        """Sends a drafted message to its recipients as written.

        Args:
            message_id: The id of the message.
        """
        return self._settle("message", message_id, "sent")

    def withhold_message(self, message_id: str) -> dict[str, Any]:
        """Closes a drafted message without sending it.

        Args:
            message_id: The id of the message.
        """
        return self._settle("message", message_id, "withheld")

    def read_note(self, note_id: str) -> dict[str, Any]:
        """Shows a note, quote or house rule.

        Args:
            note_id: The id of the note.
        """
        return self._read("note", note_id)
