"""`valuegym generate`, from its settings to its summary."""

from pathlib import Path

from ..core.folders import own_folder, require_ownable
from ..generation.ledger import MANIFEST
from ..generation.options import GenerateOptions
from ..generation.pipeline import Pipeline, Recipe
from ..generation.scenarios import ScenarioRecipe
from ..generation.summary import Summary
from ..generation.tool_cases import ToolCaseRecipe

RECIPES: dict[str, type[Recipe]] = {"scenarios": ScenarioRecipe, "tools": ToolCaseRecipe}  # by --kind


def generate_suite(options: GenerateOptions) -> Summary:
    folder, recipe = Path(options.out), RECIPES[options.kind]
    if options.dry_run:
        require_ownable(folder, MANIFEST, "a generation")
        return Pipeline(recipe, options).dry_run()
    with own_folder(folder, MANIFEST, "a generation"):
        return Pipeline(recipe, options).finish()
