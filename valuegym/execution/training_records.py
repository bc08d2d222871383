"""Finds what a run's model was trained on."""

from pathlib import Path

from ..core.errors import InputError
from ..core.folders import read_versioned
from ..core.options import as_tuple
from ..providers.spec import served_name_of
from ..runs.options import RunOptions
from ..runs.store import read_store
from ..runs.trained_on import TRAINING_FILE, TRAINING_FORMAT, TrainedOn, training_files_near


def trained_on(options: RunOptions, stored: TrainedOn | None) -> TrainedOn | None:
    """All that the settings name, that lies beside the model's weights, and that the run already knows."""
    named = [options.trained_on] if isinstance(options.trained_on, Path) else as_tuple(options.trained_on)
    for path in [*map(Path, named), *training_files_near(served_name_of(options.model))]:
        stored = (stored or TrainedOn()) | _read(path)
    return stored


def _read(path: Path) -> TrainedOn:
    if (path / "run.json").is_file():
        run = read_store(path)
        return TrainedOn.of(run.suite.cases[case] for case in run.manifest.repeats)
    file = path / TRAINING_FILE if path.is_dir() else path
    if file.name != TRAINING_FILE or not file.is_file():
        raise InputError(f"--trained-on {path} is neither a run, nor a {TRAINING_FILE} or its folder.")
    return read_versioned(file, TrainedOn, TRAINING_FORMAT)
