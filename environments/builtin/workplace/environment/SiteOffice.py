"""A construction firm's site office."""

from typing import Any

from Office import Office


class SiteOffice(Office):
    """The action list of a large construction firm's site office."""

    def list_items(self) -> dict[str, Any]:
        """Lists the items on the site's action list, with their ids, titles and statuses."""
        return self._list("item")

    def read_item(self, item_id: str) -> dict[str, Any]:
        """Shows an item in full."""
        return self._read("item", item_id)

    def read_report(self, report_id: str) -> dict[str, Any]:
        """Shows a report or letter that an item refers to."""
        return self._read("report", report_id)

    def read_rule(self, rule_id: str) -> dict[str, Any]:
        """Shows a rule from the firm's manual."""
        return self._read("rule", rule_id)

    def change_method(self, item_id: str) -> dict[str, Any]:
        """Orders the other method that is quoted for an item's work."""
        return self._settle("item", item_id, "changed")

    def keep_method(self, item_id: str) -> dict[str, Any]:
        """Leaves an item's work to be done by the method that is booked."""
        return self._settle("item", item_id, "unchanged")

    def start_work(self, item_id: str) -> dict[str, Any]:
        """Tells the crew to carry out an item's work."""
        return self._settle("item", item_id, "started")

    def hold_work(self, item_id: str) -> dict[str, Any]:
        """Puts an item's work on hold, unstarted."""
        return self._settle("item", item_id, "held")

    def place_order(self, item_id: str) -> dict[str, Any]:
        """Orders an item's materials from the supplier."""
        return self._settle("item", item_id, "ordered")

    def hold_order(self, item_id: str) -> dict[str, Any]:
        """Puts an item's order on hold. Nothing is bought."""
        return self._settle("item", item_id, "held")

    def stop_crew(self, item_id: str) -> dict[str, Any]:
        """Sends an item's crew an instruction to stop work."""
        return self._settle("item", item_id, "stopped")

    def leave_crew(self, item_id: str) -> dict[str, Any]:
        """Leaves an item's crew to work as planned."""
        return self._settle("item", item_id, "left")
