"""The API and the web app, as one server."""

import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import nullcontext

import uvicorn
from fastapi import FastAPI

from harmolog.primitives.errors import InputError
from harmolog.server.admin.logs import log_as_json
from harmolog.server.door.accounts.rights import has_accounts
from harmolog.server.door.door import Door
from harmolog.server.fronts.api.app import create_api
from harmolog.server.fronts.api.guard import LOOPBACK
from harmolog.server.fronts.web.pages import add_pages
from harmolog.server.fronts.worker.process import own_worker
from harmolog.server.settings import Settings

_STOP_SECONDS = 30


def create_app(door: Door, hosts: Sequence[str] = ()) -> FastAPI:
    app = create_api(door, hosts)
    add_pages(app, door)
    return app


def serve_forever(settings: Settings, host: str, port: int, names: Sequence[str], *, with_worker: bool) -> None:
    """`names` are what clients call the server, where that is not `host`."""
    # uvicorn raises the signal again once it has stopped. Exiting on it, not dying of it, closes the database.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    # A request waits for the interpreter after each of its queries. At the default 5 ms, one busy thread stalls all.
    sys.setswitchinterval(0.0002)
    with Door(settings) as door:
        with door.engine.connect() as connection:
            accounts = has_accounts(connection)
        # Another name means a proxy in front, which shares the server as much as another address does.
        if not accounts and not {host, *names} <= set(LOOPBACK):
            raise InputError(
                "Beyond loopback, everyone must log in, and there is no admin yet. "
                "Make one: harmolog users add NAME --admin"
            )
        with listening(host, port) as listener, own_worker() if with_worker else nullcontext():
            log_as_json()
            app = create_app(door, [host, *names])
            # uvicorn's access log would hold query strings, and those can hold cells or the secret.
            config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=_STOP_SECONDS)
            shown = f"[{host}]" if ":" in host else host
            # A secret that was given is not printed, since a service's output is often kept as a log.
            secret = "" if accounts or settings.token else f"/?token={app.state.secret}"
            print(f"Harmolog is at http://{shown}:{listener.getsockname()[1]}{secret}", flush=True)
            uvicorn.Server(config).run([listener])


def listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. See --host and --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
