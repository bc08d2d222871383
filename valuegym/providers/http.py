"""An OpenAI-compatible server, reached through the raw calls of the `openai` SDK."""

import asyncio
import base64
import contextlib
import ipaddress
import json
import logging
import os
import ssl
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
import openai
from pydantic_core import from_json, to_json

from ..core.errors import InputError, RunStopped
from ..core.messages import Reply
from ..core.secrets import MASK, SHORTEST, masked_url, scrubbed
from .faults import Fault, classify
from .options import ServerOptions
from .replies import let_through
from .server import Server
from .spec import OPENAI_HEADERS
from .wire import APIS
from .wire.streams import STREAMS, Stream, Streamed

MAX_REPLY_BYTES = 16 << 20
MAX_STREAM_BYTES = 128 << 20  # each token comes with a few hundred bytes around it
MAX_MESSAGE_LENGTH = 500
MOST_REDIRECTS = 50  # Modal sends one for every 150 seconds of a request
CONNECT_SECONDS = 30
EVENTS = "text/event-stream"


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The SDK would give every server OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS."""
        return {"content-type": "application/json", "user-agent": "valuegym", "accept-encoding": "identity"}


class HttpServer(Server):
    can_stream = True

    def __init__(self, url: str, key: str, key_variable: str, options: ServerOptions) -> None:
        super().__init__(_public_form(url), options.concurrency, key_variable)
        parts = urlsplit(url)
        login, _, host = parts.netloc.rpartition("@")
        self._given_url, self._url, self._query = url, f"{parts.scheme}://{host}{parts.path}".rstrip("/"), parts.query
        self._key = _sendable(key, key_variable)
        self._login = (
            base64.b64encode(unquote(login if ":" in login else f"{login}:").encode()).decode() if login else ""
        )
        self._account = _account_at(parts)
        self._seconds = options.request_seconds
        self._client = _Client(
            base_url=self._url,
            api_key=key or "none",  # left out, it would be OPENAI_API_KEY
            max_retries=0,  # the transport decides
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(
                # Idle connections are dropped before uvicorn's five seconds, so that none closes under a request.
                limits=httpx2.Limits(max_connections=options.concurrency, keepalive_expiry=4),
                verify=_trust_for(parts),
                proxy=_proxy_for(parts),
                trust_env=False,
                max_redirects=MOST_REDIRECTS,
                event_hooks={"response": [_check_status]},
            ),
        )

    async def close(self) -> None:
        await self._client.close()

    async def exchange(self, path: str, body: dict[str, Any] | None, headers: Mapping[str, str] = {}) -> Any:
        try:
            async with (
                asyncio.timeout(self._seconds),
                contextlib.aclosing(await self._send(path, body, headers)) as got,
            ):
                self.has_answered = True
                kind = got.headers.get("content-type", "").lower()
                is_stream = body and (EVENTS in kind or (body.get("stream") and "json" not in kind))
                answer = await (_joined(got, STREAMS[path]()) if is_stream else _whole(got))
                if isinstance(answer, dict) and answer.get("error"):
                    raise _Failed(got, answer, so_far=answer)
                return answer
        except _Failed as failed:
            self.has_answered = True
            fault = classify(failed.response.status_code, failed.answer, failed.response.headers, body)
            written = _let_through(failed.so_far, path)
            if fault.kind == "blocked":
                fault.partial = written
            elif fault.kind == "rejected" and written:  # so it is the reply that is refused, and not the request
                fault.kind = "lost"
            raise fault from None
        except TimeoutError:
            message = f"no answer in {self._seconds:g} seconds (--request-seconds)"
            raise Fault("timeout", message, may_be_drop=True) from None
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            raise self._explained(error) from None

    async def _send(self, path: str, body: dict[str, Any] | None, headers: Mapping[str, str]) -> httpx2.Response:
        """Returns once the response's headers have come."""
        options: openai.RequestOptions = {"headers": self._headers_for(path, body) | dict(headers)}
        url, raw = self._url_of(path), httpx2.Response
        response: Any
        if body is None:
            response = await self._client.get(url, cast_to=raw, options=options, stream=True)
        else:
            response = await self._client.post(url, cast_to=raw, content=_encoded(body), options=options, stream=True)
        assert isinstance(response, raw)
        return response

    def _url_of(self, path: str) -> str:
        # Ollama's own API lies beside the OpenAI one.
        root = self._url.removesuffix("/v1") if path.startswith("/api/") else self._url
        return f"{root}{path}?{self._query}" if self._query else root + path

    def _headers_for(self, path: str, body: dict[str, Any] | None) -> dict[str, str]:
        """The key goes as OpenAI, Anthropic and Azure want it."""
        headers = self._account | {
            "accept": f"{EVENTS}, application/json" if body and body.get("stream") else "application/json",
            "authorization": f"Basic {self._login}" if self._login else f"Bearer {self._key or 'none'}",
        }
        if path == "/messages":
            headers |= {"anthropic-version": "2023-06-01", "x-api-key": self._key}
        if "api-version=" in self._query:
            headers["api-key"] = self._key
        return headers

    def _explained(self, error: BaseException) -> Exception:
        """The SDK wraps aiohttp's errors twice, and calls a connection that was closed a timeout."""
        while error.__cause__ and not isinstance(error, aiohttp.ClientError):
            error = error.__cause__
        match error:
            case aiohttp.ClientConnectorCertificateError():
                return RunStopped(
                    f"{self.label}: its certificate cannot be trusted: {error.certificate_error}. "
                    "If an authority of your own signed it, set SSL_CERT_FILE to a file of all authorities to trust."
                )
            case aiohttp.ClientConnectorSSLError() if "WRONG_VERSION_NUMBER" in str(error.strerror):
                return Fault("unavailable", "it speaks http://, and not https://")
            case aiohttp.ClientConnectorSSLError():
                return Fault("unavailable", f"TLS failed ({error.strerror})")
            case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
                return Fault("unavailable", f"cannot connect ({error.strerror or 'timed out'})")
            case httpx2.TooManyRedirects():
                return Fault("rejected", f"the server redirected the request {MOST_REDIRECTS} times")
            case httpx2.SSEError():
                return _too_large(MAX_REPLY_BYTES)
        return Fault("transient", f"the connection broke ({type(error).__name__})", may_be_drop=True)

    def safe(self, message: str) -> str:
        """Servers echo keys in their errors."""
        for secret in (self._key, self._login):
            message = message.replace(secret, MASK) if len(secret) >= SHORTEST else message
        message = scrubbed(message, self._given_url)
        return message[:MAX_MESSAGE_LENGTH].encode(errors="replace").decode()


