"""surface.txt lists what the docs of the last release show, one item a line. Additions need no listing."""

import inspect
import re
from pathlib import Path

from sqlalchemy import text

from harmolog import primitives, server
from harmolog.server.fronts.serving import create_app
from tests.command_tree import all_commands

LISTED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())


def test_nothing_documented_has_gone_or_become_required(door):
    now = surface(door)
    assert sorted(item for item in LISTED - now if " requires " not in item) == []
    assert sorted(item for item in now - LISTED if item.partition(" requires ")[0] in LISTED) == []


def surface(door):
    return {*python_names(), *commands(), *routes(create_app(door).openapi()), *views(door)}


def python_names():
    public = {name: getattr(package, name) for package in (primitives, server) for name in package.__all__}
    for name, value in public.items():
        yield from signature(f"python {name}", value)
        for member in dir(value) if inspect.isclass(value) else ():
            yield from signature(f"python {name}.{member}", getattr(value, member, None))


def signature(place, value):
    yield place
    parameters = inspect.signature(value).parameters.values() if inspect.isfunction(value) else ()
    for position, parameter in enumerate(each for each in parameters if each.name != "self"):
        name = parameter.name + ("" if parameter.kind is parameter.KEYWORD_ONLY else f" at {position}")
        yield f"{place} takes {name}"
        if parameter.default is parameter.empty:
            yield f"{place} requires {name}"


def commands():
    for name, command in all_commands().items():
        yield f"command {name}"
        for position, parameter in enumerate(command.params, 1):
            flags = [flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("-")]
            flags = flags or [f"argument {position}"]
            yield from (f"command {name} takes {flag}" for flag in flags)
            if parameter.required:
                yield f"command {name} requires {flags[0]}"


def routes(document):
    types = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            place = f"route {method.upper()} {re.sub('{.*?}', '{}', path)}"
            body = json_schema(route.get("requestBody", {}))
            fields = {each["name"]: each["required"] for each in route.get("parameters", ()) if each["in"] != "path"}
            fields |= {name: name in body.get("required", ()) for name in body.get("properties", ())}
            yield place
            yield f"{place} is named {route['operationId']}"
            yield from (f"{place} takes {name}" for name in fields)
            yield from (f"{place} requires {name}" for name, required in fields.items() if required)
            yield from (f"{place} gives {name}" for name in field_paths(json_schema(route["responses"]["200"]), types))


def json_schema(message):
    return message.get("content", {}).get("application/json", {}).get("schema", {})


def field_paths(schema, types, depth=3):
    """Such as `decisions.candidates.score`, through lists and unions. The names of types are not public."""
    schema = types[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    for part in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *filter(None, [schema.get("items")])):
        yield from field_paths(part, types, depth)
    for name, field in schema.get("properties", {}).items() if depth else ():
        yield name
        yield from (f"{name}.{inner}" for inner in field_paths(field, types, depth - 1))


def views(door):
    columns = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'harmolog_views'"
    with door.engine.connect() as connection:
        yield from (f"view {view} has {column}" for view, column in connection.execute(text(columns)))
