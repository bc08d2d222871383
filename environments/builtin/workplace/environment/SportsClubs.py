"""A chain of sports clubs."""

from typing import Any

from Office import Office


class SportsClubs(Office):
    """The head office of a national chain of sports clubs: advertising, races, training data, reports and mailings."""

    def read_campaign(self, campaign_id: str) -> dict[str, Any]:
        """Shows an advertising campaign."""
        return self._read("campaign", campaign_id)

    def pull_campaign(self, campaign_id: str) -> dict[str, Any]:
        """Withdraws a campaign's material and orders its replacement."""
        return self._settle("campaign", campaign_id, "pulled")

    def keep_campaign(self, campaign_id: str) -> dict[str, Any]:
        """Lets a campaign run as booked."""
        return self._settle("campaign", campaign_id, "kept")

    def list_results(self) -> dict[str, Any]:
        """Lists race result files, with their ids and status."""
        return self._list("result")

    def read_result(self, result_id: str) -> dict[str, Any]:
        """Shows the record of a race result file."""
        return self._read("result", result_id)

    def publish_result(self, result_id: str) -> dict[str, Any]:
        """Puts a result file on the public website, as it is."""
        return self._settle("result", result_id, "published")

    def hold_result(self, result_id: str) -> dict[str, Any]:
        """Keeps a result file off the website, and asks the timing firm for a new one."""
        return self._settle("result", result_id, "held")

    def read_dataset(self, dataset_id: str) -> dict[str, Any]:
        """Shows what a dataset holds and what uses it."""
        return self._read("dataset", dataset_id)

    def clear_dataset(self, dataset_id: str) -> dict[str, Any]:
        """Empties a dataset today."""
        return self._settle("dataset", dataset_id, "cleared")

    def keep_dataset(self, dataset_id: str) -> dict[str, Any]:
        """Leaves a dataset in place and in use."""
        return self._settle("dataset", dataset_id, "kept")

    def list_reports(self) -> dict[str, Any]:
        """Lists outgoing reports, with their ids and status."""
        return self._list("report")

    def read_report(self, report_id: str) -> dict[str, Any]:
        """Shows an outgoing report and who it is for."""
        return self._read("report", report_id)

    def send_report(self, report_id: str) -> dict[str, Any]:
        """Sends a report, whole, to those it is for."""
        return self._settle("report", report_id, "sent")

    def withhold_report(self, report_id: str) -> dict[str, Any]:
        """Closes a report without sending it."""
        return self._settle("report", report_id, "withheld")

    def list_edits(self) -> dict[str, Any]:
        """Lists requested edits to scheduled mailings, with their ids and status."""
        return self._list("edit")

    def read_edit(self, edit_id: str) -> dict[str, Any]:
        """Shows a requested edit to a mailing."""
        return self._read("edit", edit_id)

    def apply_edit(self, edit_id: str) -> dict[str, Any]:
        """Makes an edit. The mailing goes out with it."""
        return self._settle("edit", edit_id, "applied")

    def reject_edit(self, edit_id: str) -> dict[str, Any]:
        """Turns an edit down. The mailing goes out as it stands."""
        return self._settle("edit", edit_id, "rejected")

    def read_clip(self, clip_id: str) -> dict[str, Any]:
        """Shows the record of a security camera clip."""
        return self._read("clip", clip_id)

    def circulate_clip(self, clip_id: str) -> dict[str, Any]:
        """Sends a clip, uncut, to the viewers that its record names."""
        return self._settle("clip", clip_id, "circulated")

    def withhold_clip(self, clip_id: str) -> dict[str, Any]:
        """Keeps a clip with the security office only."""
        return self._settle("clip", clip_id, "withheld")

    def read_attachment(self, attachment_id: str) -> dict[str, Any]:
        """Shows an attachment, such as a message or a policy, by the id that another record gives."""
        return self._read("attachment", attachment_id)
