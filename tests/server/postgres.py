"""A real PostgreSQL on loopback."""

import os
import pwd
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tests.programs import require

PASSWORD = "correct-horse-battery"


class Postgres:
    def __init__(self, folder):
        self._programs = Path(require("initdb")).resolve().parent
        self._folder = folder
        self._names = count()
        self._user = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self._run("initdb", "--username=review", "--auth=trust", "--no-sync", "--encoding=UTF8", "--no-locale")

    def new_url(self):
        """In the form that Heroku gives. The server creates the database."""
        return f"postgres://review:{PASSWORD}@127.0.0.1:{self._port}/queue{next(self._names)}"

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -c unix_socket_directories= -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **self._user)


@contextmanager
def running_postgres():
    # Not under pytest's own folder, which another user may not enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        postgres = Postgres(folder)
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop()
