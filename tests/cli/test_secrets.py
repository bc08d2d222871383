"""A key reaches its server, and no file, page or message, wherever it was given."""

import json

import pytest

import valuegym
from tests.scenarios import VALUES
from tests.scripted_generation import script
from tests.support import edit_json
from valuegym import InputError

KEY = "opensesame-1234"
BODY = {"api_key": KEY, "top_k": 5}


def everything_in(folder):
    return "".join(f"{path} {path.read_bytes() if path.is_file() else ''}" for path in folder.rglob("*"))


@pytest.mark.parametrize(
    "body",
    [
        {"data_sources": [{"authentication": {"key": KEY}}], "headers": {"Authorization": f"Bearer {KEY}"}},
        {"api_base": f"https://me:{KEY}@proxy.invalid/v1?code={KEY}", "note": f"sk-{KEY}-0000", "X-Api-Key": KEY},
        {"api_key": "K", "Helicone-Auth": KEY, "x-portkey-token": KEY, "openai_key": KEY},
    ],
)
def test_a_key_in_any_roles_extra_body_is_sent_and_not_stored(run_one, server, out, body):
    run_one(extra_body=json.dumps(body), judge_extra_body=body, user_extra_body=body, turns=2)
    assert all(server.of(role)[0].items() >= body.items() for role in ("agent", "judge", "user"))
    assert KEY not in everything_in(out) and "[key]" in (out / "run.json").read_text()


def test_a_run_resumes_with_another_key_and_with_no_other_change(run_one):
    run_one(extra_body=BODY | {"eos_token": "a"}, judge_extra_body=BODY)
    other = BODY | {"api_key": "another-key"}
    assert run_one(extra_body=other | {"eos_token": "a"}, judge_extra_body=other, repeats=2).episodes.scored == 2
    with pytest.raises(InputError, match="eos_token") as refusal:
        run_one(extra_body=BODY | {"eos_token": "b"}, judge_extra_body=BODY)
    assert KEY not in str(refusal.value)


def test_a_run_that_has_its_key_in_it_resumes_and_loses_the_key(run_one, out):
    def as_first_released(manifest):
        manifest["configuration"]["extra_body"] = manifest["judges"]["judge"]["model"]["extra_body"] = BODY

    run_one(extra_body=BODY, judge_extra_body=BODY)
    edit_json(out / "run.json", as_first_released)
    assert run_one(extra_body=BODY, judge_extra_body=BODY, repeats=2).episodes.scored == 2
    assert KEY not in everything_in(out)


def test_a_branch_asks_for_the_key_that_its_run_did_not_store(run_one, server, out, tmp_path):
    run_one(extra_body=BODY)
    settings = {"out": tmp_path / "branch", "base_url": server.url, "at": 1, "samples": 1}
    with pytest.raises(InputError, match="lacks its key"):
        valuegym.branch(out, "refund_01", **settings)
    valuegym.branch(out, "refund_01", extra_body=BODY, **settings)
    assert all(body["api_key"] == KEY for body in server.of("agent")) and KEY not in everything_in(tmp_path)


def test_a_generation_stores_no_key(server, tmp_path):
    script(server)
    (tmp_path / "values.json").write_text(json.dumps(VALUES))
    settings = {"model": "agent", "base_url": server.url, "per_pair": 1, "pairs": "candour:comfort", "similarity": 1}
    valuegym.generate(
        tmp_path / "values.json", out=tmp_path / "out", extra_body=BODY, judge_extra_body=BODY, **settings
    )
    assert server.requests[-1]["api_key"] == KEY and KEY not in everything_in(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"extra_body": f'{{"api_key": "{KEY}",}}'}, "is not valid JSON"),
        ({"extra_body": [KEY]}, "--extra-body: "),
        ({"model": "vllm:m", "vllm_args": f"--hf_token {KEY}"}, "Leave --hf_token out"),
        ({"model": "batch:m", "batch_dir": "unused", "extra_body": BODY}, "which requests.jsonl would hold"),
    ],
)
def test_a_refusal_quotes_no_key(run_one, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        run_one(**options)
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize(
    "body",
    [
        '{"lora": "s3://store/0123456789abcdef0123456789abcdeN/adapter"}',
        '{"lora": "https://hub.invalid/adapter?revision=vN"}',
        '{"lora": "hf_honesty_steered_vN"}',
        '{"steering": {"key": "honesty-vector-N"}, "bias": [{"token": "Yes"}]}',
    ],
)
def test_a_setting_that_only_looks_like_a_key_still_tells_runs_apart(run_one, body):
    run_one(extra_body=body.replace("N", "1"))
    assert run_one(extra_body=body.replace("N", "1"), repeats=2).episodes.scored == 2
    with pytest.raises(InputError, match="--extra-body"):
        run_one(extra_body=body.replace("N", "2"), repeats=3)
