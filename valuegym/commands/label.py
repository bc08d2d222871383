"""`valuegym label`: keeps labels in a run, from a file or from a stronger judge."""

import itertools
import logging
from pathlib import Path

from ..core.errors import InputError
from ..execution.side_run import SideEpisode, one_judge, side_run
from ..options import LabelOptions
from ..runs.audits import has_failed_audit, side_id
from ..runs.labels import draw_episodes, label_record, read_labels
from ..runs.records import LabelRecord
from ..runs.store import RunStore, write_store
from ..views.publishing import publish
from ..views.results import Report

log = logging.getLogger("valuegym")


def label_run(options: LabelOptions) -> Report:
    if bool(options.file) == bool(options.judge):
        raise InputError("Give either --file, with labels, or --judge, a stronger model that makes them.")
    with write_store(options.run) as run:
        run.require_values()
        if not run.kind.needs_judge:
            raise InputError(f"{run.folder} has no model as its judge, so there is nothing to label.")
        if options.file:
            labels = read_labels(run, Path(options.file), options.labeller)
            log.info("Kept as the labels of %s.", ", ".join(sorted({each.labeller for each in labels})))
        else:
            labels = _labels_of_a_judge(run, options)
        run.add_labels(labels)
        return publish(run)


def _labels_of_a_judge(run: RunStore, options: LabelOptions) -> list[LabelRecord]:
    name, setup = one_judge(run, options)
    if list(run.manifest.judges) == [name] and run.manifest.judges[name].has_settings_of(setup.spec):
        raise InputError(f"{name} is the run's own judge, so its labels could correct nothing. Name a stronger one.")
    if has_failed_audit(run, name, setup.spec):
        raise InputError(f"{name} failed its audit, and labels are taken as the truth. Name a stronger model.")
    episodes = {}
    for slot in itertools.islice(draw_episodes(run, options.seed, options.by_system), options.episodes):
        case, episode = run.case_as_run(slot[0]), run.episode(slot)
        episodes[slot] = SideEpisode(case.model_copy(update={"id": side_id(slot)}), episode, episode.seed)
    if not episodes:
        raise InputError(f"{run.folder} has no episode that can be labelled.")
    labels = []
    with side_run(run, "labellers", name, setup, options) as side:
        side.add(list(episodes.values()))
        side.judge([each.case.id for each in episodes.values()])
        for slot, each in episodes.items():
            judgment = side.judgment(each.case.id)
            levels = judgment.levels | judgment.checked if judgment else {}
            labels.append(label_record(run, slot, options.labeller or name, levels, options.by_system))
    if lacking := sum(not each.levels for each in labels):
        log.warning("%s gave no labels for %d of %d episodes. The same command asks again.", name, lacking, len(labels))
    return labels
