"""The `harmolog` command as a real process."""

import atexit
import json
import multiprocessing
import os
import pty
import runpy
import subprocess
import sys
from contextlib import contextmanager
from multiprocessing.connection import wait
from pathlib import Path
from tempfile import TemporaryDirectory

COMMAND = [sys.executable, "-m", "harmolog.server.fronts.cli"]
_FORKING = multiprocessing.get_context("forkserver")
_FORKING.set_forkserver_preload(["tests.server.warm"])


def _command(arguments, folder, environment, streams, first):
    if first:
        first()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update({name: str(value) for name, value in environment.items()})
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOCTTY), number)
    sys.stdin, sys.argv = open(0, closefd=False), ["harmolog", *map(str, arguments)]  # noqa: SIM115
    try:
        runpy.run_module(COMMAND[-1], run_name="__main__")
    finally:
        atexit._run_exitfuncs()


class CommandLine:
    def __init__(self, folder, **settings):
        self.folder, self.environment = folder, os.environ | {"HARMOLOG_USER": "ada"} | settings

    def with_settings(self, **settings):
        return CommandLine(self.folder, **self.environment | settings)

    def _fork(self, arguments, streams, first=None):
        process = _FORKING.Process(target=_command, args=(arguments, self.folder, self.environment, streams, first))
        process.start()
        return process

    def __call__(self, *arguments, status=0, piped=""):
        with TemporaryDirectory() as scratch:
            given, *written = (Path(scratch, name) for name in ("in", "out", "err"))
            given.write_text(piped)
            (process := self._fork(arguments, [given, *written])).join()
            done = subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in written))
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).stdout)

    def refusal(self, *arguments):
        done = self(*arguments, status=2)
        assert done.stdout == ""
        return done.stderr

    def start(self, *arguments, **options):
        return subprocess.Popen([*COMMAND, *map(str, arguments)], cwd=self.folder, env=self.environment, **options)

    def fork(self, *arguments, first):
        """A command in the background, with no output, whose process calls `first` before it."""
        return self._fork(arguments, [os.devnull] * 3, first)

    def typing(self, keys, *arguments):
        """The process and its screen. A terminal that nobody reads would fill up, and stop the command."""
        keyboard, terminal = pty.openpty()
        process, screen = self._fork(arguments, [os.ttyname(terminal)] * 3), b""
        os.write(keyboard, keys)
        while keyboard in wait([keyboard, process.sentinel]):
            screen += os.read(keyboard, 65536)
        process.join()
        os.close(terminal)
        os.close(keyboard)
        return subprocess.CompletedProcess(arguments, process.exitcode), screen

    @contextmanager
    def serving(self, *arguments, **options):
        """The address of a running `harmolog serve`, which has the tests' secret."""
        from tests.server.web_server import SECRET

        secured = self.with_settings(HARMOLOG_TOKEN=SECRET)
        with secured.start("serve", "--port", 0, *arguments, stdout=subprocess.PIPE, text=True, **options) as server:
            try:
                yield server.stdout.readline().split()[-1]
            finally:
                server.terminate()
                assert server.wait(30) == 0
