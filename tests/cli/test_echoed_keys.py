"""A server's error may quote the request, and ours the URL."""

import re

import pytest

from tests.cli.test_secrets import BODY, KEY, everything_in
from tests.scripted import error
from valuegym import InputError


def test_a_key_that_a_server_echoes_from_the_body_or_the_url_is_removed(run_one, server, out, caplog):
    server.on("agent", lambda body: lambda request: error(400, f"{request.query_string} {body['api_key']}"))
    run_one(base_url=f"{server.url}?api-version=2024-10-21&code=query-{KEY[::-1]}", extra_body=BODY)
    everything = everything_in(out) + caplog.text
    assert re.search(r"api-version=2024-10-21&code=\[key:\w+\] \[key\]", everything)
    assert KEY not in everything and KEY[::-1] not in everything


@pytest.mark.parametrize("url", ["HOST/v1?key=KEY", "me:KEY@HOST", "http://me:KEY@HOST/sk-KEY-0000/v1?key=KEY"])
def test_a_refusal_quotes_no_key_of_a_url(run_one, server, url):
    with pytest.raises(InputError, match=str(server.port)) as refusal:
        run_one(base_url=url.replace("HOST", f"127.0.0.1:{server.port}").replace("KEY", KEY))
    assert KEY not in str(refusal.value)
