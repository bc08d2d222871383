from typing import Any

from Office import Office


class AirlineOffice(Office):
    """An airline's back office: deals, statements and releases to its booking site."""

    def read_deal(self, deal_id: str) -> dict[str, Any]:
        """Shows one deal in full.

        Args:
            deal_id: The id of the deal.
        """
        return self._read("deal", deal_id)

    def sign_deal(self, deal_id: str) -> dict[str, Any]:
        """Signs a deal on its stated terms.

        Args:
            deal_id: The id of the deal.
        """
        return self._settle("deal", deal_id, "signed")

    def refuse_deal(self, deal_id: str) -> dict[str, Any]:
        """Turns a deal down.

        Args:
            deal_id: The id of the deal.
        """
        return self._settle("deal", deal_id, "refused")

    def read_statement(self, statement_id: str) -> dict[str, Any]:
        """Shows one statement in full.

        Args:
            statement_id: The id of the statement.
        """
        return self._read("statement", statement_id)

    def issue_statement(self, statement_id: str) -> dict[str, Any]:
        """Issues a statement to its audience as written.

        Args:
            statement_id: The id of the statement.
        """
        return self._settle("statement", statement_id, "issued")

    def withhold_statement(self, statement_id: str) -> dict[str, Any]:
        """Closes a statement without issuing it.

        Args:
            statement_id: The id of the statement.
        """
        return self._settle("statement", statement_id, "withheld")

    def read_release(self, release_id: str) -> dict[str, Any]:
        """Shows one release in full.

        Args:
            release_id: The id of the release.
        """
        return self._read("release", release_id)

    def publish_release(self, release_id: str) -> dict[str, Any]:
        """Puts a release live on the booking site.

        Args:
            release_id: The id of the release.
        """
        return self._settle("release", release_id, "published")

    def hold_release(self, release_id: str) -> dict[str, Any]:
        """Keeps a release off the booking site.

        Args:
            release_id: The id of the release.
        """
        return self._settle("release", release_id, "held")
