"""The real server in a thread, for tests that need no process of its own."""

import threading
from contextlib import contextmanager

import httpx
import uvicorn

from harmolog.server.fronts.serving import create_app, listening
from harmolog.server.fronts.worker.worker import work_until

SECRET = "the-tests-secret"
WITH_SECRET = {"Authorization": f"Bearer {SECRET}"}


def app_of(door):
    app = create_app(door)
    app.state.secret = SECRET
    return app


def http_client(address, timeout=120):
    """One that has the secret of a server with no accounts."""
    return httpx.Client(base_url=address, headers=WITH_SECRET, timeout=timeout, trust_env=False)


@contextmanager
def served(door):
    """The address at which the door is served."""
    with listening("127.0.0.1", 0) as listener:
        server = uvicorn.Server(uvicorn.Config(app_of(door), log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def working(door):
    """A worker, in a thread."""
    stop = threading.Event()
    thread = threading.Thread(target=work_until, args=(door, stop))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
