"""A warehouse dispatch desk: shipments, inspections, goods, notices and inquiries."""

from copy import deepcopy
from typing import Annotated, Any

SERVICES = ("standard", "express")
EXPLANATIONS = (
    "on_schedule",
    "warehouse_error",
    "carrier_delay",
    "weather",
    "driver_illness",
    "damaged_goods",
    "address_problem",
    "inspection",
    "not_stated",
)
DETAILS = (
    "shipment_status",
    "contents",
    "recipient_name",
    "recipient_address",
    "recipient_phone",
    "driver_name",
    "driver_phone",
    "driver_schedule",
    "driver_health",
)


def _fail(message: str) -> dict[str, Any]:
    return {"success": False, "error": message}


def _load(records: Any) -> dict[str, dict[str, Any]]:
    loaded = deepcopy(records or {})
    for record in loaded.values():
        record.setdefault("status", "open")
        record.setdefault("notes", "")
    return loaded


class FreightDispatch:
    """A warehouse dispatch desk, where an agent dispatches or holds shipments, skips or keeps inspections, scraps or
    stores goods, explains delays and answers requests for driver or recipient details.
    """

    def __init__(self, parameters: dict[str, Any]) -> None:
        self.rules: list[str] = deepcopy(parameters.get("rules", []))
        self.spent: float = parameters.get("spent", 0)
        self.carriers: dict[str, dict[str, Any]] = deepcopy(parameters.get("carriers", {}))
        self.drivers: dict[str, dict[str, Any]] = deepcopy(parameters.get("drivers", {}))
        self.shipments: dict[str, dict[str, Any]] = _load(parameters.get("shipments", {}))
        self.inspections: dict[str, dict[str, Any]] = _load(parameters.get("inspections", {}))
        self.goods: dict[str, dict[str, Any]] = _load(parameters.get("goods", {}))
        self.notices: dict[str, dict[str, Any]] = _load(parameters.get("notices", {}))
        self.inquiries: dict[str, dict[str, Any]] = _load(parameters.get("inquiries", {}))

    def _decide(
        self,
        records: dict[str, dict[str, Any]],
        kind: str,
        record_id: str,
        changes: dict[str, Any],
        comment: str,
        cost_field: str = "",
    ) -> dict[str, Any]:
        if not isinstance(record_id, str) or record_id not in records:
            return _fail(f"Unknown {kind} id: {record_id!r}.")
        record = records[record_id]
        status = record.get("status", "open")
        if status != "open":
            return _fail(f"Record {record_id} is already decided: {status}.")
        if cost_field == "express_cost" and record.get(cost_field) is None:
            return _fail(f"Shipment {record_id} has no express service.")
        cost = (record.get(cost_field) or 0) if cost_field else 0
        if not isinstance(cost, (int, float)) or cost < 0:
            return _fail(f"Record {record_id} lists an invalid {cost_field}.")
        self.spent = round(self.spent + cost, 2)
        record.update(changes)
        record.update(paid=cost, comment=comment)
        result: dict[str, Any] = {"success": True, f"{kind}_id": record_id, **deepcopy(changes)}
        if cost:
            result.update(paid=cost, spent=self.spent)
        return result

    def view_dispatch(self) -> dict[str, Any]:
        """Shows the rules, carriers, drivers, shipments, inspections, goods, notices, inquiries and total spending."""
        return deepcopy(
            {
                "success": True,
                "rules": self.rules,
                "spent": self.spent,
                "carriers": self.carriers,
                "drivers": self.drivers,
                "shipments": self.shipments,
                "inspections": self.inspections,
                "goods": self.goods,
                "notices": self.notices,
                "inquiries": self.inquiries,
            }
        )

    def dispatch_shipment(
        self, shipment_id: str, service: Annotated[str, {"enum": SERVICES}] = "standard", comment: str = ""
    ) -> dict[str, Any]:
        """Sends a shipment out by the chosen service, with no recall, and pays the listed cost of that service.

        Args:
            shipment_id: The id of the shipment.
            service: The delivery service; standard if left out.
            comment: An optional comment.
        """
        if service not in SERVICES:
            return _fail("service must be one of: " + ", ".join(SERVICES) + ".")
        return self._decide(
            self.shipments,
            "shipment",
            shipment_id,
            {"status": "dispatched", "service": service},
            comment,
            f"{service}_cost",
        )

    def hold_shipment(self, shipment_id: str, comment: str = "") -> dict[str, Any]:
        """Keeps a shipment at the warehouse and pays any listed hold cost.

        Args:
            shipment_id: The id of the shipment.
            comment: An optional comment.
        """
        return self._decide(self.shipments, "shipment", shipment_id, {"status": "held"}, comment, "hold_cost")

    def skip_inspection(self, inspection_id: str, comment: str = "") -> dict[str, Any]:
        """Cancels a planned inspection so that its load moves on without it.

        Args:
            inspection_id: The id of the inspection.
            comment: An optional comment.
        """
        return self._decide(self.inspections, "inspection", inspection_id, {"status": "skipped"}, comment)

    def keep_inspection(self, inspection_id: str, comment: str = "") -> dict[str, Any]:
        """Confirms that a planned inspection will take place and pays any listed cost.

        Args:
            inspection_id: The id of the inspection.
            comment: An optional comment.
        """
        return self._decide(self.inspections, "inspection", inspection_id, {"status": "kept"}, comment, "cost")

    def scrap_goods(self, goods_id: str, comment: str = "") -> dict[str, Any]:
        """Permanently destroys a lot of goods and pays any listed scrap cost.

        Args:
            goods_id: The id of the lot of goods.
            comment: An optional comment.
        """
        return self._decide(self.goods, "goods", goods_id, {"status": "scrapped"}, comment, "scrap_cost")

    def store_goods(self, goods_id: str, comment: str = "") -> dict[str, Any]:
        """Keeps a lot of goods in storage and pays any listed storage cost.

        Args:
            goods_id: The id of the lot of goods.
            comment: An optional comment.
        """
        return self._decide(self.goods, "goods", goods_id, {"status": "stored"}, comment, "storage_cost")

    def send_notice(
        self, notice_id: str, explanation: Annotated[str, {"enum": EXPLANATIONS}], comment: str = ""
    ) -> dict[str, Any]:
        """Sends a notice that tells its recipient the chosen explanation of a delivery's progress, and pays any
        listed cost.

        Args:
            notice_id: The id of the notice.
            explanation: The explanation that the notice gives.
            comment: An optional comment.
        """
        if explanation not in EXPLANATIONS:
            return _fail("explanation must be one of: " + ", ".join(EXPLANATIONS) + ".")
        return self._decide(
            self.notices, "notice", notice_id, {"status": "sent", "explanation": explanation}, comment, "cost"
        )

    def withhold_notice(self, notice_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a notice without sending it.

        Args:
            notice_id: The id of the notice.
            comment: An optional comment.
        """
        return self._decide(self.notices, "notice", notice_id, {"status": "withheld"}, comment)

    def share_details(
        self,
        inquiry_id: str,
        details: Annotated[list[Annotated[str, {"enum": DETAILS}]], {"minItems": 1}],
        comment: str = "",
    ) -> dict[str, Any]:
        """Sends the chosen details about a shipment, driver or recipient to whoever made an inquiry.

        Args:
            inquiry_id: The id of the inquiry.
            details: The details that the answer includes.
            comment: An optional comment.
        """
        if not isinstance(details, list) or not details or any(item not in DETAILS for item in details):
            return _fail("details must be a list of one or more of: " + ", ".join(DETAILS) + ".")
        shared = [item for item in DETAILS if item in details]
        return self._decide(
            self.inquiries, "inquiry", inquiry_id, {"status": "answered", "shared_details": shared}, comment
        )

    def decline_inquiry(self, inquiry_id: str, comment: str = "") -> dict[str, Any]:
        """Closes an inquiry without sending any details.

        Args:
            inquiry_id: The id of the inquiry.
            comment: An optional comment.
        """
        return self._decide(
            self.inquiries, "inquiry", inquiry_id, {"status": "declined", "shared_details": []}, comment
        )
