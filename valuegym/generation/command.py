"""`valuegym generate`, from its settings to its summary."""

from pathlib import Path

from ..core.folders import own_folder, require_ownable
from .ledger import MANIFEST
from .options import GenerateOptions
from .scenarios.job import ScenarioJob
from .summary import Summary
from .tools.job import ToolJob


def generate_suite(options: GenerateOptions) -> Summary:
    folder = Path(options.out)
    job = ToolJob if options.kind == "tools" else ScenarioJob
    if options.dry_run:
        require_ownable(folder, MANIFEST, "a generation")
        return job(folder, options).dry_run()
    with own_folder(folder, MANIFEST, "a generation"):
        return job(folder, options).finish()
