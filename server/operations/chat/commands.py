"""Reading a message as commands. Their wordings are in `commands.toml`."""

import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files

_COMMANDS = tomllib.loads(files(__package__).joinpath("commands.toml").read_text(encoding="utf-8"))
_NEXT_VERB = rf"(?=(?:please )?(?:{_COMMANDS.pop('verbs')})\b)"
_BREAK = rf"[;\n]|(?<=^yes),(?! *(?:except|for) )(?: and\b)?|(?:[,.](?: and)?| and)(?: then)? {_NEXT_VERB}"
_QUOTED = r"""(?<!\w)(?:"[^"]*"|“[^”]*”|`[^`]*`|'[^']*')(?!\w)"""
EXAMPLES = [(command["example"], command["does"]) for command in _COMMANDS.values() if "example" in command]


@dataclass(frozen=True)
class Command:
    name: str
    arguments: dict[str, str]


_YES, _NO = Command("yes", {}), Command("no", {})


def commands_in(message: str) -> list[Command]:
    """None at all unless every part is one: "yes, unless ..." is no yes."""
    found = [_command(request) for request in _split(re.sub(r"[^\S\n]+", " ", message), _BREAK)]
    commands = list(filter(None, found))
    if None in found or (_YES in found and _NO in found):
        return []
    choices = [command for command in commands if _COMMANDS[command.name].get("proposes")]
    if choices and _YES in commands:
        # In "yes, use X for Y", the yes is to that choice, and not to the last reply.
        commands = [command for command in commands if command != _YES]
        commands.insert(commands.index(choices[-1]) + 1, Command("yes", {"typed": message}))
    return commands


def _command(request: str) -> Command | None:
    request = re.sub(r"^please,? |(?:,? please)?[.!]?$", "", request, flags=re.I)
    for name, command in _COMMANDS.items():
        for wording in command["wordings"]:
            if said := re.fullmatch(wording, request, re.I):
                return Command(name, {group: text for group, text in said.groupdict().items() if text})
    return None


def names_in(listed: str) -> list[str]:
    return [unquoted(name) for name in _split(listed, ",? and |,")]


def unquoted(text: str) -> str:
    return re.sub(_QUOTED, lambda quoted: quoted[0][1:-1], text)


def words_in(message: str) -> list[str]:
    """A quoted name is one word."""
    return [unquoted(word).lstrip("(").rstrip(".,;:!?)") for word in _split(message, r"\s")]


def _split(text: str, separator: str) -> list[str]:
    """Nothing is cut within quotes."""
    marked = re.sub(rf"({_QUOTED})|{separator}", lambda found: found[1] or "\0", text, flags=re.I)
    return [part.strip() for part in marked.split("\0") if part.strip()]
