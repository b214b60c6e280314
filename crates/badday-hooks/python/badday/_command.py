"""Runs the `badday` command, and gives each turn that it asks for to the player."""

from __future__ import annotations

import _socket
import os
import re
import selectors
import shutil
import subprocess
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from badday_hook import waiting, wire

from ._player import Player
from ._results import Error

_PROGRESS = re.compile(r"^\d+/\d+ trials after .*\n", re.MULTILINE)
# The tools are wrapped in the whole process.
_running = threading.Lock()


def _program() -> str:
    beside_python = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    found = os.environ.get("BADDAY_BINARY") or shutil.which("badday", path=beside_python)
    if not found:
        raise Error("the `badday` command is not on PATH; install the wheel, or set BADDAY_BINARY")
    return found


def run(words: list[str], socket: Path, player: Player) -> tuple[int, str]:
    """Gives the exit code, and what was printed."""
    if waiting.running_loop():
        # An async test's loop is busy with this very call, and a thread can run only one.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(run, words, socket, player).result()
    if not _running.acquire(blocking=False):
        raise Error("another run is under way in this process; use pytest-xdist to run several at once")
    listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        try:
            listener.bind(str(socket))
        except OSError as error:
            raise Error(f"no socket can be made at `{socket}` ({error}); set TMPDIR") from None
        listener.listen()
        command = [_program(), *words, f"--agent-socket={socket}"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, **pipes) as process:  # type: ignore[call-overload]
            try:
                assert process.stdout
                with player.playing():
                    printed = _serve(listener, process.stdout.fileno(), player)
            except BaseException:
                process.terminate()
                process.communicate()
                raise
        return process.returncode, _PROGRESS.sub("", printed.decode(errors="replace"))
    finally:
        listener.close()
        _running.release()


def _serve(listener: _socket.socket, output: int, player: Player) -> bytes:
    printed = b""
    with selectors.DefaultSelector() as selector:
        selector.register(listener, selectors.EVENT_READ)
        selector.register(output, selectors.EVENT_READ)
        while True:
            for key, _ in selector.select():
                if key.fd != output:
                    _take_turn(listener, player)
                elif more := os.read(output, 1 << 16):
                    printed += more
                else:
                    return printed


def _take_turn(listener: _socket.socket, player: Player) -> None:
    descriptor, _ = listener._accept()  # type: ignore[attr-defined]
    connection = wire.Connection(_socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, descriptor))
    try:
        connection.socket.settimeout(None)
        connection.send(wire.line(player.play(connection.receive(), descriptor)))
    except wire.Closed:
        pass
    finally:
        connection.close()
