"""The pages."""

from fastapi import FastAPI
from fastapi.responses import RedirectResponse

from harmolog.server.door.door import Door


def add_pages(app: FastAPI, door: Door) -> None:
    @app.get("/", include_in_schema=False)
    def home() -> RedirectResponse:
        return RedirectResponse("/docs")
