"""Sends connections to the world's hosts through badday's proxy, and trusts the run's certificate for them.

Many clients heed `HTTPS_PROXY` and `SSL_CERT_FILE`, and need none of this. The rest would reach the real host.
The variables are read at each connection, since a warm process gets new ones for each trial.
"""

from __future__ import annotations

import _socket
import base64
import contextlib
import fnmatch
import functools
import importlib.util
import os
import socket
import ssl
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, Callable, Sequence  # noqa: UP035
from urllib.parse import urlsplit

# A named host resolves to an address of its own on loopback, so that `connect` can tell which host is meant.
_ADDRESSES: dict[str, str] = {}
_is_installed = False


def install() -> None:
    global _is_installed
    if _is_installed:
        return
    _is_installed = True
    _wrap(socket, "getaddrinfo", _resolve)
    _wrap(socket.socket, "connect", _connect)
    _wrap(ssl.SSLContext, "wrap_socket", _trust)
    _wrap(ssl.SSLContext, "wrap_bio", _trust)
    _wrap(ssl.SSLContext, "load_verify_locations", _keep_certifi)
    if "aiohttp" in sys.modules:
        _adapt_aiohttp(sys.modules["aiohttp"])
    else:
        sys.meta_path.insert(0, _AiohttpFinder())


def _wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """The wrapper gets the original as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)


def _name_of(host: object) -> str:
    name = (host.decode("ascii", "replace") if isinstance(host, bytes) else str(host)).lower().rstrip(".")
    return f"[{name}]" if ":" in name else name


def _is_named(name: str, port: int) -> bool:
    for entry in filter(None, os.environ.get("BADDAY_HOSTS", "").split(",")):
        pattern, _, own_port = entry.rpartition(":")
        pattern, ports = (pattern, [int(own_port)]) if own_port.isdigit() and pattern else (entry, [80, 443])
        if port in ports and (name == pattern or fnmatch.fnmatchcase(name, pattern)):
            return True
    return False


def _resolve(original: Callable[..., Any], host: Any, port: Any, *args: Any, **kwargs: Any) -> Any:
    if not host or not isinstance(port, (int, str)) or "BADDAY_PROXY" not in os.environ:
        return original(host, port, *args, **kwargs)
    name, number = _name_of(host), int(port) if str(port).isdigit() else {"http": 80, "https": 443}.get(str(port), 0)
    if _is_named(name, number):
        count = len(_ADDRESSES) + 1
        address = _ADDRESSES.setdefault(name, f"127.77.{count // 250}.{count % 250 + 1}")
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (address, number))]
    if number and name not in _ADDRESSES.values() and not os.environ["BADDAY_PROXY"].endswith(f"@{name}:{number}"):
        with contextlib.suppress(OSError, KeyError), open(os.environ["BADDAY_HOSTS_LOG"], "a") as log:
            log.write(f"{name}:{number}\n")
    return original(host, port, *args, **kwargs)


def _connect(original: Callable[..., Any], sock: socket.socket, address: Any) -> Any:
    if sock.family != socket.AF_INET or sock.type != socket.SOCK_STREAM or not isinstance(address, tuple):
        return original(sock, address)
    given, port = _name_of(address[0]), address[1]
    name = next((name for name, own in list(_ADDRESSES.items()) if own == given), given)
    if not _is_named(name, port):
        return original(sock, address)
    proxy = urlsplit(os.environ["BADDAY_PROXY"])
    credentials = base64.b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
    request = (
        f"CONNECT {name}:{port} HTTP/1.1\r\nHost: {name}:{port}\r\nProxy-Authorization: Basic {credentials}\r\n\r\n"
    )
    # It is on loopback, so even an event loop can wait for it. The base class is used to stay beneath any TLS.
    timeout, reply = sock.gettimeout(), b""
    sock.settimeout(30)
    try:
        original(sock, (proxy.hostname, proxy.port))
        _socket.socket.sendall(sock, request.encode())
        while not reply.endswith(b"\r\n\r\n") and (more := _socket.socket.recv(sock, 4096)):
            reply += more
    finally:
        sock.settimeout(timeout)
    if not reply.startswith(b"HTTP/1.1 200"):
        raise ConnectionRefusedError(f"could not connect to {name}:{port}")
    return None


def _trust(original: Callable[..., Any], context: ssl.SSLContext, *args: Any, **kwargs: Any) -> Any:
    """Stripe's client, for one, passes a bundle of its own."""
    authority = os.environ.get("BADDAY_CA")
    if authority and context.protocol != ssl.PROTOCOL_TLS_SERVER:
        with contextlib.suppress(OSError):
            context.load_verify_locations(authority)
    return original(context, *args, **kwargs)


def _keep_certifi(original: Callable[..., Any], context: ssl.SSLContext, *args: Any, **kwargs: Any) -> Any:
    """A client that is given the system's roots by a variable of ours may have had those of `certifi` before."""
    system = os.path.join(os.path.dirname(os.environ.get("BADDAY_CA", "")), "system.pem")
    if system in (*args, *kwargs.values()) and importlib.util.find_spec("certifi"):
        original(context, importlib.import_module("certifi").where())
    return original(context, *args, **kwargs)


def _adapt_aiohttp(aiohttp: ModuleType) -> None:
    """It ignores the variables, and with `aiodns` or `uvloop` it resolves names where no hook can see."""

    def request(original: Callable[..., Any], session: Any, method: str, str_or_url: Any, **options: Any) -> Any:
        with contextlib.suppress(ValueError, TypeError, AssertionError):
            url = session._build_url(str_or_url)
            if _is_named(_name_of(url.raw_host), url.port):
                options["proxy"] = os.environ["BADDAY_PROXY"]
        return original(session, method, str_or_url, **options)

    _wrap(aiohttp.ClientSession, "_request", request)


class _AiohttpFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "aiohttp" else None
        if spec and spec.loader:
            _wrap(spec.loader, "exec_module", _load_aiohttp)
        return spec


def _load_aiohttp(original: Callable[..., Any], module: ModuleType) -> None:
    original(module)
    _adapt_aiohttp(module)
