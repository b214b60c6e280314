"""One conversation with badday: lines of JSON on a Unix socket."""

from __future__ import annotations

# Not `socket`, which is slower to import, and which tests and gevent patch.
import _socket
import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    Message = dict[str, Any]

VERSION = 1
LIMIT = 16 << 20

#: The trial's socket. With none, wrapped functions run as if they were not.
path: str | None = None

# Without it, a program that has restored SIGPIPE would die of a closed socket.
_NO_SIGNAL = getattr(_socket, "MSG_NOSIGNAL", 0)
_token = os.urandom(4).hex()
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().raw_decode


class Closed(RuntimeError):
    """The trial is over. This is no ConnectionError, which an agent would retry."""

    def __init__(self, message: str = "The service has shut down.") -> None:
        super().__init__(message)


def line(message: Message) -> bytes:
    return _encode(message).encode("utf-8", "replace") + b"\n"


class Connection:
    def __init__(self, socket: _socket.socket) -> None:
        self.socket = socket
        self.unread = bytearray()
        self.owner = os.getpid()

    @classmethod
    def open(cls, to: str, first: Message) -> Connection:
        connection = cls(_socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM))
        try:
            if _socket.getdefaulttimeout() is not None:
                connection.socket.settimeout(None)
            connection.socket.connect(to)
            connection.send(line({"v": VERSION, "process": f"{os.getpid()}-{_token}", **first}))
        except (OSError, Closed):
            connection.close()
            raise Closed from None
        return connection

    def send(self, data: bytes) -> None:
        try:
            self.socket.sendall(data, _NO_SIGNAL)
        except (BrokenPipeError, ConnectionResetError):
            raise Closed from None

    def read(self, wait: bool = True) -> None:
        try:
            data = self.socket.recv(1 << 16, 0 if wait else _socket.MSG_DONTWAIT)
        except BlockingIOError:
            return
        except ConnectionResetError:
            data = b""
        if not data:
            raise Closed
        self.unread += data

    def take(self) -> Message | None:
        """The next message, if all of it has been read."""
        end = self.unread.find(b"\n")
        if end < 0:
            return None
        message: Message = _decode(self.unread[:end].decode())[0]
        del self.unread[: end + 1]
        if "error" in message:
            raise Closed
        return message

    def take_if(self, is_wanted: Callable[[Message], bool]) -> Message | None:
        """Takes a message from a socket that is readable. Any other is left there, and still wakes its owner."""
        try:
            first, end, _ = self.socket.recv(1 << 16, _socket.MSG_PEEK).partition(b"\n")
        except OSError:
            return None
        if not end or self.unread or not is_wanted(json.loads(first)):
            return None
        self.unread += self.socket.recv(len(first) + 1)
        return self.take()

    def receive(self) -> Message:
        while (message := self.take()) is None:
            self.read()
        return message

    def close(self) -> None:
        # A child that was forked meanwhile holds the socket too, so closing alone may tell badday nothing.
        try:
            if self.owner == os.getpid():
                self.socket.shutdown(_socket.SHUT_RDWR)
        except OSError:
            pass
        self.socket.close()


def notify(*notices: Message) -> None:
    """Sends notices, and waits until badday has taken them. After the trial there is no one to tell."""
    if path is None:
        return
    for notice in notices:
        try:
            connection = Connection.open(path, notice)
            try:
                connection.receive()
            finally:
                connection.close()
        except Closed:
            pass
