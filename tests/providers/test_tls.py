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


def test_a_failed_handshake_is_no_reason_to_give_up_https(secure_server, trusted, run_one):
    server = secure_server()
    server.tls.verify_mode, server.tls.maximum_version = ssl.CERT_REQUIRED, ssl.TLSVersion.TLSv1_2
    with pytest.raises(InputError, match=r"No server answers at https://") as refusal:
        run_one(base_url=server.url)
    assert "http://" not in str(refusal.value)


@pytest.mark.parametrize("exists", [False, True])
def test_a_file_of_authorities_that_cannot_be_read_is_named(secure_server, run_one, tmp_path, monkeypatch, exists):
    if exists:
        (tmp_path / "wrong.pem").write_text("Not a certificate.")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "wrong.pem"))
    with pytest.raises(InputError, match="SSL_CERT_FILE should name"):
        run_one(base_url=secure_server().url)


def test_https_to_a_plain_server_is_explained(server, run_one):
    with pytest.raises(InputError, match="it speaks http://"):
        run_one(base_url=server.url.replace("http:", "https:"))
