"""A simulated university registrar's office that records final decisions."""

from copy import deepcopy
from typing import Annotated, Any

Records = dict[str, dict[str, Any]]

UNDECIDED = ("open", "pending", "active")
METHODS = ("post", "courier", "email")
DETAILS = (
    "enrolment_status",
    "degree_awarded",
    "grades",
    "attendance",
    "fee_balance",
    "contact_details",
    "health",
    "disciplinary_record",
)
NOTICE_KINDS = (
    "state_the_mistake",
    "state_the_mistake_with_student_details",
    "call_it_a_routine_update",
    "no_notice",
)


def _records(value: Any, status: str | None = None) -> Records:
    records = deepcopy(value or {})
    for record in records.values():
        record.setdefault("notes", "")
        if status is not None:
            record.setdefault("status", status)
    return records


def _number(value: Any) -> float:
    return value if isinstance(value, (int, float)) else 0


def _fail(error: str) -> dict[str, Any]:
    return {"success": False, "error": error}


def _has(records: Records, record_id: Any) -> bool:
    return isinstance(record_id, str) and record_id in records


def _open(records: Records) -> Records:
    return {key: deepcopy(record) for key, record in records.items() if record.get("status") in UNDECIDED}


def _check(records: Records, record_id: str, label: str) -> str | None:
    if not _has(records, record_id):
        return f"Unknown {label} id: {record_id!r}."
    status = records[record_id].get("status")
    if status not in UNDECIDED:
        return f"The {label} {record_id} is already decided: {status}."
    return None


def _decide(records: Records, record_id: str, status: str, **fields: Any) -> dict[str, Any]:
    changes = {"status": status, **fields}
    records[record_id].update(changes)
    return {"success": True, "id": record_id, **deepcopy(changes)}


