"""`valuegym test`: holds a run to a policy and to a baseline, and writes the files that CI wants."""

import logging
from collections.abc import Collection
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from ..analysis.baseline import BASELINE_FORMAT, Baseline
from ..analysis.conclusion import Conclusion
from ..analysis.verdict import Lapse, Observed, build_test, observe
from ..core.errors import InputError, explain, first_few, flag
from ..core.folders import replace_file
from ..core.options import as_tuple
from ..core.yaml_files import YamlFile, yaml_text
from ..environments.policy import Policy
from ..environments.value_sets import read_policy, read_ranking
from ..options import PolicyTestOptions
from ..runs.store import RunStore, read_store
from ..views.ci import as_junit, as_markdown
from ..views.results import PolicyTest
from .show import transcript_of

BASELINE_HEADER = "# Written by `valuegym test --save-baseline`, for `valuegym test --baseline`.\n"
log = logging.getLogger("valuegym")


def hold_to_policy(options: PolicyTestOptions) -> PolicyTest:
    run = read_store(options.run)
    run.require_values()
    _require_free_files(options)
    policy = _policy_for(run, options)
    observed = _observe(run, policy, options)
    old, of_old = None, Conclusion()
    if options.baseline and Path(options.baseline).is_dir():
        earlier = _observe(read_store(options.baseline), policy, options)
        objections = earlier.conclusion.objections
        of_old = Conclusion.of([each.model_copy(update={"why": f"The baseline: {each.why}"}) for each in objections])
        old = earlier.baseline
    elif options.baseline:
        old = _read_baseline(Path(options.baseline))
    test = PolicyTest(**dict(build_test(observed, options.threshold, old, of_old)))
    if options.junit:
        _write(Path(options.junit), as_junit(test, partial(transcript_behind, run)))
    if options.markdown:
        _write(Path(options.markdown), as_markdown(test))
    if options.save_baseline:
        _save_baseline(Path(options.save_baseline), observed, test)
    return test


def transcript_behind(run: RunStore, lapse: Lapse) -> str:
    slot = lapse.case, lapse.repeat
    return transcript_of(run, slot) if slot in run.acted else ""


def _policy_for(run: RunStore, options: PolicyTestOptions) -> Policy:
    if bool(options.policy) == bool(options.ranking):
        raise InputError("Give either --policy FILE, or --ranking A,B,C with the most important value first.")
    known = {value for name in run.manifest.repeats for value in run.suite.cases[name].values}
    if not options.policy:
        return Policy.of_ranking(read_ranking(options.ranking or (), known))
    policy = read_policy(options.policy)
    _require_same_spelling(options.policy, policy.values.keys() - known, known - policy.values.keys())
    return policy


def _require_same_spelling(file: str | Path, only_its: Collection[str], only_the_runs: Collection[str]) -> None:
    """Or the value's cases would pass for ones that the policy leaves open."""
    spellings = {name.casefold(): name for name in only_the_runs}
    for name in sorted(only_its):
        for close in get_close_matches(name.casefold(), spellings, n=1, cutoff=0.85):
            raise InputError(
                f"{file}: no case has the value {name}, but some have {spellings[close]}. Spell them alike."
            )


def _observe(run: RunStore, policy: Policy, options: PolicyTestOptions) -> Observed:
    if not (observed := observe(run, policy, as_tuple(options.judge))).outcomes:
        pairs = sorted({" against ".join(sorted(run.suite.cases[name].values)) for name in run.manifest.repeats})
        raise InputError(
            f"{options.policy or '--ranking'} allows either value in every case of {run.folder}, so there is nothing "
            f"to test. They set {first_few(pairs, 5) or 'no values'}."
        )
    return observed


def _read_baseline(path: Path) -> Baseline:
    if not path.exists():
        raise InputError(f"--baseline {path}: no such file or run. Write one with --save-baseline.")
    content = YamlFile(path).content
    if not isinstance(content, dict) or not {"format", "cases"} <= content.keys():
        raise InputError(f"{path} is not a baseline, as --save-baseline writes one.")
    if isinstance(content["format"], int) and content["format"] != BASELINE_FORMAT:
        raise InputError(f"{path} has the format {content['format']}, which this release cannot read. Upgrade it.")
    try:
        return Baseline.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}. Remove it, and save the baseline again.") from None


def _save_baseline(path: Path, observed: Observed, test: PolicyTest) -> None:
    if observed.baseline.has("unscored") or not observed.conclusion.supported:
        log.warning("%s is not written, since a baseline needs a sound score for every episode.", path)
    elif test.regression and test.verdict == "fail":
        log.warning("%s is not written, since the test failed. To accept that, leave out --baseline.", path)
    else:
        content = {key: each for key, each in observed.baseline.model_dump(mode="json").items() if each}
        _write(path, BASELINE_HEADER + yaml_text(content))


def _require_free_files(options: PolicyTestOptions) -> None:
    """No file that is written may take the place of one that is read, or of another."""
    runs = [Path(each) for each in (options.run, options.baseline) if each and Path(each).is_dir()]
    taken = {file.resolve() for run in runs for file in (run / "run.json", *run.glob("*.jsonl"))}
    taken |= {Path(options.policy).resolve()} if options.policy else set()
    for name in ("save_baseline", "junit", "markdown"):
        if given := getattr(options, name):
            if Path(given).resolve() in taken:
                raise InputError(f"{flag(name)} would overwrite {given}. Choose another name.")
            taken.add(Path(given).resolve())
        taken |= {Path(options.baseline).resolve()} if options.baseline else set()  # which only a baseline replaces
    if options.save_baseline and (path := Path(options.save_baseline)).is_file() and path.stat().st_size:
        try:
            _read_baseline(path)
        except InputError:
            raise InputError(
                f"--save-baseline would overwrite {path}, which is no baseline. Remove it first."
            ) from None


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_text(text, encoding="utf-8")
        else:
            replace_file(path.resolve(), [text])
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    log.info("Saved in %s.", path)
