"""The `harmolog` command as a real process."""

import atexit
import json
import multiprocessing
import os
import pty
import runpy
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

COMMAND = [sys.executable, "-m", "harmolog.server.fronts.cli"]
# Importing is most of a short command's time, so it is forked from a process that has done that.
_OFTEN = ("runs", "listings", "explain", "exports", "verification", "asking")
_FORKING = multiprocessing.get_context("forkserver")
_FORKING.set_forkserver_preload([*(f"harmolog.server.operations.{name}" for name in _OFTEN), "pandas", "typer"])


def _forked(arguments, folder, environment):
    with TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("out", "err")]
        process = _FORKING.Process(target=_command, args=(arguments, folder, environment, streams))
        process.start()
        process.join()
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in streams))


def _command(arguments, folder, environment, streams):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update({name: str(value) for name, value in environment.items()})
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["harmolog", *arguments]
    try:
        runpy.run_module(COMMAND[-1], run_name="__main__")
    finally:
        atexit._run_exitfuncs()


def _after(first, *command):
    first()
    _command(*command)


class CommandLine:
    def __init__(self, folder, **settings):
        self.folder, self.environment = folder, os.environ | {"HARMOLOG_USER": "ada"} | settings

    def with_settings(self, **settings):
        return CommandLine(self.folder, **self.environment | settings)

    def __call__(self, *arguments, status=0):
        done = _forked(list(map(str, arguments)), self.folder, self.environment)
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
        command = list(map(str, arguments)), self.folder, self.environment, [os.devnull] * 2
        process = _FORKING.Process(target=_after, args=(first, *command))
        process.start()
        return process

    def typing(self, keys, *arguments):
        """The process and its screen. A terminal that nobody reads would fill up, and stop the command."""
        keyboard, terminal = pty.openpty()
        with self.start(*arguments, stdin=terminal, stdout=terminal, stderr=terminal) as process:
            os.close(terminal)
            os.write(keyboard, keys)
            screen = b""
            with suppress(OSError):  # How a closed terminal ends.
                while shown := os.read(keyboard, 65536):
                    screen += shown
            os.close(keyboard)
        return process, screen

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
