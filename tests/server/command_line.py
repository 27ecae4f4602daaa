"""The `harmolog` command as a real process."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

COMMAND = [sys.executable, "-m", "harmolog.server.fronts.cli"]


class CommandLine:
    def __init__(self, folder, **settings):
        self.folder, self.environment = folder, os.environ | {"HARMOLOG_USER": "ada"} | settings

    def with_settings(self, **settings):
        return CommandLine(self.folder, **self.environment | settings)

    def __call__(self, *arguments, status=0):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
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
