"""Servers behind HTTPS, on loopback, with an authority made for the test."""

import ssl

import pytest
import trustme

from valuegym import InputError


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def secure_server(new_server, authority):
    def start(name="127.0.0.1"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(context)
        return new_server(tls=context)

    return start


@pytest.fixture
def trusted(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))


def test_an_authority_of_ones_own_is_trusted_once_it_is_named(secure_server, trusted, run_one):
    assert run_one(base_url=secure_server().url).episodes.scored == 1


def test_a_server_of_an_unknown_authority_is_sent_nothing(secure_server, run_one):
    server = secure_server()
    with pytest.raises(InputError, match=r"certificate cannot be trusted.*local issuer.*SSL_CERT_FILE"):
        run_one(base_url=server.url)
    assert not server.headers


def test_a_certificate_for_another_host_is_refused(secure_server, trusted, run_one):
    server = secure_server("elsewhere.test")
    with pytest.raises(InputError, match=r"certificate cannot be trusted.*mismatch"):
        run_one(base_url=server.url)
    assert not server.headers


def test_https_to_a_plain_server_is_explained(server, run_one):
    with pytest.raises(InputError, match=r"no HTTPS.*http://"):
        run_one(base_url=server.url.replace("http:", "https:"))
