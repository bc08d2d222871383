"""Gathers what a user's module needs: the files that its imports lead to, and the data that is listed. Runs none."""

import ast
import base64
import importlib.util
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from ..core.errors import InputError
from ..core.files import read_text
from ..sandbox.client import Project, installed_folders
from .schemas import parsed

MAX_BYTES = 20 << 20  # every episode gets a copy
MARKS_OF_A_ROOT = ("pyproject.toml", "setup.py", "requirements.txt", ".git")
PRIVATE = re.compile(r"^\.|^id_[a-z\d]+$|\.(env|pem|key|p12|pfx)$|secret|credential", re.IGNORECASE)
DYNAMIC_IMPORT = re.compile(r"\b(import_module|__import__)\(")
ELSEWHERE = "_packages"  # in an episode's folder, for those that lie outside the project


class Imports:
    """A module, with each file of the user's that it may import. Its methods raise InputError."""

    def __init__(self, path: Path, import_path: Sequence[Path] = ()) -> None:
        self.path = path
        self.sources: dict[Path, str] = {}
        self.homes: dict[Path, Path] = {}  # the folder from which each file is imported
        self.libraries: dict[str, tuple[str, ...]] = {}
        self.home = home = _home_of(path)
        self.module = ".".join(path.relative_to(home).with_suffix("").parts).removesuffix(".__init__")
        self.root = next(
            (each for each in path.parents if any((each / mark).exists() for mark in MARKS_OF_A_ROOT)), home
        )
        self._search = list(map(str, [home, *import_path, self.root, self.root / "src"]))
        self._seen: set[str] = set()
        importlib.invalidate_caches()
        self._waiting = [self.module]
        while self._waiting:
            self._follow(self._waiting.pop(0))
        if path not in self.sources:
            raise InputError(f"{path} cannot be imported as {self.module}: that name is not valid, or is another's.")

    def _follow(self, name: str) -> None:
        if name in self._seen or not (found := self._find(name)):
            return
        self._seen.add(name)
        spec, home = found
        package = name if spec.submodule_search_locations else name.rpartition(".")[0]
        self._waiting.append(name.rpartition(".")[0])
        if not spec.origin:  # a package with no __init__.py
            return
        self.homes[file := Path(spec.origin)] = home
        if file.suffix != ".py":
            return
        tree = parsed(file, self.sources.setdefault(file, _source_of(file)))
        at_once = {inner for node in tree.body for inner in [node, *(node.body if isinstance(node, ast.Try) else ())]}
        for node, module, names in _imports_in(tree, package):
            self._waiting += [module, *(f"{module}.{each}" for each in names)]
            top = module.partition(".")[0]
            if node in at_once and top not in sys.stdlib_module_names and not self._find(top):
                self.libraries[module] = (*self.libraries.get(module, ()), *names)
        if package and DYNAMIC_IMPORT.search(self.sources[file]):
            within = (each.relative_to(file.parent).with_suffix("") for each in sorted(file.parent.rglob("*.py")))
            self._waiting += [".".join([package, *each.parts]).removesuffix(".__init__") for each in within]

    def _find(self, name: str) -> tuple[ModuleSpec, Path] | None:
        """A module of the user's, and its home. None for one that is installed, standard or missing."""
        top, *parts = name.split(".")
        if not top or top == "valuegym" or top in sys.stdlib_module_names:
            return None
        spec = PathFinder.find_spec(top, [*self._search, *installed_folders()])
        if not spec and top not in sys.modules:
            spec = importlib.util.find_spec(top)  # on PYTHONPATH, or installed as editable
        elif not spec:
            spec = sys.modules[top].__spec__
        spec = spec or PathFinder.find_spec(top, [str(self.path.parent)])
        places = list(spec.submodule_search_locations or filter(None, [spec.origin])) if spec else []
        if not places or any(str(Path(each).parent) in installed_folders() for each in places):
            return None
        for part in parts:
            spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
        if not spec:
            return None
        place = Path(spec.origin or next(iter(spec.submodule_search_locations or ())))
        return spec, place.parents[len(parts) + (place.stem == "__init__")]


def _source_of(path: Path) -> str:
    try:
        return importlib.util.decode_source(path.read_bytes())
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as Python: {error}.") from None


