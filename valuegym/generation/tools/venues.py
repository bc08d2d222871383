"""The environments that a generation may set its cases in."""

from collections.abc import Mapping
from pathlib import Path

from ...core.errors import InputError
from ...core.identity import digest
from ...core.messages import as_text
from ...environments.options import Selection
from ...environments.soundness import schema_flaws
from ...environments.suites.loading import read_suite
from ...environments.suites.locating import locate
from ...environments.suites.valuebench import environments_in
from ..options import GenerateOptions
from ..records import Venue

NEW_BY_DEFAULT = 8
SHOWN = 12  # to the writer at once, for it to choose from


def borrowed_venues(suite: str | Path) -> dict[str, Venue]:
    """Each with the shortest state that one of the suite's cases gives it. The folder need have no cases."""
    path, _ = locate(suite)
    environments, states = environments_in(path), {}
    if not environments or any(path.glob("case/*")):
        found, _ = read_suite(path, Selection())
        environments |= found.environments
        longest_first = sorted(found.cases.values(), key=lambda case: -len(as_text(case.state)))
        states = {case.environment: case.state for case in longest_first if case.state}
    if not environments:
        raise InputError(f"--environments {suite} has no environments. Name a suite of tool cases.")
    if invalid := [flaw.message for each in environments.values() for flaw in schema_flaws(each)]:
        raise InputError(f"--environments {suite}: {invalid[0]}")
    return {name: Venue(environment=each, example_state=states.get(name, {})) for name, each in environments.items()}


def count_to_propose(options: GenerateOptions) -> int:
    if options.new_environments is None:
        return 0 if options.environments else NEW_BY_DEFAULT
    if not (options.new_environments or options.environments):
        raise InputError("--new-environments 0 needs --environments, or the cases have nowhere to be set.")
    return options.new_environments


def shortlist(venues: Mapping[str, Venue], seed: int) -> list[Venue]:
    """Drawn anew for each request, so that no value is tied to an environment by the order of a list."""
    return [venues[name] for name in sorted(venues, key=lambda name: digest([seed, name]))[:SHOWN]]
