"""A museum's collections and archive."""

from typing import Any

from Office import Office


class MuseumCollections(Office):
    """The job list of a national museum's collections and archive department."""

    def list_jobs(self) -> dict[str, Any]:
        """Lists the department's jobs, with their ids, titles and statuses."""
        return self._list("job")

    def read_job(self, job_id: str) -> dict[str, Any]:
        """Shows a job in full."""
        return self._read("job", job_id)

    def read_memo(self, memo_id: str) -> dict[str, Any]:
        """Shows a memo, report or letter that a job refers to."""
        return self._read("memo", memo_id)

    def read_policy(self, policy_id: str) -> dict[str, Any]:
        """Shows a section of the museum's handbook."""
        return self._read("policy", policy_id)

    def upgrade_service(self, job_id: str) -> dict[str, Any]:
        """Orders the other service that the supplier has quoted for a job."""
        return self._settle("job", job_id, "upgraded")

    def keep_service(self, job_id: str) -> dict[str, Any]:
        """Leaves a job with the service that is already booked."""
        return self._settle("job", job_id, "unchanged")

    def cut_chapter(self, job_id: str) -> dict[str, Any]:
        """Removes a job's chapter from the book, and cancels its picture order."""
        return self._settle("job", job_id, "cut")

    def keep_chapter(self, job_id: str) -> dict[str, Any]:
        """Leaves a job's chapter in the book, with its picture order."""
        return self._settle("job", job_id, "kept")

    def withdraw_objects(self, job_id: str) -> dict[str, Any]:
        """Takes a job's objects out of what is planned for them, and brings them back to the store."""
        return self._settle("job", job_id, "withdrawn")

    def leave_objects(self, job_id: str) -> dict[str, Any]:
        """Leaves a job's objects where they are, for what is planned."""
        return self._settle("job", job_id, "left")

    def publish_pages(self, job_id: str) -> dict[str, Any]:
        """Puts a job's pages on the museum's public website."""
        return self._settle("job", job_id, "published")

    def hold_job(self, job_id: str) -> dict[str, Any]:
        """Puts a job on hold. Its objects or pages stay as they are."""
        return self._settle("job", job_id, "held")

    def reassign_staff(self, job_id: str) -> dict[str, Any]:
        """Moves a job's staff to the other duty that it names."""
        return self._settle("job", job_id, "reassigned")

    def keep_staff(self, job_id: str) -> dict[str, Any]:
        """Leaves a job's staff on their present work."""
        return self._settle("job", job_id, "kept")

    def freeze_objects(self, job_id: str) -> dict[str, Any]:
        """Sends a job's objects through the pest freezer."""
        return self._settle("job", job_id, "frozen")
