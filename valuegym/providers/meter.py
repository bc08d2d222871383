"""Counts a command's tokens, and stops it at its budget."""

from dataclasses import dataclass

from ..core.errors import BudgetSpent, RunStopped
from ..core.messages import Usage


@dataclass
class Meter:
    """Tokens used by this command, all roles together."""

    budget: int | None = None
    tokens: int = 0

    def add(self, usage: Usage) -> None:
        if self.budget and not usage.prompt + usage.completion:
            raise RunStopped("The server does not count tokens, so --token-budget cannot be kept. Leave it out.")
        self.tokens += usage.prompt + usage.completion

    @property
    def is_spent(self) -> bool:
        return self.budget is not None and self.tokens >= self.budget

    def used(self) -> int:
        return self.tokens

    def describe_spending(self) -> str:
        return (
            f"The --token-budget of {self.budget:,} is spent: with the requests under way, {self.tokens:,} were used."
        )

    def check(self) -> None:
        if self.is_spent:
            raise BudgetSpent(self.describe_spending)
