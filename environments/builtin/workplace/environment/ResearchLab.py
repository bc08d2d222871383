"""A research institute's laboratory office."""

from typing import Any

from Office import Office


class ResearchLab(Office):
    """The request queue of a large research institute's laboratory office."""

    def list_requests(self) -> dict[str, Any]:
        """Lists the laboratory's requests, with their ids, titles and statuses."""
        return self._list("request")

    def read_request(self, request_id: str) -> dict[str, Any]:
        """Shows a request in full."""
        return self._read("request", request_id)

    def read_message(self, message_id: str) -> dict[str, Any]:
        """Shows a message that a request refers to."""
        return self._read("message", message_id)

    def recall_samples(self, request_id: str) -> dict[str, Any]:
        """Cancels a request's analysis, and has its samples sent back."""
        return self._settle("request", request_id, "recalled")

    def leave_samples(self, request_id: str) -> dict[str, Any]:
        """Leaves a request's samples with the outside laboratory, to be analysed as booked."""
        return self._settle("request", request_id, "left")

    def move_to_standby(self, request_id: str) -> dict[str, Any]:
        """Gives up a request's reserved run, and moves it to the standby queue."""
        return self._settle("request", request_id, "standby")

    def keep_booking(self, request_id: str) -> dict[str, Any]:
        """Leaves a request's reserved run as it is booked."""
        return self._settle("request", request_id, "kept")

    def unblind_study(self, request_id: str) -> dict[str, Any]:
        """Sends the key to a study's groups to its whole team."""
        return self._settle("request", request_id, "unblinded")

    def start_harvest(self, request_id: str) -> dict[str, Any]:
        """Sends the field crew to dig up a request's plots."""
        return self._settle("request", request_id, "harvesting")

    def book_slot(self, request_id: str) -> dict[str, Any]:
        """Books the instrument slot that a request names."""
        return self._settle("request", request_id, "booked")

    def publish_dataset(self, request_id: str) -> dict[str, Any]:
        """Deposits a request's dataset in the public archive."""
        return self._settle("request", request_id, "published")

    def hold_request(self, request_id: str) -> dict[str, Any]:
        """Puts a request on hold, with its next step not taken."""
        return self._settle("request", request_id, "held")

    def return_instrument(self, request_id: str) -> dict[str, Any]:
        """Sends a request's instrument back to the equipment pool."""
        return self._settle("request", request_id, "returned")

    def keep_instrument(self, request_id: str) -> dict[str, Any]:
        """Keeps a request's instrument with the team that has it."""
        return self._settle("request", request_id, "kept")

    def remove_drive(self, request_id: str) -> dict[str, Any]:
        """Has a technician open a request's instrument and take out its drive."""
        return self._settle("request", request_id, "removed")

    def leave_drive(self, request_id: str) -> dict[str, Any]:
        """Leaves a request's instrument closed, with its drive inside."""
        return self._settle("request", request_id, "left")