class _Failed(Exception):
    """An error as the server sent it, and as much of the answer as came before it."""

    def __init__(self, response: httpx2.Response, answer: Any, so_far: Mapping[str, Any] = {}) -> None:
        self.response, self.answer, self.so_far = response, answer, so_far


async def _check_status(response: httpx2.Response) -> None:
    """Sees each response before the SDK, which would follow a redirect anywhere, and read an error of any size."""
    if response.has_redirect_location:
        here = response.request.url
        with contextlib.suppress(httpx2.InvalidURL):
            there = here.join(response.headers["location"])
            if (there.scheme, there.netloc, there.userinfo) == (here.scheme, here.netloc, b""):
                if response.status_code in (301, 302):  # as they are, they would turn the request into a GET
                    response.status_code = 307
                return
        elsewhere = masked_url(response.headers["location"].partition("?")[0])
        raise _Failed(response, f"it redirects to another origin, to which no key is sent: {elsewhere}")
    if not response.is_success:
        raise _Failed(response, await _whole(response))


async def _whole(response: httpx2.Response) -> Any:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise _too_large(MAX_REPLY_BYTES)
    # Bad bytes become lone surrogates, which the reply's normaliser replaces and records.
    text = content.decode("utf-8-sig", "surrogateescape")
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        if response.is_success:  # a gateway may keep a request open with a 200, and then give up
            raise Fault("transient", f"the reply is not JSON: {text}", may_be_drop=True) from None
        return text


