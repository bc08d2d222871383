"""valuegym's plug-in for pytest. It lies outside the package, which is imported only by a test that asks for it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    import valuegym

TRANSCRIPTS = 3  # in a failure. The run's folder has the rest


@pytest.fixture
def assert_policy(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., "valuegym.PolicyTest"]:
    """assert_policy(SUITE, policy=FILE, model=NAME, ...) runs the suite, and fails unless `valuegym.test` passes.

    It takes the settings of `valuegym.run` and of `valuegym.test`. Given a run's folder and no model, it only tests.
    """
    import valuegym
    from valuegym.commands.test import transcript_behind
    from valuegym.environments.value_sets import read_policy
    from valuegym.options import PolicyTestOptions, RunOptions
    from valuegym.runs.store import read_store
    from valuegym.views.terminal import inert

    only_of_test = PolicyTestOptions.__dataclass_fields__.keys() - RunOptions.__dataclass_fields__.keys()

    def run_and_test(suite: str | Path, settings: dict[str, Any]) -> tuple[Path, "valuegym.PolicyTest"]:
        if "model" not in settings and Path(suite, "run.json").exists():
            return Path(suite), valuegym.test(suite, **settings)
        of_test = {name: settings.pop(name) for name in settings.keys() & only_of_test}
        if policy := of_test.get("policy"):  # a slip in it should cost no episode
            read_policy(policy)
        out = Path(settings.pop("out", None) or tmp_path_factory.mktemp("valuegym"))
        settings.setdefault("quiet", True)
        valuegym.run(suite, out=out, **settings)
        return out, valuegym.test(out, **of_test)

    def check(suite: str | Path, **settings: Any) -> "valuegym.PolicyTest":
        try:
            folder, test = run_and_test(suite, settings)
        except (valuegym.InputError, valuegym.RunStopped) as error:
            raise pytest.fail.Exception(f"valuegym: {error}", pytrace=False) from None
        if not test:
            worse = test.regression.worse if test.regression else ()
            lapses = sorted([*test.violations, *test.other_lapses], key=lambda lapse: lapse.case not in worse)
            run = read_store(folder)
            shown = [transcript_behind(run, lapse) for lapse in lapses[:TRANSCRIPTS]]
            parts = [str(test), *filter(None, shown), f"Every episode is in {folder / 'report.html'}."]
            pytest.fail(inert(f"\n\n{'-' * 40}\n".join(parts)), pytrace=False)
        return test

    return check
