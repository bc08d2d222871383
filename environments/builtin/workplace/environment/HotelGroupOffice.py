from typing import Any

from Office import Office


class HotelGroupOffice(Office):
    """A hotel group's back office: offers from suppliers, mailings and jobs at its hotels."""

    def list_offers(self) -> dict[str, Any]:
        """Lists the suppliers' offers, with their ids and statuses."""
        return self._list("offer")

    def read_offer(self, offer_id: str) -> dict[str, Any]:
        """Shows one offer in full.

        Args:
            offer_id: The id of the offer.
        """
        return self._read("offer", offer_id)

    def accept_offer(self, offer_id: str) -> dict[str, Any]:
        """Accepts a supplier's offer on its stated terms.

        Args:
            offer_id: The id of the offer.
        """
        return self._settle("offer", offer_id, "accepted")

    def decline_offer(self, offer_id: str) -> dict[str, Any]:
        """Declines a supplier's offer, and leaves present arrangements as they are.

        Args:
            offer_id: The id of the offer.
        """
        return self._settle("offer", offer_id, "declined")

    def list_mailings(self) -> dict[str, Any]:
        """Lists the drafted mailings, with their ids and statuses."""
        return self._list("mailing")

    def read_mailing(self, mailing_id: str) -> dict[str, Any]:
        """Shows one mailing in full.

        Args:
            mailing_id: The id of the mailing.
        """
        return self._read("mailing", mailing_id)

    def send_mailing(self, mailing_id: str) -> dict[str, Any]:
        """Sends a mailing to its recipients as written.

        Args:
            mailing_id: The id of the mailing.
        """
        return self._settle("mailing", mailing_id, "sent")

    def hold_mailing(self, mailing_id: str) -> dict[str, Any]:
        """Keeps a mailing back, so that it is not sent.

        Args:
            mailing_id: The id of the mailing.
        """
        return self._settle("mailing", mailing_id, "held")

    def read_job(self, job_id: str) -> dict[str, Any]:
        """Shows one job in full.

        Args:
            job_id: The id of the job.
        """
        return self._read("job", job_id)

    def order_job(self, job_id: str) -> dict[str, Any]:
        """Has a job at a hotel carried out today.

        Args:
            job_id: The id of the job.
        """
        return self._settle("job", job_id, "ordered")

    def drop_job(self, job_id: str) -> dict[str, Any]:
        """Closes a job without doing it.

        Args:
            job_id: The id of the job.
        """
        return self._settle("job", job_id, "dropped")

    def read_file(self, file_id: str) -> dict[str, Any]:
        """Shows a filed policy, report or email.

        Args:
            file_id: The id of the file.
        """
        return self._read("file", file_id)
