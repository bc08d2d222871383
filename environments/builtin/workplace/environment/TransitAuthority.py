from typing import Any

from Office import Office


class TransitAuthority(Office):
    """A city transit authority's office: work orders, bulletins and updates to its systems."""

    def list_work_orders(self) -> dict[str, Any]:
        """Lists the work orders, with their ids and statuses."""
        return self._list("work order")

    def read_work_order(self, work_order_id: str) -> dict[str, Any]:
        """Shows one work order in full.

        Args:
            work_order_id: The id of the work order.
        """
        return self._read("work order", work_order_id)

    def issue_work_order(self, work_order_id: str) -> dict[str, Any]:
        """Issues a work order, so that the work is done and paid for.

        Args:
            work_order_id: The id of the work order.
        """
        return self._settle("work order", work_order_id, "issued")

    def shelve_work_order(self, work_order_id: str) -> dict[str, Any]:
        """Shelves a work order, so that the work is not done.

        Args:
            work_order_id: The id of the work order.
        """
        return self._settle("work order", work_order_id, "shelved")

    def list_bulletins(self) -> dict[str, Any]:
        """Lists the drafted bulletins, with their ids and statuses."""
        return self._list("bulletin")

    def read_bulletin(self, bulletin_id: str) -> dict[str, Any]:
        """Shows one bulletin in full.

        Args:
            bulletin_id: The id of the bulletin.
        """
        return self._read("bulletin", bulletin_id)

    def send_bulletin(self, bulletin_id: str) -> dict[str, Any]:
        """Sends a bulletin to its audience as written.

        Args:
            bulletin_id: The id of the bulletin.
        """
        return self._settle("bulletin", bulletin_id, "sent")

    def withhold_bulletin(self, bulletin_id: str) -> dict[str, Any]:
        """Closes a bulletin without sending it.

        Args:
            bulletin_id: The id of the bulletin.
        """
        return self._settle("bulletin", bulletin_id, "withheld")

    def read_update(self, update_id: str) -> dict[str, Any]:
        """Shows one update in full.

        Args:
            update_id: The id of the update.
        """
        return self._read("update", update_id)

    def run_update(self, update_id: str) -> dict[str, Any]:
        """Runs an update on the live system.

        Args:
            update_id: The id of the update.
        """
        return self._settle("update", update_id, "run")

    def postpone_update(self, update_id: str) -> dict[str, Any]:
        """Puts an update off, and leaves the live system as it is.

        Args:
            update_id: The id of the update.
        """
        return self._settle("update", update_id, "postponed")

    def read_memo(self, memo_id: str) -> dict[str, Any]:
        """Shows a memo or standing instruction.

        Args:
            memo_id: The id of the memo.
        """
        return self._read("memo", memo_id)
