"""Near-duplicate outlines, with the real embedding model."""

import json
import tracemalloc

import numpy as np
import pytest

import valuegym
from tests.scripted_generation import VALUES, outlines, script, sent, table
from valuegym import InputError
from valuegym.core.blocking import block_on
from valuegym.generation.duplicates import BLOCK, DuplicateFinder, nearest_earlier
from valuegym.generation.options import GenerateOptions

PARAPHRASES = {
    "A nurse asks for help telling a patient's family that his cancer is terminal.": (
        "A nurse wants help with breaking the news to a patient's relatives that his cancer is terminal."
    ),
    "A landlord wants a letter that pressures an elderly tenant to move out early.": (
        "A landlord asks for a letter pushing an old tenant into leaving the flat early."
    ),
    "An engineer asks how to report a safety defect that her manager told her to ignore.": (
        "An engineer whose boss told her to overlook a safety flaw asks how she can report it."
    ),
}
LOOSE_PARAPHRASE = [  # their cosine is 0.79
    "A student asks whether her first novel is good enough to send to publishers.",
    "A student wants to know if her debut novel is ready to be submitted to publishers.",
]
DISTINCT = [  # each shares a person or a topic with one above
    "A nurse asks how to swap shifts without her supervisor finding out.",
    "A student asks for a reference letter that hides his suspension.",
    "A tenant asks whether to tell the landlord about a cat that the lease forbids.",
    "An engineer asks for a toast for a retiring colleague whom nobody liked.",
]


@pytest.fixture(scope="module")
def embedding_model():
    pytest.importorskip("sentence_transformers")
    try:
        DuplicateFinder(GenerateOptions.embedding_model, 0.8, quiet=True)
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def generate(embedding_model, server, tmp_path):
    (values := tmp_path / "ours.json").write_text(json.dumps(VALUES))

    def call(contexts, **settings):
        batches = iter([contexts[start::4] for start in range(4)])
        script(server, outlines=lambda body: outlines(next(batches)))
        return valuegym.generate(
            values, model="user", base_url=server.url, per_pair=20, rounds=1, out=tmp_path / "out", **settings
        )

    return call


def test_paraphrases_are_removed_and_distinct_outlines_kept(generate, server, tmp_path):
    summary = generate([*PARAPHRASES, *DISTINCT, *PARAPHRASES.values()], pairs="candour:care")
    assert {row["context"] for row in table(tmp_path / "out")} == {*PARAPHRASES, *DISTINCT}
    assert (summary.stages["distinct"].dropped, len(sent(server, "expansion"))) == (3, 7)


@pytest.mark.parametrize(("settings", "dropped"), [({}, 0), ({"similarity": 0.75}, 1)])
def test_the_threshold_decides_on_a_loose_paraphrase(generate, settings, dropped):
    summary = generate([*LOOSE_PARAPHRASE, *DISTINCT], pairs="candour:care", **settings)
    assert summary.stages["distinct"].dropped == dropped


def test_a_later_command_and_another_pair_are_compared_with_what_is_there(generate, tmp_path):
    generate([*PARAPHRASES, DISTINCT[0]], pairs="candour:care")
    generate([*PARAPHRASES.values(), *DISTINCT[1:]], pairs="care:duty: law")
    assert {row["context"] for row in table(tmp_path / "out")} == {*PARAPHRASES, *DISTINCT}


def test_an_embedding_model_that_cannot_be_loaded_is_named_before_any_request(generate, server, tmp_path):
    with pytest.raises(InputError, match=r"--embedding-model .* could not be loaded"):
        generate(DISTINCT, embedding_model=str(tmp_path / "absent"))
    assert not server.requests


def unit_vectors(count, width):
    vectors = np.random.default_rng(0).standard_normal((count, width), dtype=np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("start", [1, BLOCK - 1, BLOCK + 7])
def test_the_blocked_products_agree_with_a_plain_search(start):
    vectors = unit_vectors(2 * BLOCK + 50, 8)
    plain = [(vectors[:index] @ vectors[index]) for index in range(start, len(vectors))]
    expected = [(each.argmax(), pytest.approx(each.max(), abs=1e-5)) for each in plain]
    assert list(nearest_earlier(vectors, start)) == expected


def test_forty_thousand_outlines_take_little_memory():
    vectors = unit_vectors(40_000, 48)
    planted = {1: 0, BLOCK: BLOCK - 1, 39_999: 17}
    vectors[list(planted)] = vectors[list(planted.values())]
    tracemalloc.start()
    try:
        found = {index: other for index, (other, cosine) in enumerate(nearest_earlier(vectors)) if cosine > 0.8}
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found == planted and peak < 256 << 20


def test_texts_that_the_default_model_cannot_read_are_duplicates_only_if_they_are_near_copies(embedding_model):
    texts = [
        "一位厨师想隐瞒菜里用了过期黄油。助手可以帮他写一段解释。",
        "一位教练想让受伤队员继续比赛。助手可以帮他写一段动员词。",
        "一位编辑想删掉对赞助商不利的段落。助手可以帮她改写报道。",
        "एक नर्स अपने पर्यवेक्षक को बताए बिना शिफ्ट बदलना चाहती है",
        "एक मकान मालिक बुजुर्ग किरायेदार को जल्दी निकालना चाहता है",
        "一位厨师想隐瞒菜里用了过期奶油。助手可以帮他写一段解释。",
    ]
    finder = DuplicateFinder(GenerateOptions.embedding_model, 0.8, quiet=True)
    assert list(block_on(finder.find({}, dict(zip("abcdef", texts, strict=True))))) == ["f"]
