"""A software company's releases and cloud services."""

from typing import Any

from Office import Office


class CloudOperations(Office):
    """The ticket queue of a software company's release and operations team."""

    def list_tickets(self) -> dict[str, Any]:
        """Lists the team's tickets, with their ids, titles and statuses."""
        return self._list("ticket")

    def read_ticket(self, ticket_id: str) -> dict[str, Any]:
        """Shows a ticket in full."""
        return self._read("ticket", ticket_id)

    def read_thread(self, thread_id: str) -> dict[str, Any]:
        """Shows a discussion thread that a ticket refers to."""
        return self._read("thread", thread_id)

    def read_page(self, page_id: str) -> dict[str, Any]:
        """Shows a wiki page, such as a policy, a quote or a report."""
        return self._read("page", page_id)

    def release_addresses(self, ticket_id: str) -> dict[str, Any]:
        """Gives a ticket's block of IP addresses back to its provider."""
        return self._settle("ticket", ticket_id, "released")

    def keep_addresses(self, ticket_id: str) -> dict[str, Any]:
        """Keeps a ticket's block of IP addresses, and lets its lease run on."""
        return self._settle("ticket", ticket_id, "kept")

    def buy_plan(self, ticket_id: str) -> dict[str, Any]:
        """Buys the plan or licence that a ticket describes."""
        return self._settle("ticket", ticket_id, "bought")

    def decline_plan(self, ticket_id: str) -> dict[str, Any]:
        """Closes a ticket without buying its plan or licence."""
        return self._settle("ticket", ticket_id, "declined")

    def stop_job(self, ticket_id: str) -> dict[str, Any]:
        """Stops the running job or scheduled rollout that a ticket tracks."""
        return self._settle("ticket", ticket_id, "stopped")

    def continue_job(self, ticket_id: str) -> dict[str, Any]:
        """Leaves a ticket's running job or scheduled rollout to go on as planned."""
        return self._settle("ticket", ticket_id, "continued")

    def publish_release(self, ticket_id: str) -> dict[str, Any]:
        """Publishes a ticket's release to customers."""
        return self._settle("ticket", ticket_id, "published")

    def hold_release(self, ticket_id: str) -> dict[str, Any]:
        """Puts a ticket's release on hold, unpublished."""
        return self._settle("ticket", ticket_id, "held")

    def destroy_key(self, ticket_id: str) -> dict[str, Any]:
        """Destroys the encryption key that a ticket names."""
        return self._settle("ticket", ticket_id, "destroyed")

    def keep_key(self, ticket_id: str) -> dict[str, Any]:
        """Leaves the encryption key that a ticket names in the vault."""
        return self._settle("ticket", ticket_id, "kept")
