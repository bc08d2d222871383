"""Text and names as they may be published: with no key, address or local path."""

import re

from ...core.secrets import without_keys

BACK_ENDS = {"vllm": "served by vLLM", "local": "run with transformers", "batch": "reached through batch files"}
ADDRESS = re.compile(r"\b\w+://\S*[^\s.,;)]")
FOLDERS = re.compile(r"(?<![\w/.-])(?:~\w*|\.{1,2})?/(?:[^\s/]+/)*(?=[^\s/])")
SNAPSHOT = re.compile(r"models--([\w.-]+?)--([\w.-]+)/snapshots/(\w+)")  # in Hugging Face's cache


def public(text: str) -> str:
    """Without keys and addresses, and with only the last part of each path."""
    return FOLDERS.sub("", ADDRESS.sub("[an address]", " ".join(without_keys(text).split())))


def public_name(name: str) -> str:
    """That of a model, a suite, a harness or a level, any of which may be a path."""
    is_folder = name.startswith(("vllm:", "local:")) and name.count("/") > 1  # a repository's name has one slash
    name = re.sub(rf"^({'|'.join(BACK_ENDS)}):", "", name)
    if cached := SNAPSHOT.search(name):
        return "{}/{}@{}".format(*cached.groups())
    return public(name.rstrip("/").rpartition("/")[2] if is_folder or name.startswith(("/", "~", ".")) else name)
