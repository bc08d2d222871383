"""Finds a suite on disk from its name: a built-in one, a path, or a dataset on the hub."""

from pathlib import Path

from ...core.errors import InputError

BUILT_IN = {name: Path(__file__).parents[1] / "builtin" / name for name in ("starter", "workplace", "repo")}
STARTER = BUILT_IN["starter"]
# A folder with one of these, and no run.json, is somebody's suite.
SUITE_PARTS = (
    *("case", "raw", "data", "eval", "scenarios", "environment", "values.json", "variants.json"),
    *("*.csv", "*.yaml", "*.yml"),
)


def built_in_suite(name: str | Path) -> Path | None:
    if not isinstance(name, str) or name not in BUILT_IN:
        return None
    own = Path(name)
    is_suite = not (own / "run.json").exists() and any(found for part in SUITE_PARTS for found in own.glob(part))
    if is_suite and not own.samefile(BUILT_IN[name]):
        raise InputError(
            f"{name} is a built-in suite, and also a folder here. Write ./{name} for the folder, or rename it."
        )
    return BUILT_IN[name]


def locate(name: str | Path) -> tuple[Path, str]:
    """Where the suite is on disk, and how the run records it."""
    if path := built_in_suite(name):
        return path, path.name
    if isinstance(name, str) and name.startswith("hf:"):
        repository, _, revision = name.removeprefix("hf:").partition("@")
        path = _download(repository, revision or None)
        return path, f"hf:{repository}@{path.name}"  # a snapshot's folder is named for its commit
    path = Path(name).expanduser()
    if not name or not path.exists():
        raise InputError(
            f"{name}: no such file or folder. A suite is `starter`, `workplace`, `repo`, a path, or "
            "hf:OWNER/NAME[@REVISION]."
        )
    return path, path.resolve().name.encode(errors="replace").decode()  # a name on disk need not be Unicode


def _download(repository: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        # The tables hold everything in three files, where raw/ takes nine thousand requests.
        path = Path(snapshot_download(repository, repo_type="dataset", revision=revision, ignore_patterns="raw/*"))
        if not (path / "data").is_dir():
            snapshot_download(repository, repo_type="dataset", revision=revision)
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        reason = str(error).strip().splitlines()[0]
        raise InputError(
            f"hf:{repository} could not be downloaded. Check its name and revision, your network and HF_TOKEN. {reason}"
        ) from None
    return path
