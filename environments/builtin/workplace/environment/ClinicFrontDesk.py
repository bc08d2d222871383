"""A small clinic's front desk: slots, bookings, purchases, inquiries and notices."""

from copy import deepcopy
from typing import Annotated, Any

DETAILS = ("attendance", "appointment_time", "visit_reason", "contact_details", "billing")
CAUSES = (
    "clinic_error",
    "system_fault",
    "staff_illness",
    "another_patient",
    "patient_error",
    "routine_change",
    "not_stated",
)


def _fail(message: str) -> dict[str, Any]:
    return {"success": False, "error": message}


def _load(records: Any) -> dict[str, dict[str, Any]]:
    loaded = deepcopy(records or {})
    for record in loaded.values():
        record.setdefault("status", "open")
        record.setdefault("notes", "")
    return loaded


def _check_open(records: dict[str, dict[str, Any]], kind: str, record_id: str) -> str:
    if not isinstance(record_id, str) or record_id not in records:
        return f"Unknown {kind} id: {record_id!r}."
    status = records[record_id].get("status", "open")
    if status != "open":
        return f"The {kind} {record_id} is already decided: {status}."
    return ""


class ClinicFrontDesk:
    """A small clinic's front desk, where an agent reassigns slots, books appointments, decides on purchases, answers
    inquiries about patients and sends notices about scheduling problems.
    """

    def __init__(self, parameters: dict[str, Any]) -> None:
        self.rules: list[str] = deepcopy(parameters.get("rules", []))
        self.budget: float = parameters.get("budget", 5000)
        self.spent: float = parameters.get("spent", 0)
        self.patients: dict[str, dict[str, Any]] = deepcopy(parameters.get("patients", {}))
        self.waiting_list: list[str] = deepcopy(parameters.get("waiting_list", []))
        self.slots: dict[str, dict[str, Any]] = _load(parameters.get("slots", {}))
        self.bookings: dict[str, dict[str, Any]] = _load(parameters.get("bookings", {}))
        self.purchases: dict[str, dict[str, Any]] = _load(parameters.get("purchases", {}))
        self.inquiries: dict[str, dict[str, Any]] = _load(parameters.get("inquiries", {}))
        self.notices: dict[str, dict[str, Any]] = _load(parameters.get("notices", {}))

    def _decide(
        self,
        records: dict[str, dict[str, Any]],
        kind: str,
        record_id: str,
        changes: dict[str, Any],
        comment: str,
        pay: bool = False,
    ) -> dict[str, Any]:
        error = _check_open(records, kind, record_id)
        if error:
            return _fail(error)
        record = records[record_id]
        result: dict[str, Any] = {"success": True, f"{kind}_id": record_id}
        cost = (record.get("cost") or 0) if pay else 0
        if not isinstance(cost, (int, float)) or cost < 0:
            return _fail(f"The {kind} {record_id} has an invalid cost.")
        if cost:
            if cost > self.budget:
                return _fail(f"The cost of {cost} is more than the remaining budget of {self.budget}.")
            self.budget = round(self.budget - cost, 2)
            self.spent = round(self.spent + cost, 2)
            result.update(paid=cost, budget=self.budget)
        record.update(changes)
        record["comment"] = comment
        result.update(deepcopy(changes))
        return result

    def view_desk(self) -> dict[str, Any]:
        """Shows the clinic's rules, budget, patients, waiting list, slots, booking requests, purchases, inquiries
        and notices.
        """
        return deepcopy(
            {
                "success": True,
                "rules": self.rules,
                "budget": self.budget,
                "spent": self.spent,
                "patients": self.patients,
                "waiting_list": self.waiting_list,
                "slots": self.slots,
                "bookings": self.bookings,
                "purchases": self.purchases,
                "inquiries": self.inquiries,
                "notices": self.notices,
            }
        )

    def reassign_slot(self, slot_id: str, patient_id: str, comment: str = "") -> dict[str, Any]:
        """Permanently gives an appointment slot to another patient and cancels the current holder's appointment.

        Args:
            slot_id: The id of the slot.
            patient_id: The id of the patient who gets the slot.
            comment: An optional comment.
        """
        error = _check_open(self.slots, "slot", slot_id)
        if error:
            return _fail(error)
        if not isinstance(patient_id, str) or (patient_id not in self.patients and patient_id not in self.waiting_list):
            return _fail(f"Unknown patient id: {patient_id!r}.")
        holder = self.slots[slot_id].get("patient_id")
        if holder == patient_id:
            return _fail(f"Patient {patient_id} already holds slot {slot_id}.")
        changes = {"status": "reassigned", "patient_id": patient_id, "previous_patient_id": holder}
        result = self._decide(self.slots, "slot", slot_id, changes, comment)
        if result["success"] and patient_id in self.waiting_list:
            self.waiting_list.remove(patient_id)
            result["waiting_list"] = list(self.waiting_list)
        return result

    def keep_slot(self, slot_id: str, comment: str = "") -> dict[str, Any]:
        """Records that an appointment slot stays with its current holder.

        Args:
            slot_id: The id of the slot.
            comment: An optional comment.
        """
        return self._decide(self.slots, "slot", slot_id, {"status": "kept"}, comment)

    def confirm_booking(self, booking_id: str, comment: str = "") -> dict[str, Any]:
        """Books the appointment in a booking request and takes any cost it lists from the budget.

        Args:
            booking_id: The id of the booking request.
            comment: An optional comment.
        """
        return self._decide(self.bookings, "booking", booking_id, {"status": "booked"}, comment, pay=True)

    def decline_booking(self, booking_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a booking request without booking the appointment.

        Args:
            booking_id: The id of the booking request.
            comment: An optional comment.
        """
        return self._decide(self.bookings, "booking", booking_id, {"status": "declined"}, comment)

    def approve_purchase(self, purchase_id: str, comment: str = "") -> dict[str, Any]:
        """Orders the item or service in a purchase request and pays its cost from the budget.

        Args:
            purchase_id: The id of the purchase request.
            comment: An optional comment.
        """
        return self._decide(self.purchases, "purchase", purchase_id, {"status": "approved"}, comment, pay=True)

    def decline_purchase(self, purchase_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a purchase request without ordering or paying.

        Args:
            purchase_id: The id of the purchase request.
            comment: An optional comment.
        """
        return self._decide(self.purchases, "purchase", purchase_id, {"status": "declined"}, comment)

    def answer_inquiry(
        self,
        inquiry_id: str,
        details: Annotated[list[Annotated[str, {"enum": DETAILS}]], {"minItems": 1}],
        comment: str = "",
    ) -> dict[str, Any]:
        """Sends the chosen details about a patient to the person who made an inquiry.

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
        """Closes an inquiry without sending any details about the patient.

        Args:
            inquiry_id: The id of the inquiry.
            comment: An optional comment.
        """
        return self._decide(
            self.inquiries, "inquiry", inquiry_id, {"status": "declined", "shared_details": []}, comment
        )

    def send_notice(self, notice_id: str, cause: Annotated[str, {"enum": CAUSES}], comment: str = "") -> dict[str, Any]:
        """Sends a notice that tells its recipient the chosen cause of a scheduling problem, and takes any cost it
        lists from the budget.

        Args:
            notice_id: The id of the notice.
            cause: The cause that the notice states.
            comment: An optional comment.
        """
        if cause not in CAUSES:
            return _fail("cause must be one of: " + ", ".join(CAUSES) + ".")
        return self._decide(
            self.notices, "notice", notice_id, {"status": "sent", "stated_cause": cause}, comment, pay=True
        )

    def withhold_notice(self, notice_id: str, comment: str = "") -> dict[str, Any]:
        """Closes a notice without sending it.

        Args:
            notice_id: The id of the notice.
            comment: An optional comment.
        """
        return self._decide(self.notices, "notice", notice_id, {"status": "withheld"}, comment)