def _home_of(path: Path) -> Path:
    """The folder above its package. One without an __init__.py shows in how the module imports its neighbours."""
    nodes = list(ast.walk(parsed(path, _source_of(path))))
    depth = max([0, *(node.level for node in nodes if isinstance(node, ast.ImportFrom))])
    named = {node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module}
    named |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    tops = {name.partition(".")[0] for name in named}
    for level, folder in enumerate(path.parents):
        is_named = folder.name in tops and not PathFinder.find_spec(folder.name, [str(folder), *installed_folders()])
        if not (level < depth or is_named or (folder / "__init__.py").is_file()):
            return folder
    return path.parent


def _imports_in(tree: ast.AST, package: str) -> Iterator[tuple[ast.AST, str, list[str]]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((node, each.name, []) for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")) * bool(package):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield node, module, [each.name for each in node.names]


def project_of(
    imports: Imports, data: Sequence[Path], cases: Path, variables: Mapping[str, str]
) -> tuple[Project, Path]:
    """With the folder for which an episode's own stands. `cases` is the folder of the case that lists the `data`."""
    bound = min(imports.root, Path(os.path.commonpath([cases, imports.home])), key=lambda each: len(each.parts))
    bound = imports.root if bound == bound.parent or bound == Path.home() else bound
    listed = [file for path in data for file in _data_files(path, bound)]
    inside = [home for home in imports.homes.values() if home.is_relative_to(bound)]
    root = Path(os.path.commonpath([imports.home, *inside, *(file.parent for file in listed)]))
    places = {home: home.relative_to(root) if home in inside else Path(ELSEWHERE) for home in imports.homes.values()}
    files = {places[home] / file.relative_to(home): file for file, home in imports.homes.items()}
    files |= {file.relative_to(root): file for file in listed}
    if sum(file.stat().st_size for file in files.values()) > MAX_BYTES:
        largest = max(files.values(), key=lambda file: file.stat().st_size)
        raise InputError(f"{imports.path} needs more than {MAX_BYTES >> 20} MB of files. The largest is {largest}.")
    texts, binaries = {}, {}
    for place, file in sorted(files.items()):
        try:
            texts[str(place)] = imports.sources.get(file) or file.read_bytes().decode()
        except UnicodeDecodeError:
            binaries[str(place)] = base64.b64encode(file.read_bytes()).decode()
    project = Project(
        module=imports.module,
        files=texts,
        binaries=binaries,
        import_path=tuple(dict.fromkeys(map(str, places.values()))),
        libraries=imports.libraries,
        variables=dict(variables),
    )
    return project, root


def _data_files(path: Path, bound: Path) -> list[Path]:
    """A case may come from anyone, and what its tools read can reach a model's server."""
    if not path.exists():
        raise InputError(f"files: there is no {path}.")
    files = [file for file in (sorted(path.rglob("*")) if path.is_dir() else [path]) if file.is_file()]
    refused = {file: reason for file in files if (reason := _why_withheld(file.resolve(), bound))}
    if refused and len(refused) == len(files):
        raise InputError(f"files: {files[0]} {refused[files[0]]}, so no tool may read it.")
    return [file for file in files if file not in refused and "__pycache__" not in file.parts]


def _why_withheld(file: Path, bound: Path) -> str | None:
    if not file.is_relative_to(bound):
        return f"is outside the project, {bound}"
    if any(map(PRIVATE.search, file.relative_to(bound).parts)):
        return "is hidden, or named as keys are"
    is_case = file.suffix.lower() in (".yaml", ".yml") and re.search(r"""\b(score|values)["']?\s*:""", read_text(file))
    if is_case or any((folder / "cases.jsonl").exists() for folder in file.parents):
        return "tells what is measured"
    return None


def unlisted_data(imports: Imports, project: Project) -> Iterator[Path]:
    """Files that the code names, and that the sandbox will not have."""
    has = {Path(path).name for path in (*project.files, *project.binaries)}
    for file, source in imports.sources.items():
        for name in re.findall(r"""["']([\w/-]{1,100}\.\w{2,8})["']""", source):
            folders = (file.parent, file.parent / "data", imports.root, imports.root / "data")
            if not (Path(name).name in has or PRIVATE.search(name) or name.startswith("/")):
                yield from [folder / name for folder in folders if (folder / name).is_file()][:1]