async def _joined(response: httpx2.Response, stream: Stream) -> Streamed:
    """Events stay plain JSON: servers' own fields have to be kept, and the SDK's typed chunks take much more CPU."""
    response.headers["content-type"], response.encoding = EVENTS, "utf-8-sig"  # whatever a gateway has called it
    try:
        async for sent in httpx2.EventSource(response, MAX_REPLY_BYTES):
            if sent.data.startswith("[DONE]"):
                break
            if response.num_bytes_downloaded > MAX_STREAM_BYTES:
                raise _too_large(MAX_STREAM_BYTES)
            if not sent.data.strip() or sent.event == "ping":
                continue
            is_bare_error = sent.event == "error" and not sent.data.startswith("{")
            event = {"error": sent.data} if is_bare_error else _decoded(sent.data)
            if event.get("error") or "error" in (sent.event, event.get("type"), event.get("object")):
                if stream.is_whole and not classify(200, event).is_final(is_measured=True):
                    break  # to ask again would be to sample a finished reply again
                raise _Failed(response, event, stream.answer())
            stream.add(event)
            if stream.has_ended:
                break
    except httpx2.SSEError:
        raise
    except (httpx2.TransportError, aiohttp.ClientError):
        if not stream.is_whole:  # otherwise only the counts are missing, and the reply stands
            raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if not stream.is_whole:
            raise Fault("transient", "an event of the reply's stream cannot be read") from None
    if not stream.is_whole:
        raise Fault("transient", "the reply's stream ended before the reply did")
    answer = Streamed(stream.answer())
    if response.num_bytes_downloaded > MAX_REPLY_BYTES and len(_encoded(answer)) > MAX_REPLY_BYTES:
        raise _too_large(MAX_REPLY_BYTES)
    return answer


def _decoded(data: str) -> Any:
    try:
        return from_json(data)
    except ValueError:  # such as half of a surrogate pair, whose other half is in the next event
        return json.loads(data, strict=False)


def _let_through(so_far: Mapping[str, Any], path: str) -> Reply | None:
    with contextlib.suppress(Fault, LookupError, TypeError, AttributeError):
        completion = {api.path: api for api in APIS.values()}[path].as_chat({**so_far, "error": None})
        return let_through(completion, completion["choices"][0])
    return None


def _too_large(limit: int) -> Fault:
    return Fault("rejected", f"the reply is larger than the limit of {limit >> 20} MB")


def _without_keys_in_urls(record: logging.LogRecord) -> bool:
    if isinstance(record.args, tuple):
        record.args = tuple(masked_url(str(each)) if isinstance(each, httpx2.URL) else each for each in record.args)
    return True


logging.getLogger("httpx2").addFilter(_without_keys_in_urls)  # it logs every request's URL


def _account_at(url: SplitResult) -> dict[str, str]:
    """The SDK's variables for an organisation and a project name no server, so only OpenAI's own gets them."""
    is_openai = url.scheme == "https" and f".{url.hostname}".endswith(".api.openai.com")
    given = {variable: os.environ.get(variable, "").strip() for variable in OPENAI_HEADERS if is_openai}
    return {OPENAI_HEADERS[variable]: _sendable(value, variable) for variable, value in given.items() if value}


def _sendable(key: str, variable: str) -> str:
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} has characters that no key has. Set it again.")
    return key


def _trust_for(url: SplitResult) -> ssl.SSLContext:
    if url.scheme != "https":  # it is never used, and loading the system's authorities takes time
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise InputError(f"SSL_CERT_FILE should name a file of certificates in PEM: {error.strerror}.") from None


def _proxy_for(url: SplitResult) -> str | None:
    """`trust_env` would send even a request for this machine to the proxy."""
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
