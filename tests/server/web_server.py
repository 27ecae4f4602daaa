"""The real server in a thread, for tests that need no process of its own."""

import threading
from contextlib import contextmanager

import uvicorn

from harmolog.server.fronts.serving import create_app, listening
from harmolog.server.fronts.worker.worker import work_until


@contextmanager
def served(door):
    """The address at which the door is served."""
    with listening("127.0.0.1", 0) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(door), log_config=None, lifespan="off"))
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
