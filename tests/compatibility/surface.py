"""The public surface, one item a line. Running this adds what is new to surface.txt, and removes nothing."""

import inspect
import tempfile
from pathlib import Path

from sqlalchemy import text

from harmolog import primitives, server
from harmolog.server.door.door import Door
from harmolog.server.fronts.api.app import create_app
from harmolog.server.settings import Settings
from tests.command_tree import all_commands

LIST = Path(__file__).with_name("surface.txt")
REQUIRED = " (required)"


def surface(door):
    return {*_python(), *_commands(), *_routes(create_app(door).openapi()), *_views(door)}


def _python():
    for package in (primitives, server):
        for name in package.__all__:
            public = getattr(package, name)
            members = vars(public).items() if inspect.isclass(public) else ()
            yield from _callable(f"python {package.__name__}.{name}", public)
            for member, value in members:
                if member == "__init__" or not member.startswith("_"):
                    yield from _callable(f"python {package.__name__}.{name}.{member}", value)


def _callable(place, value):
    yield place
    parameters = inspect.signature(value).parameters.values() if inspect.isfunction(value) else ()
    for position, parameter in enumerate(parameters):
        item = f"{place} {parameter.name}" + ("" if parameter.kind is parameter.KEYWORD_ONLY else f" at {position}")
        yield item
        if parameter.default is parameter.empty:
            yield item + REQUIRED


def _commands():
    for name, command in all_commands().items():
        yield f"command {name}"
        for parameter in command.params:
            for flag in (*parameter.opts, *parameter.secondary_opts):
                yield f"command {name} {flag}"
            if parameter.required:
                yield f"command {name} {parameter.opts[0]}{REQUIRED}"


def _routes(document):
    types = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            place = f"route {method.upper()} {path}"
            body = route.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            fields = {parameter["name"]: parameter["required"] for parameter in route.get("parameters", ())}
            fields |= {name: name in body["required"] for name in body.get("properties", ())}
            yield f"{place} named {route['operationId']}"
            yield from (f"{place} takes {name}" for name in fields)
            yield from (f"{place} takes {name}{REQUIRED}" for name, required in fields.items() if required)
            result = route["responses"]["200"].get("content", {}).get("application/json", {}).get("schema", {})
            if "$ref" in result:
                yield f"{place} gives {result['$ref'].rpartition('/')[2]}"
    for name, schema in types.items():
        yield from (f"type {name} has {field}" for field in schema.get("properties", ()))


def _views(door):
    columns = "SELECT table_name, column_name, data_type FROM information_schema.columns"
    with door.engine.connect() as connection:
        for view, column, kind in connection.execute(text(f"{columns} WHERE table_schema = 'harmolog_views'")):
            yield f"view {view} has {column} {kind}"


def listed():
    return set(LIST.read_text().splitlines())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Door(Settings(home=Path(home), user="anyone")) as door:
        LIST.write_text("\n".join(sorted(surface(door) | (listed() if LIST.exists() else set()))) + "\n")
