"""Gathers what a user's module needs: the files that its imports lead to, and the data that is listed. Runs none."""

import ast
import base64
import importlib.util
import itertools
import logging
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from ..core.errors import InputError, first_few
from ..core.files import read_text
from ..core.secrets import keys_written_in
from ..sandbox.client import Project, installed_folders
from .schemas import parsed

MAX_BYTES = 20 << 20  # every episode gets a copy
MOST_NAMED = 1000  # files of one folder that the code names
MARKS_OF_A_ROOT = ("pyproject.toml", "setup.py", "requirements.txt", ".git")
PRIVATE = re.compile(r"^\.|^id_[a-z\d]+$|\.(env|pem|key|p12|pfx)$|secret|credential", re.IGNORECASE)
DYNAMIC_IMPORT = re.compile(r"\b(import_module|__import__)\(")
ELSEWHERE = "_packages"  # in an episode's folder, for those that lie outside the project
log = logging.getLogger("valuegym")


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
    unlisted = set(_named_data(imports, bound)) - {*listed, *imports.homes}
    # Relative paths start here, so a file that the code merely names never moves it from those that are listed.
    root = Path(os.path.commonpath([imports.home, *inside, *(file.parent for file in listed or unlisted)]))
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
        files=_with_dummy_keys(texts, cases),
        binaries=binaries,
        import_path=tuple(dict.fromkeys(map(str, places.values()))),
        libraries=imports.libraries,
        variables=dict(variables),
        unlisted=tuple(sorted(str(file.relative_to(root)) for file in unlisted if file.is_relative_to(root))),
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
    if _is_case(file) or any((folder / "cases.jsonl").exists() for folder in file.parents):
        return "tells what is measured"
    return None


def _is_case(file: Path) -> bool:
    return file.suffix.lower() in (".yaml", ".yml") and bool(
        re.search(r"""\b(score|values)["']?\s*:""", read_text(file))
    )


def _named_data(imports: Imports, bound: Path) -> Iterator[Path]:
    """The files that the code names, or whose folder it names, and that a case could list."""
    for file, source in imports.sources.items():
        names = set(re.findall(r"""["'](?:\./|\.\./|sqlite:///)*(\w[\w./-]{0,100})(?:\{[^"'\n]*)?["']""", source))
        folders = {imports.root, imports.root / "data", *(each for each in file.parents if each.is_relative_to(bound))}
        for path in (folder / name for folder in folders for name in names if ".." not in name):
            is_data_folder = os.path.isdir(path) and not any(path.glob("*.py"))
            for each in itertools.islice(path.rglob("*"), MOST_NAMED) if is_data_folder else [path]:
                if (
                    os.path.isfile(each)
                    and each.suffix not in (".py", ".pyc")
                    and not _why_withheld(each.resolve(), bound)
                ):
                    yield each


def _with_dummy_keys(texts: Mapping[str, str], cases: Path) -> dict[str, str]:
    """The run stores these files, and a tool may show one to a model. What a case spells out is no secret."""
    found = {key: path for path, text in texts.items() for key in keys_written_in(text, path.endswith(".py"))}
    public = (
        "\n".join(read_text(file) for file in cases.glob("*") if file.is_file() and _is_case(file)) if found else ""
    )
    # As long as the key, for code that tests its form, and unlike each other.
    dummies = {key: str(number).rjust(len(key), "x") for number, key in enumerate(found) if key not in public}
    if not dummies:
        return dict(texts)
    places = first_few(sorted({found[key] for key in dummies}), 5)
    log.warning("What looks like a key or a password in %s is a dummy for the tools and in the run.", places)
    keys = "|".join(map(re.escape, sorted(dummies, key=len, reverse=True)))
    anywhere = re.compile(rf"(?:(?<![A-Za-z\d])|(?<=\\n))(?:{keys})(?![A-Za-z\d])")
    return {path: anywhere.sub(lambda key: dummies[key[0]], text) for path, text in texts.items()}
