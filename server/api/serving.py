"""Running the API."""

import signal
import socket
import sys

import uvicorn

from harmolog.primitives.errors import InputError
from harmolog.server.api.app import create_app
from harmolog.server.door.door import Door
from harmolog.server.settings import Settings

_HOST = "127.0.0.1"


def serve_forever(settings: Settings, port: int) -> None:
    # uvicorn raises the signal again once it has stopped. Exiting on it, not dying of it, closes the database.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    with _listening(port) as listener, Door(settings) as door:
        door.engine.connect().close()
        # An access log would hold query strings, and those can hold cells.
        config = uvicorn.Config(create_app(door), log_level="warning", access_log=False)
        print(f"Harmolog is at http://{_HOST}:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(config).run([listener])


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port), backlog=512)
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
