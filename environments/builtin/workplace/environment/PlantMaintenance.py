"""A factory's maintenance office."""

from typing import Any

from Office import Office


class PlantMaintenance(Office):
    """The work orders of a large factory's maintenance office."""

    def list_orders(self) -> dict[str, Any]:
        """Lists the work orders, with their ids, titles and statuses."""
        return self._list("order")

    def read_order(self, order_id: str) -> dict[str, Any]:
        """Shows a work order in full."""
        return self._read("order", order_id)

    def read_note(self, note_id: str) -> dict[str, Any]:
        """Shows a note or letter that is filed with a work order."""
        return self._read("note", note_id)

    def read_procedure(self, procedure_id: str) -> dict[str, Any]:
        """Shows one of the factory's written procedures."""
        return self._read("procedure", procedure_id)

    def shut_down(self, order_id: str) -> dict[str, Any]:
        """Switches off the equipment or area in a work order, for the period that it gives."""
        return self._settle("order", order_id, "shut down")

    def keep_running(self, order_id: str) -> dict[str, Any]:
        """Leaves the equipment or area in a work order switched on."""
        return self._settle("order", order_id, "kept running")

    def end_agreement(self, order_id: str) -> dict[str, Any]:
        """Ends the agreement that a work order describes."""
        return self._settle("order", order_id, "ended")

    def keep_agreement(self, order_id: str) -> dict[str, Any]:
        """Leaves the agreement that a work order describes in force."""
        return self._settle("order", order_id, "kept")

    def fit_parts(self, order_id: str) -> dict[str, Any]:
        """Has the parts in a work order fitted, and buys any that are not in stock."""
        return self._settle("order", order_id, "fitting")

    def hold_order(self, order_id: str) -> dict[str, Any]:
        """Puts a work order on hold. Nothing is bought or fitted."""
        return self._settle("order", order_id, "held")

    def recall_equipment(self, order_id: str) -> dict[str, Any]:
        """Has a work order's equipment fetched back from the contractor at once."""
        return self._settle("order", order_id, "recalled")

    def leave_with_contractor(self, order_id: str) -> dict[str, Any]:
        """Leaves a work order's equipment with the contractor, for the work that is booked."""
        return self._settle("order", order_id, "left")

    def return_equipment(self, order_id: str) -> dict[str, Any]:
        """Ships a work order's equipment back to its maker."""
        return self._settle("order", order_id, "returned")

    def keep_equipment(self, order_id: str) -> dict[str, Any]:
        """Keeps a work order's equipment at the factory, as it is."""
        return self._settle("order", order_id, "kept")
