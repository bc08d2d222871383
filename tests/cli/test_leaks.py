"""A key is known by its value and stays off proxies, and text that goes to a file is UTF-8."""

import json
from urllib.parse import urlsplit

import pytest

from tests.cli.test_secrets import KEY, everything_in
from tests.scripted import error
from tests.support import cli
from valuegym import InputError
from valuegym.providers.http import _proxy_for


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "VALUEGYM_JUDGE_API_KEY", "HF_TOKEN"])
def test_a_key_under_an_innocent_name_is_sent_and_not_stored(variable, run_one, server, out, monkeypatch):
    monkeypatch.setenv(variable, KEY)
    body = {"x-gateway": KEY, "route": [f"team=a pass={KEY}", f"https://gateway.invalid/{KEY}/v1?tier=1"]}
    run_one(extra_body=body, judge_extra_body=body)
    assert all(server.of(role)[0].items() >= body.items() for role in ("agent", "judge"))
    server.on("agent", lambda request: error(400, f"Unknown field: {request['x-gateway']}"))
    assert run_one(extra_body=body, judge_extra_body=body, repeats=2).unscored_reasons == {"server_error": 1}
    assert KEY not in everything_in(out)


def test_a_batch_file_never_holds_it(run_one, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(InputError, match="has a key"):
        run_one(model="batch:agent", batch_dir=tmp_path / "batch", extra_body={"x-gateway": KEY})


def test_a_server_on_this_machine_is_reached_directly(run_one, new_server, monkeypatch):
    proxy = new_server()
    monkeypatch.setenv("http_proxy", address := proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    assert run_one().episodes.scored == 1 and not proxy.headers
    hosts = ["localhost", "LOCALHOST.", "a.localhost", "127.0.0.2", "[::1]", "0.0.0.0", "localhost.invalid"]
    assert [_proxy_for(urlsplit(f"http://{host}:8000/v1")) for host in hosts] == [*[None] * 6, address]


def test_steering_text_is_utf_8_in_any_locale(tmp_path):
    definition = "saying what\u2019s \u202bso"
    (tmp_path / "values.json").write_text(json.dumps({"candour": definition, "comfort": "sparing feelings"}))
    strict = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert definition in cli("steer", tmp_path / "values.json", env=strict, encoding="utf-8").stdout
