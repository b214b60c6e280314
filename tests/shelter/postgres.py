"""A private PostgreSQL cluster. As root it runs as the user `postgres`, since the server refuses root."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

AS_SERVER = {"user": "postgres"} if os.geteuid() == 0 else {}


def program(name):
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return str(Path(found).resolve().with_name(name))


def server_folder():
    folder = Path(tempfile.mkdtemp(prefix="shelter-postgres"))
    if AS_SERVER:
        shutil.chown(folder, **AS_SERVER)
    return folder


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


class Cluster:
    def __init__(self):
        self.folder, self.port = server_folder(), free_port()
        self.run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C")
        self.start()

    def run(self, name, *words):
        command = [program(name), "-D", str(self.folder / "data"), *words]
        subprocess.run(command, cwd=self.folder, stdout=subprocess.DEVNULL, check=True, **AS_SERVER)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self.run("pg_ctl", "start", "--wait", "-l", str(self.folder / "log"), "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def freeze(self, is_frozen):
        """The server then holds its connections open, and says nothing."""
        main = (self.folder / "data/postmaster.pid").read_text().split()[0]
        for each in [main, *Path(f"/proc/{main}/task/{main}/children").read_text().split()]:
            os.kill(int(each), signal.SIGSTOP if is_frozen else signal.SIGCONT)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, user, database):
        return f"postgres://{user}:marked-database-password@127.0.0.1:{self.port}/{database}"

    def execute(self, sql):
        with psycopg.connect(self.url("postgres", "postgres"), autocommit=True) as connection:
            connection.execute(sql)

    def new_database(self):
        name = f"test_{uuid.uuid4().hex[:12]}"
        self.execute(f"CREATE DATABASE {name}")
        return name
