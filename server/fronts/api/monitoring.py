"""Health, readiness, metrics and the request log."""

import logging
import time

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from sqlalchemy.exc import SQLAlchemyError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from harmolog.lineage.errors import DatabaseUnavailable
from harmolog.server.admin.jobs import count_jobs, count_workers
from harmolog.server.door.door import Door
from harmolog.server.door.work import VERSION
from harmolog.server.fronts.api.logins import caller_of, require_secret

_log = logging.getLogger("harmolog.requests")
_METHODS = ("GET", "HEAD", "POST")
_JOB_STATES = ("todo", "doing", "succeeded", "failed", "cancelled", "aborted")


class _Observed:
    """Names a request by its route's template: its real path and query may hold names and cells."""

    def __init__(self, app: ASGIApp, seconds: Histogram) -> None:
        self.app, self.seconds = app, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        clock, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self.app(scope, receive, noting)
        finally:
            method, seconds = scope["method"] if scope["method"] in _METHODS else "other", time.perf_counter() - clock
            labels = {"method": method, "route": getattr(scope.get("route"), "path", "other"), "status": status}
            self.seconds.labels(**labels).observe(seconds)
            _log.info("request", extra=labels | {"seconds": round(seconds, 4)})


def add_monitoring(app: FastAPI, door: Door) -> None:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    seconds = Histogram("harmolog_request_seconds", "Time to answer.", ("method", "route", "status"), registry=registry)
    jobs = Gauge("harmolog_jobs", "Jobs in the queue, by state.", ("state",), registry=registry)
    workers = Gauge("harmolog_workers", "Workers that are alive.", registry=registry)
    app.add_middleware(_Observed, seconds=seconds)

    @app.get("/health", summary="Say that the process is up.", operation_id="health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": VERSION}

    @app.get("/ready", summary="Say whether the database answers: 200, or else 503.", operation_id="ready")
    def ready(http: Request) -> JSONResponse:
        try:
            require_secret(http, door)
            with door.engine.connect() as connection:
                return JSONResponse({"status": "ready", "workers": count_workers(connection)})
        except (DatabaseUnavailable, SQLAlchemyError):
            return JSONResponse({"status": "no database"}, 503)

    @app.get("/metrics", summary="Metrics for Prometheus.", operation_id="metrics", response_class=Response)
    def metrics(http: Request) -> Response:
        caller_of(http, door)
        with door.engine.connect() as connection:
            workers.set(count_workers(connection))
            for state, count in (dict.fromkeys(_JOB_STATES, 0) | count_jobs(connection)).items():
                jobs.labels(state).set(count)
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
