"""Reading absl flags from the command line, and from flag files as people save them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from absl import flags

from arcade_envs.errors import UsageError, suggestion

_QUOTED = r""""[^"]*"|'[^']*'|\u201c[^\u201d]*\u201d"""
_ENTRY = re.compile(
    rf"""
    -{{0,2}} (?P<name>[A-Za-z_][\w-]*)
    (?: (?: \s*= | \s+(?![#\s]|--) ) (?P<value> (?: (?<=[=\s])(?:{_QUOTED}) | . )*? ) )?
    (?: \s*$ | \s+\#.* | \s+(?=--[A-Za-z_]) )
    """,
    re.VERBOSE,
)


class Assignment(NamedTuple):
    name: str
    value: str | None
    """None for a bare `--name`."""
    origin: str = ""
    """The file and line, ready to begin a message."""


def parse(flag_values: flags.FlagValues, arguments: Sequence[str]) -> None:
    apply(flag_values, read(flag_values, arguments))


def read(flag_values: flags.FlagValues, arguments: Sequence[str]) -> list[Assignment]:
    """What the flag files say, then what the command line says. `--help` prints and exits."""
    if "--help" in arguments or "-h" in arguments:
        print(_help(flag_values))
        raise SystemExit(0)
    typed = list(_split_arguments(flag_values, arguments))
    files = [Path(each.value or "").expanduser() for each in typed if each.name == "flagfile"]
    from_files = [assignment for path in files for assignment in read_file(path)]
    return from_files + [each for each in typed if each.name != "flagfile"]


def read_file(path: Path, within: tuple[Path, ...] = ()) -> list[Assignment]:
    """A file's flags in order. Its own `--flagfile` lines name files from its folder."""
    assignments = []
    for each in read_lines(path):
        if each.name != "flagfile":
            assignments.append(each)
        elif (included := (path.parent / (each.value or "")).resolve()) in (
            *within,
            path.resolve(),
        ):
            raise UsageError(f"{each.origin}{included.name} includes itself. Remove the line.")
        else:
            assignments += read_file(included, (*within, path.resolve()))
    return assignments


def read_lines(path: Path) -> Iterator[Assignment]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"The flag file {path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise UsageError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from error
    for number, whole_line in enumerate(text.split("\n"), 1):
        rest, origin = re.sub(r"\s\\$", "", whole_line.strip()), f"{path}, line {number}: "
        while rest and not rest.startswith(("#", "//")):
            entry = _ENTRY.match(rest)
            if not entry:
                raise UsageError(f"{origin}{rest!r} is not a flag. Write --name=value, or # first.")
            value = entry["value"] and unquote(entry["value"].strip(), origin)
            yield Assignment(entry["name"].replace("-", "_"), value, origin)
            rest = rest[entry.end() :]


def unquote(value: str, origin: str = "") -> str:
    if re.fullmatch(_QUOTED, value):
        return value[1:-1]
    if value.startswith(('"', "'", "\u201c")):
        raise UsageError(f"{origin}the quotes in {value} do not enclose it. Close or remove them.")
    return value


def quote(value: str) -> str:
    """A value as `read_lines` will read it back."""
    if value == value.strip() and not re.search(r"""\s[#\\-]|^["'\u201c]""", value):
        return value
    return f"'{value}'" if '"' in value else f'"{value}"'


def apply(flag_values: flags.FlagValues, assignments: Iterable[Assignment]) -> None:
    for name, value, origin in assignments:
        if value is None and name not in flag_values and _is_switch(flag_values, name[2:]):
            name, value = (name[2:], "false") if name.startswith("no") else (name, value)
        if name not in flag_values:
            raise UsageError(
                f"{origin}There is no flag --{name}.{suggestion(name, flag_values)} "
                "--help lists them all."
            )
        if value is None and not flag_values[name].boolean:
            raise UsageError(f"{origin}--{name} needs a value: write --{name}=VALUE.")
        try:
            flag_values[name].parse("true" if value is None else value)
        except flags.Error as error:
            cause = str(error).partition(f"={value}: ")[2] or error
            raise UsageError(f"{origin}--{name}={value}: {cause}") from error
    flag_values.mark_as_parsed()


def _is_switch(flag_values: flags.FlagValues, name: str) -> bool:
    return name in flag_values and flag_values[name].boolean


def _split_arguments(flag_values: flags.FlagValues, words: Sequence[str]) -> Iterator[Assignment]:
    rest = list(words)
    while rest:
        word = rest.pop(0)
        if not word.startswith("-"):
            raise UsageError(f"{word!r} is not a flag. Write flags as --name=value.")
        name, equals, value = word.lstrip("-").partition("=")
        name = name.replace("-", "_")
        if equals:
            yield Assignment(name, value)
        elif rest and not rest[0].startswith("--") and not _is_switch(flag_values, name):
            yield Assignment(name, rest.pop(0))
        else:
            yield Assignment(name, None)


def _help(flag_values: flags.FlagValues) -> str:
    lines = ["Flags, which may also come from --flagfile=FILE:\n"]
    for name in flag_values:
        flag = flag_values[name]
        default = "" if flag.default in (None, "", []) else f" Default: {flag.default_unparsed}."
        lines.append(flags.text_wrap(f"--{name}: {flag.help}{default}", 100, "      ", "  "))
    return "\n".join(lines)
