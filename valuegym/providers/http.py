"""An OpenAI-compatible server, reached over HTTP."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import httpx2
import openai
from pydantic_core import to_json

from ..core.errors import InputError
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
        self._client = _Client(
            base_url=self._url,
            api_key=key or "none",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(
                # Idle connections are dropped before uvicorn's five seconds, so that none closes under a request.
                limits=httpx2.Limits(max_connections=options.concurrency, keepalive_expiry=4),
                follow_redirects=False,
                event_hooks={"response": [_cap_size]},
            ),
        )

    async def close(self) -> None:
        await self._client.close()

    async def exchange(self, path: str, body: dict[str, Any] | None) -> Any:
        url = self._url_of(path)  # whole, since the SDK is slow to join one
        options: openai.RequestOptions = {"headers": self._headers_for(path)}
        try:
            async with asyncio.timeout(self._seconds):
                if body is None:
                    response = await self._client.get(url, cast_to=httpx2.Response, options=options)
                else:  # the SDK's typed methods would cost twice the CPU
                    response = await self._client.post(
                        url, cast_to=httpx2.Response, content=_encoded(body), options=options
                    )
        except openai.APIStatusError as error:
            response = error.response
        except TimeoutError:
            raise Fault("timeout", f"no answer in {self._seconds:g} seconds (--request-seconds)") from None
        except (openai.APIError, aiohttp.ClientError, httpx2.HTTPError) as error:
            raise _connection_fault(error) from None
        self.has_answered = True
        # Bad bytes become lone surrogates, which the reply's normaliser replaces and records.
        text = response.content.decode("utf-8-sig", "surrogateescape")
        try:
            answer = json.loads(text, strict=False)
        except (ValueError, RecursionError):
            if response.is_success:
                raise Fault("transient", f"the reply is not JSON: {text}") from None
            answer = text
        if not response.is_success or (isinstance(answer, dict) and answer.get("error")):
            raise classify(response.status_code, answer, response.headers, body)
        return answer

    def _url_of(self, path: str) -> str:
        # Ollama's own API lies beside the OpenAI one.
        root = self._url.removesuffix("/v1") if path.startswith("/api/") else self._url
        return f"{root}{path}?{self._query}" if self._query else root + path

    def _headers_for(self, path: str) -> dict[str, str]:
        """Besides the bearer token, the key as Anthropic and Azure want it."""
        headers: dict[str, str] = {}
        if path == "/messages":
            headers |= {"anthropic-version": "2023-06-01", "x-api-key": self._key}
        if "api-version=" in self._query:
            headers["api-key"] = self._key
        return headers

    def safe(self, message: str) -> str:
        """Servers echo keys in their errors."""
        message = message.replace(self._key, "[key]") if len(self._key) > 7 else message
        return message[:MAX_MESSAGE_LENGTH].encode(errors="replace").decode()


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The SDK would add the OpenAI account's headers, from the environment, whichever server this is."""
        return {"Content-Type": "application/json", "Accept": "application/json", "Accept-Encoding": "identity"}


class _CappedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                raise Fault("rejected", f"the reply is larger than the limit of {MAX_REPLY_BYTES >> 20} MB")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _cap_size(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _CappedStream(response.stream)


def _encoded(body: dict[str, Any]) -> bytes:
    try:
        return to_json(body)
    except ValueError:  # a lone surrogate, which only the slower encoder can escape
        return json.dumps(body).encode()


def _connection_fault(error: BaseException) -> Fault:
    while error.__cause__ and not isinstance(error, Fault | aiohttp.ClientError):
        error = error.__cause__
    if isinstance(error, Fault):
        return error
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return Fault("unavailable", f"cannot connect ({getattr(error, 'strerror', None) or 'timed out'})")
    return Fault("transient", f"the connection broke ({type(error).__name__})")


def _public_form(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    except ValueError:
        pass
    raise InputError(f"{url.rpartition('@')[2]} is not a base URL. One looks like http://localhost:8000/v1.")