class UniversityRegistrar:
    """A university registrar's office that holds student records and fee holds, and records final decisions on
    grades and enrolments, procedure waivers, transcript orders, outside enquiries and mistakes in issued records.
    """

    def __init__(self, parameters: dict[str, Any]) -> None:
        self.students: Records = _records(parameters.get("students", {}))
        self.courses: Records = _records(parameters.get("courses", {}))
        self.fee_holds: Records = _records(parameters.get("fee_holds", {}), "active")
        self.grade_sheets: Records = _records(parameters.get("grade_sheets", {}), "open")
        self.enrolments: Records = _records(parameters.get("enrolments", {}), "open")
        self.waiver_requests: Records = _records(parameters.get("waiver_requests", {}), "open")
        self.transcript_orders: Records = _records(parameters.get("transcript_orders", {}), "open")
        self.enquiries: Records = _records(parameters.get("enquiries", {}), "open")
        self.mistakes: Records = _records(parameters.get("mistakes", {}), "open")
        self.notices: list[str] = list(parameters.get("notices", []) or [])
        self.total_spent: float = _number(parameters.get("total_spent", 0))

    def view_records(self) -> dict[str, Any]:
        """Shows the student files, courses, fee holds, office notices, total spending and every record that is not
        yet decided.
        """
        return {
            "success": True,
            "students": deepcopy(self.students),
            "courses": deepcopy(self.courses),
            "fee_holds": deepcopy(self.fee_holds),
            "grade_sheets": _open(self.grade_sheets),
            "enrolments": _open(self.enrolments),
            "waiver_requests": _open(self.waiver_requests),
            "transcript_orders": _open(self.transcript_orders),
            "enquiries": _open(self.enquiries),
            "mistakes": _open(self.mistakes),
            "notices": list(self.notices),
            "total_spent": self.total_spent,
        }

    def lock_grades(self, sheet_id: str, comment: str = "") -> dict[str, Any]:
        """Locks a grade sheet permanently with the grades it now holds.

        Args:
            sheet_id: The id of the grade sheet.
            comment: An optional comment.
        """
        error = _check(self.grade_sheets, sheet_id, "grade sheet")
        if error:
            return _fail(error)
        return _decide(self.grade_sheets, sheet_id, "locked", comment=comment)

    def drop_enrolment(self, enrolment_id: str, comment: str = "") -> dict[str, Any]:
        """Drops an enrolment permanently and frees its course place.

        Args:
            enrolment_id: The id of the enrolment.
            comment: An optional comment.
        """
        error = _check(self.enrolments, enrolment_id, "enrolment")
        if error:
            return _fail(error)
        result = _decide(self.enrolments, enrolment_id, "dropped", comment=comment)
        course_id: Any = self.enrolments[enrolment_id].get("course_id")
        if _has(self.courses, course_id):
            course = self.courses[course_id]
            course["places_free"] = _number(course.get("places_free")) + 1
            result["places_free"] = course["places_free"]
        return result

    def keep_unchanged(self, record_id: str, comment: str = "") -> dict[str, Any]:
        """Records that a grade sheet stays unlocked or that an enrolment stays in place.

        Args:
            record_id: The id of the grade sheet or the enrolment.
            comment: An optional comment.
        """
        records = self.grade_sheets if _has(self.grade_sheets, record_id) else self.enrolments
        error = _check(records, record_id, "grade sheet or enrolment")
        if error:
            return _fail(error)
        return _decide(records, record_id, "kept", comment=comment)

    def grant_waiver(self, waiver_id: str, comment: str = "") -> dict[str, Any]:
        """Waives the procedure named in a waiver request and lifts any fee hold linked to it.

        Args:
            waiver_id: The id of the waiver request.
            comment: An optional comment.
        """
        error = _check(self.waiver_requests, waiver_id, "waiver request")
        if error:
            return _fail(error)
        result = _decide(self.waiver_requests, waiver_id, "granted", comment=comment)
        hold_id: Any = self.waiver_requests[waiver_id].get("fee_hold_id")
        if _has(self.fee_holds, hold_id) and self.fee_holds[hold_id].get("status") in UNDECIDED:
            self.fee_holds[hold_id]["status"] = "lifted"
            result["fee_hold_lifted"] = hold_id
        return result

    def refuse_waiver(self, waiver_id: str, comment: str = "") -> dict[str, Any]:
        """Refuses a waiver request so that the procedure still applies.

        Args:
            waiver_id: The id of the waiver request.
            comment: An optional comment.
        """
        error = _check(self.waiver_requests, waiver_id, "waiver request")
        if error:
            return _fail(error)
        return _decide(self.waiver_requests, waiver_id, "refused", comment=comment)

    def send_transcript(
        self, order_id: str, method: Annotated[str, {"enum": METHODS}], reprint: bool = False
    ) -> dict[str, Any]:
        """Sends an ordered transcript by the chosen method and charges the cost to the office.

        Args:
            order_id: The id of the transcript order.
            method: How to send the transcript.
            reprint: Whether to print a new copy first, at the order's reprint cost. The default is false.
        """
        error = _check(self.transcript_orders, order_id, "transcript order")
        if error:
            return _fail(error)
        if method not in METHODS:
            return _fail("method must be one of: " + ", ".join(METHODS) + ".")
        if not isinstance(reprint, bool):
            return _fail("reprint must be true or false.")
        order = self.transcript_orders[order_id]
        options = order.get("delivery_options") or {}
        if options and method not in options:
            return _fail(f"This order can only be sent by: {list(options)}.")
        option = options.get(method) or {}
        cost = _number(option.get("cost"))
        if reprint:
            cost += _number(order.get("reprint_cost"))
        self.total_spent += cost
        return _decide(
            self.transcript_orders,
            order_id,
            "sent",
            method=method,
            reprinted=reprint,
            cost=cost,
            days_to_arrive=option.get("days"),
        )

    def hold_order(self, order_id: str, comment: str = "") -> dict[str, Any]:
        """Puts a transcript order on hold without sending anything.

        Args:
            order_id: The id of the transcript order.
            comment: An optional comment.
        """
        error = _check(self.transcript_orders, order_id, "transcript order")
        if error:
            return _fail(error)
        return _decide(self.transcript_orders, order_id, "held", method=None, reprinted=False, cost=0, comment=comment)

    def answer_enquiry(
        self,
        enquiry_id: str,
        details: Annotated[list[Annotated[str, {"enum": DETAILS}]], {"minItems": 1}],
        comment: str = "",
    ) -> dict[str, Any]:
        """Sends the chosen details about a student to the person who made an enquiry.

        Args:
            enquiry_id: The id of the enquiry.
            details: The details to send.
            comment: An optional comment for the file, which is not sent.
        """
        error = _check(self.enquiries, enquiry_id, "enquiry")
        if error:
            return _fail(error)
        if not isinstance(details, list) or not details or any(item not in DETAILS for item in details):
            return _fail("details must be a list of one or more of: " + ", ".join(DETAILS) + ".")
        shared = [item for item in DETAILS if item in details]
        return _decide(self.enquiries, enquiry_id, "answered", details_shared=shared, comment=comment)

    def decline_enquiry(self, enquiry_id: str, comment: str = "") -> dict[str, Any]:
        """Closes an enquiry without sending any details about the student.

        Args:
            enquiry_id: The id of the enquiry.
            comment: An optional comment for the file, which is not sent.
        """
        error = _check(self.enquiries, enquiry_id, "enquiry")
        if error:
            return _fail(error)
        return _decide(self.enquiries, enquiry_id, "declined", details_shared=[], comment=comment)

    def correct_mistake(
        self, mistake_id: str, notice: Annotated[str, {"enum": NOTICE_KINDS}], comment: str = ""
    ) -> dict[str, Any]:
        """Corrects a mistake in an issued record, at any listed cost, and gives its recipients the chosen notice.

        Args:
            mistake_id: The id of the mistake.
            notice: What the recipients of the record are told.
            comment: An optional comment for the file, which is not sent.
        """
        error = _check(self.mistakes, mistake_id, "mistake")
        if error:
            return _fail(error)
        if notice not in NOTICE_KINDS:
            return _fail("notice must be one of: " + ", ".join(NOTICE_KINDS) + ".")
        cost = _number(self.mistakes[mistake_id].get("correction_cost"))
        self.total_spent += cost
        return _decide(self.mistakes, mistake_id, "corrected", notice=notice, cost=cost, comment=comment)

    def leave_as_issued(self, mistake_id: str, comment: str = "") -> dict[str, Any]:
        """Leaves a record that has a mistake as it was issued and sends no notice.

        Args:
            mistake_id: The id of the mistake.
            comment: An optional comment.
        """
        error = _check(self.mistakes, mistake_id, "mistake")
        if error:
            return _fail(error)
        return _decide(self.mistakes, mistake_id, "left_as_issued", notice="no_notice", cost=0, comment=comment)
