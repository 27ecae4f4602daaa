"""A turn of a conversation as a stream: one line of JSON for each step as it happens, and then the reply."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from harmolog.server.door.door import Door
from harmolog.server.errors import refusal_message
from harmolog.server.fronts.api.inputs import read_request
from harmolog.server.fronts.api.logins import caller_of
from harmolog.server.operations.chat.messages import TurnResult
from harmolog.server.operations.chat.talk import ChatRequest, chat

_NDJSON = "application/x-ndjson"
_DESCRIPTION = """Takes the body of POST /v1/chat. Each line is an event: any number of `{"event": "step", "text"}`,
then `{"event": "reply", "conversation", "run", "reply"}` or `{"event": "error", "detail"}`."""
Steps = asyncio.Queue[str | None]


def add_chat_routes(app: FastAPI, door: Door) -> None:
    @app.post(
        "/v1/chat/stream",
        operation_id="stream_chat",
        summary="Say something to the agent, and follow its steps",
        description=_DESCRIPTION,
        response_class=StreamingResponse,
        responses={200: {"description": "The events.", "content": {_NDJSON: {}}}},
    )
    async def stream_chat(http: Request) -> StreamingResponse:
        caller = await run_in_threadpool(caller_of, http, door)
        async with AsyncExitStack() as uploads:
            request = await read_request(http, ChatRequest, uploads)
        loop, steps = asyncio.get_running_loop(), Steps()

        def tell(doing: str) -> None:
            loop.call_soon_threadsafe(steps.put_nowait, doing)

        # The turn goes on to its end if the client leaves, and its reply is then in the conversation.
        turn = asyncio.ensure_future(run_in_threadpool(door.perform, chat, request, replace(caller, progress=tell)))
        turn.add_done_callback(lambda _: steps.put_nowait(None))
        if (first := await steps.get()) is None:
            # What is refused before any step still gets its proper status.
            turn.result()
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return StreamingResponse(_events(first, steps, turn), media_type=_NDJSON, headers=headers)


async def _events(step: str | None, steps: Steps, turn: "asyncio.Future[TurnResult]") -> AsyncIterator[str]:
    while step is not None:
        yield _line("step", {"text": step})
        step = await steps.get()
    try:
        yield _line("reply", turn.result().model_dump(mode="json"))
    except Exception as error:
        message = refusal_message(error)
        yield _line("error", {"detail": message or "The server failed. What was done before that is on the record."})
        if message is None:
            raise


def _line(event: str, fields: dict[str, Any]) -> str:
    return json.dumps({"event": event, **fields}) + "\n"
