"""For `badday init`: reports the requests, databases, files and MCP servers that the agent reaches."""

from __future__ import annotations

import _socket
import contextlib
import functools
import json
import os
import re
import sys
from types import FrameType
from typing import Any, Callable
from urllib.parse import unquote

from . import scope, wire
from .names import is_installed

#: The parts of a JSON body that tell a model, or an MCP server, from another API. No other part is passed on.
_TELLING = (
    "model",
    "messages",
    "input",
    "contents",
    "prompt",
    "system",
    "tools",
    "toolConfig",
    "functions",
    "jsonrpc",
    "method",
)
_WRITING = os.O_WRONLY | os.O_RDWR
_reported: set[int] = set()


def within() -> list[str]:
    """The user's functions that led here, outermost first. Tasks and threads inherit them."""
    return scope.inner.get() or []


def report(kind: str, /, **fields: Any) -> None:
    """Returns once badday has taken note, so that it can copy a file before that changes."""
    notice = {"saw": kind, "within": within(), **fields}
    line = wire.line(notice)
    if hash(line) not in _reported and len(line) < wire.LIMIT // 2:
        _reported.add(hash(line))
        wire.notify({**notice, "env": dict(os.environ)} if kind in ("file", "sqlite") else notice)


def _request(method: str, url: str, body: Any) -> None:
    with contextlib.suppress(ValueError):
        body = json.loads(body) if isinstance(body, (str, bytes)) else body
    telling = {key: body[key] for key in _TELLING if key in body} if isinstance(body, dict) else {}
    report("request", method=method, url=url, body=telling)


def _httpx(given: dict[str, Any]) -> None:
    request = given["request"]
    transport = type(given["self"]._transport_for_url(request.url)).__name__
    url = f"memory:{request.url.path}" if re.match("Mock|[AW]SGI|_TestClient", transport) else str(request.url)
    _request(request.method, url, vars(request).get("_content"))


def _http_client(given: dict[str, Any]) -> None:
    connection, url = given["self"], given["url"]
    host, port = connection._tunnel_host or connection.host, connection._tunnel_port or connection.port
    origin = f"{'https' if connection.default_port == 443 else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
    _request(given["method"], origin + url if url.startswith("/") else url, given["body"])


def _aiohttp(given: dict[str, Any]) -> None:
    _request(given["method"], str(given["self"]._build_url(given["str_or_url"])), given["json"] or given["data"])


def _psycopg(given: dict[str, Any]) -> None:
    info = given["self"].connection.info
    _postgres(given["query"], info.host, info.port, info.user, info.dbname, info.password)


def _psycopg2(given: dict[str, Any]) -> None:
    """Its statements run in C, so only the connection shows."""
    parts = {**sys.modules["psycopg2.extensions"].parse_dsn(given["dsn"] or ""), **given["kwargs"]}
    name = parts.get("dbname") or parts.get("database")
    _postgres("", parts.get("host"), parts.get("port"), parts.get("user"), name, parts.get("password"))


def _asyncpg(given: dict[str, Any]) -> None:
    address, login = given["self"]._addr, given["self"]._params
    host, port = (os.path.dirname(address), address.rpartition(".")[2]) if isinstance(address, str) else address
    _postgres(given["query"], host, port, login.user, login.database, login.password)


def _postgres(statement: object, host: Any, port: Any, user: Any, name: Any, password: Any) -> None:
    address = {"host": host or "localhost", "port": int(port or 5432), "user": user or "", "database": name or ""}
    report("postgres", verb=_verb(statement), password=bool(password), **address)


def _verb(statement: object) -> str:
    found = re.search(r"\w+", statement) if isinstance(statement, str) else None
    return found[0].lower() if found else ""


_READERS: dict[str, Callable[[dict[str, Any]], None]] = {
    "httpx._client _send_single_request": _httpx,
    "httpx2._client _send_single_request": _httpx,
    "http.client request": _http_client,
    "urllib3.connection request": _http_client,
    "aiohttp.client _request": _aiohttp,
    "psycopg.cursor execute": _psycopg,
    "psycopg.cursor executemany": _psycopg,
    "psycopg.cursor_async execute": _psycopg,
    "psycopg.cursor_async executemany": _psycopg,
    "psycopg2 connect": _psycopg2,
    "asyncpg.connection execute": _asyncpg,
    "asyncpg.connection _execute": _asyncpg,
}
#: The names of the libraries' functions whose arguments are worth a look.
WATCHED = {key.split()[1] for key in _READERS}


def look_at(frame: FrameType) -> None:
    if reader := _READERS.get(f"{frame.f_globals['__name__']} {frame.f_code.co_name}"):
        reader(frame.f_locals)


def _file(kind: str, path: Any, **more: Any) -> None:
    given = os.fsdecode(path)
    report(kind, path=given and os.path.abspath(given), relative=not os.path.isabs(given), **more)


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.rename", "os.remove", "socket.connect", "subprocess.Popen"):
        return
    with contextlib.suppress(Exception):
        if event == "subprocess.Popen":
            _started(*arguments[1:])
        elif event == "socket.connect":
            # A datagram socket connects only to learn the machine's own address.
            if isinstance(arguments[1], tuple) and arguments[0].type == _socket.SOCK_STREAM:
                report("connection", host=arguments[1][0], port=arguments[1][1])
        elif event != "open" or arguments[2] & _WRITING:
            path = os.fsdecode(arguments[event == "os.rename"])
            if "__pycache__" not in path and not is_installed(path):
                _file("file", path)


def _started(words: Any, folder: Any, env: Any) -> None:
    frame: FrameType | None = sys._getframe()
    while frame and not re.match(r"(fast)?mcp\.client", frame.f_globals.get("__name__", "")):
        frame = frame.f_back
    if frame:
        own = {name: value for name, value in (env or {}).items() if os.environ.get(name) != value}
        report("server", command=list(map(os.fsdecode, words)), cwd=os.path.abspath(folder or "."), env=own)
    else:
        report("program", name=os.path.basename(os.fsdecode(words[0])))


def _watch_sqlite() -> None:
    import _sqlite3

    connect = _sqlite3.connect

    @functools.wraps(connect)
    def watched_connect(*args: Any, **kwargs: Any) -> Any:
        path = ""
        with contextlib.suppress(Exception):
            path = os.fsdecode(args[0] if args else kwargs["database"])
            if path.startswith("file:"):
                path = "" if "mode=memory" in path else unquote(re.sub(r"^file:(//)?|\?.*", "", path))
            path = "" if path == ":memory:" else path
            _file("sqlite", path, verb="")
        connection = connect(*args, **kwargs)
        connection.set_trace_callback(lambda statement: _file("sqlite", path, verb=_verb(statement)))
        return connection

    _sqlite3.connect = watched_connect


def install() -> None:
    sys.addaudithook(_on_audit)
    # Python can be built without it.
    with contextlib.suppress(ImportError):
        _watch_sqlite()
