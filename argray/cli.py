"""The command line: flags made from the configs' fields, and errors turned into exit statuses."""

import argparse
import sys
import typing
from collections.abc import Sequence
from typing import Any, NoReturn

from pydantic.fields import FieldInfo

from argray.api import run_command
from argray.config import COMMANDS
from argray.errors import UserError
from argray.settings import Role, Settings, flag
from argray.version import VERSION


def _choices(annotation: Any) -> list[str]:
    if typing.get_origin(annotation) is typing.Literal:
        return [str(choice) for choice in typing.get_args(annotation)]
    return [choice for part in typing.get_args(annotation) for choice in _choices(part)]


def help_for(field: FieldInfo) -> str:
    about, default = field.description or "", field.default
    if field.is_required() or default in (None, [], (), {}):
        return about
    return (
        f"{about} Default: {', '.join(map(str, default)) if isinstance(default, list | tuple) else default}."
    )


def value_name(field: FieldInfo) -> str | None:
    """Return a flag's choices as `a|b|c` for its help, or None if it takes any value."""
    return "|".join(_choices(field.annotation)) or None


def _add_fields(parser: argparse.ArgumentParser, config: type[Settings]) -> None:
    """Values stay text here: the config converts and checks them, as it does for YAML and Python."""
    parser.add_argument("--config", metavar="FILE.yaml", help="Settings as YAML. Flags override it.")
    for name, field in config.model_fields.items():
        options: dict[str, Any] = {"help": help_for(field).replace("%", "%%")}
        many = typing.get_origin(field.annotation) in (list, tuple)
        if config.has_role(name, Role.POSITIONAL):
            parser.add_argument(name, nargs="*" if many else "?", metavar=name.upper(), **options)
        elif field.annotation in (bool, bool | None):
            parser.add_argument(flag(name), action=argparse.BooleanOptionalAction, **options)
        else:
            action = "append" if many else "store"
            parser.add_argument(flag(name), action=action, metavar=value_name(field), **options)


def _commands_under(words: Sequence[str]) -> dict[str, type[Settings]]:
    """The commands below these words, by the rest of their names: under `train`, `pairs` and the others."""
    start = "".join(f"{word} " for word in words)
    return {name.removeprefix(start): config for name, config in COMMANDS.items() if name.startswith(start)}


def _command_parser(command: str) -> argparse.ArgumentParser:
    config, tasks = COMMANDS[command], _commands_under([command])
    parser = argparse.ArgumentParser(
        prog=f"argray {command}",
        description=config.__doc__,
        epilog=f"For one model, see: argray {command} {{{','.join(tasks)}}} --help" if tasks else None,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    _add_fields(parser, config)
    return parser


def _overview(arguments: Sequence[str]) -> NoReturn:
    """Answer a command line that names no command, or only the first word of one."""
    named = list(arguments[:1]) if _commands_under(arguments[:1]) else []
    parser = argparse.ArgumentParser(
        prog=" ".join(["argray", *named]), description="Who answers what in online debate."
    )
    parser.add_argument("--version", action="version", version=f"argray {VERSION}")
    commands = parser.add_subparsers(metavar="TASK" if named else "COMMAND", required=True)
    for name, config in _commands_under(named).items():
        commands.add_parser(name, help=config.__doc__)
    parser.parse_args([argument.partition("=")[0] for argument in arguments[len(named) :][:1]])
    parser.error("the command comes first")


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    arguments = sys.argv[1:] if arguments is None else arguments
    words = 2 if " ".join(arguments[:2]) in COMMANDS else 1
    command = " ".join(arguments[:words])
    if command not in COMMANDS:
        _overview(arguments)
    parser = _command_parser(command)
    given, unknown = parser.parse_known_intermixed_args(arguments[words:])
    if unknown:  # the value of a mistyped flag may be a salt
        hint = f". {parser.epilog}" if parser.epilog else ""
        parser.error(f"unrecognized argument: {unknown[0].partition('=')[0]}{hint}")
    try:
        run_command(command, **vars(given))
    except UserError as error:
        _leave(2, f"argray: {error}")
    except OSError as error:
        _leave(1, f"argray: {error}. What was finished is kept: run the same command again to go on.")
    except KeyboardInterrupt:
        _leave(130, "argray: interrupted. Run the same command again to go on.")
    sys.exit(0)


def _leave(status: int, message: str) -> NoReturn:
    """Print a message to standard error, and exit with this status."""
    print(message, file=sys.stderr)
    sys.exit(status)
