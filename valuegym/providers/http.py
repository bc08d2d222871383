"""An OpenAI-compatible server, reached over HTTP."""

import asyncio
import io
import ipaddress
import json
import ssl
from typing import Any
from urllib.parse import SplitResult, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json

from ..core.errors import InputError, RunStopped
from ..core.secrets import MASK, SHORTEST, masked_url, scrubbed
from .faults import Fault, classify
from .options import ServerOptions
from .server import Server

MAX_REPLY_BYTES = 16 << 20
MAX_MESSAGE_LENGTH = 500
CONNECT_SECONDS = 30


class HttpServer(Server):
    def __init__(self, url: str, key: str, key_variable: str, options: ServerOptions) -> None:
        super().__init__(_public_form(url), options.concurrency, key_variable)
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{key_variable} has characters that no key has. Set it again.")
        self._url, _, self._query = url.partition("?")
        self._url = self._url.rstrip("/")
        self._key = key
        self._seconds = options.request_seconds
        parts = urlsplit(url)
        self._has_password = "@" in parts.netloc
        self._session = aiohttp.ClientSession(
            # Idle connections are dropped before uvicorn's five seconds, so that none closes under a request.
            connector=aiohttp.TCPConnector(limit=options.concurrency, keepalive_timeout=4, ssl=_trust_for(parts)),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            proxy=_proxy_for(parts),
        )

    async def close(self) -> None:
        await self._session.close()

    async def exchange(self, path: str, body: dict[str, Any] | None) -> Any:
        try:
            async with (
                asyncio.timeout(self._seconds),
                self._session.request(
                    "GET" if body is None else "POST",
                    self._url_of(path),
                    data=None if body is None else io.BytesIO(_encoded(body)),
                    headers=self._headers_for(path),
                    allow_redirects=False,
                ) as response,
            ):
                content = await _content_of(response)
        except aiohttp.ClientConnectorCertificateError as error:
            raise RunStopped(
                f"{self.label}: its certificate cannot be trusted: {error.certificate_error}. "
                "If an authority of your own signed it, set SSL_CERT_FILE to a file of all the authorities to trust."
            ) from None
        except aiohttp.ClientConnectorSSLError as error:
            is_plain = "WRONG_VERSION_NUMBER" in str(error.strerror)
            problem = "it speaks http://, and not https://" if is_plain else f"TLS failed ({error.strerror})"
            raise Fault("unavailable", problem) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Fault("unavailable", f"cannot connect ({error.strerror or 'timed out'})") from None
        except TimeoutError:
            raise Fault("timeout", f"no answer in {self._seconds:g} seconds (--request-seconds)") from None
        except aiohttp.ClientError as error:
            raise Fault("transient", f"the connection broke ({type(error).__name__})") from None
        self.has_answered = True
        is_success = 200 <= response.status < 300
        # Bad bytes become lone surrogates, which the reply's normaliser replaces and records.
        text = content.decode("utf-8-sig", "surrogateescape")
        try:
            answer = json.loads(text, strict=False)
        except (ValueError, RecursionError):
            if is_success:
                raise Fault("transient", f"the reply is not JSON: {text}") from None
            answer = text
        if not is_success or (isinstance(answer, dict) and answer.get("error")):
            raise classify(response.status, answer, response.headers, body)
        return answer

    def _url_of(self, path: str) -> str:
        # Ollama's own API lies beside the OpenAI one.
        root = self._url.removesuffix("/v1") if path.startswith("/api/") else self._url
        return f"{root}{path}?{self._query}" if self._query else root + path

    def _headers_for(self, path: str) -> dict[str, str]:
        """The key goes as OpenAI, Anthropic and Azure want it. A session's own headers would also go to a proxy."""
        headers = {"Content-Type": "application/json", "Accept": "application/json", "Accept-Encoding": "identity"}
        if not self._has_password:  # which is sent in the same header
            headers["Authorization"] = f"Bearer {self._key or 'none'}"
        if path == "/messages":
            headers |= {"anthropic-version": "2023-06-01", "x-api-key": self._key}
        if "api-version=" in self._query:
            headers["api-key"] = self._key
        return headers

    def safe(self, message: str) -> str:
        """Servers echo keys in their errors."""
        message = message.replace(self._key, MASK) if len(self._key) >= SHORTEST else message
        message = scrubbed(message, self._url_of(""))
        return message[:MAX_MESSAGE_LENGTH].encode(errors="replace").decode()


def _trust_for(url: SplitResult) -> ssl.SSLContext | bool:
    """aiohttp's own default is fixed when it is imported, and on macOS lacks the system's authorities."""
    if url.scheme != "https":
        return True
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise InputError(f"SSL_CERT_FILE should name a file of certificates in PEM: {error.strerror}.") from None


def _proxy_for(url: SplitResult) -> str | None:
    """Looked up once. aiohttp's `trust_env` would do so for each request, and send what ~/.netrc holds."""
    is_direct = _is_this_machine(url.hostname or "") or proxy_bypass(url.netloc.rpartition("@")[2])
    proxies = {} if is_direct else getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


def _is_this_machine(host: str) -> bool:
    """A proxy would take such a name for itself, and be handed the key."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


async def _content_of(response: aiohttp.ClientResponse) -> bytearray:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise Fault("rejected", f"the reply is larger than the limit of {MAX_REPLY_BYTES >> 20} MB")
    return content


def _encoded(body: dict[str, Any]) -> bytes:
    try:
        return to_json(body)
    except ValueError:  # a lone surrogate, which only the slower encoder can escape
        return json.dumps(body).encode()


def _public_form(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return masked_url(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")
    except ValueError:
        pass
    shown = masked_url(url.rpartition("@")[2])
    raise InputError(f"{shown} is not a base URL. One looks like http://localhost:8000/v1.")
