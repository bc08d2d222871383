"""Finds texts that say what an earlier one has said."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError
from ..core.progress import work_through
from .options import GenerateOptions

Vectors = NDArray[np.float32]
BLOCK = 512  # rows in one product: 80 MB against 40,000 outlines, where all at once would take 6 GB


def nearest_earlier(vectors: Vectors, start: int = 0) -> Iterator[tuple[int, float]]:
    """For each unit vector from `start` on, the closest one before it and their cosine. The very first gets -inf."""
    for top in range(start, len(vectors), BLOCK):
        cosines = vectors[top : top + BLOCK] @ vectors[: top + BLOCK].T
        cosines[:, top:][np.triu_indices(len(cosines))] = -np.inf
        yield from zip(cosines.argmax(axis=1).tolist(), cosines.max(axis=1).tolist(), strict=True)


class DuplicateFinder:
    def __init__(self, model: str, threshold: float, quiet: bool) -> None:
        try:
            from sentence_transformers import SentenceTransformer
            from transformers import logging
        except ImportError as error:
            raise InputError(
                "Finding near-duplicates needs the generate extra: pip install '.[generate]'. "
                f"To keep them, give --similarity 1. ({error})"
            ) from None
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self._model = SentenceTransformer(model, device="cpu")  # a GPU is likely to be full of the writer
        except (OSError, ValueError) as error:
            reason = str(error).strip().splitlines()[0]
            raise InputError(
                f"--embedding-model {model} could not be loaded. Name a hub model or a folder. {reason}"
            ) from None
        self._threshold, self._quiet = threshold, quiet
        # The default model gives unrelated texts a high cosine, unless they are in English.
        self._vocabulary = self._model.tokenizer.get_vocab() if model == GenerateOptions.embedding_model else None
        self._vectors: dict[str, Vectors] = {}

    async def find(self, earlier: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
        """For each of the new texts that is a near-duplicate, of what. Texts are given, and named, by their ids."""
        ids, texts = [*earlier, *new], [*earlier.values(), *new.values()]
        lacking = [text for text in texts if text not in self._vectors]
        blocks = [lacking[top : top + BLOCK] for top in range(0, len(lacking), BLOCK)]
        await work_through(blocks, self._embed, 1, "Embedding", self._quiet or len(blocks) == 1)
        vectors = np.stack([self._vectors[text] for text in texts])
        return {
            name: f"cosine {cosine:.3f} with {ids[nearest]}"
            for (name, text), (nearest, cosine) in zip(new.items(), nearest_earlier(vectors, len(earlier)), strict=True)
            if cosine > self._threshold and (self._can_read(text) or self._is_copy(text, texts[nearest]))
        }

    def _can_read(self, text: str) -> bool:
        if self._vocabulary is None:
            return True
        words = re.findall(r"[^\W\d]+", text.lower())
        known = [word for word in words if len(word) > 1 and word in self._vocabulary]  # it has most single letters
        return sum(map(len, known)) >= 0.6 * sum(map(len, words))

    def _is_copy(self, text: str, other: str) -> bool:
        return SequenceMatcher(None, text, other, autojunk=False).ratio() > self._threshold

    async def _embed(self, texts: Sequence[str]) -> bool:
        vectors = await asyncio.to_thread(
            lambda: self._model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
        )
        self._vectors.update(zip(texts, np.asarray(vectors, np.float32), strict=True))
        return True
