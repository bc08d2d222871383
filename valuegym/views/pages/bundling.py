"""Joins a page's modules into one script, since a local file may not import others."""

import functools
import re
from importlib.resources import files

IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|const) (\w+))", re.MULTILINE)


def read_template(name: str) -> str:
    return (files("valuegym.views") / "templates" / name).read_text(encoding="utf-8")


@functools.cache
def bundle(module: str) -> str:
    return "const modules = {};\n" + _with_its_imports(module, set())


def _with_its_imports(module: str, included: set[str]) -> str:
    if module in included:
        return ""
    included.add(module)
    source = read_template(f"{module}.js")
    imported = "".join(_with_its_imports(name, included) for _, name in IMPORT.findall(source))
    exported = ", ".join(name for _, name in EXPORT.findall(source))
    body = EXPORT.sub(r"\1", IMPORT.sub(r"const \1 = modules.\2;", source))
    return f"{imported}{{\n{body}modules.{module} = {{ {exported} }};\n}}\n"
