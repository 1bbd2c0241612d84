"""What the commands share. The program has checked the flags, and passes each as --flag=value."""

import sys
from collections import defaultdict
from collections.abc import Callable
from typing import TypeAlias

from snugc._errors import Error, InvalidInput

Flags: TypeAlias = dict[str, list[str]]


def value_of(text: str) -> str | bool:
    return {"true": True, "false": False}.get(text.lower(), text)


def named(flag: str, settings: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        name = name if "." in name else name.replace("-", "_")
        if not equals or name in values:
            raise InvalidInput(f"{flag} takes NAME=VALUE, and each name once, not '{setting}'")
        values[name] = value
    return values


def flags_of(words: list[str]) -> Flags:
    flags: Flags = defaultdict(list)
    for word in words:
        flag, _, value = word.partition("=")
        flags[flag].append(value)
    return flags


def exit_code_of(command: Callable[[Flags], None], flags: Flags, if_interrupted: str = "") -> int:
    try:
        command(flags)
    except Error as error:
        print(f"snugc: error: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print(f"snugc: interrupted{if_interrupted}", file=sys.stderr)
        return 130
    return 0
