"""Reading absl flags from the command line, and from flag files as people save them."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from absl import flags

from sc2agent.core.errors import UsageError, suggestion

_OPENING_QUOTES = "\"'\u201c\u2018"
_QUOTED = r""""[^"]*"|'[^']*'|\u201c[^\u201d]*\u201d|\u2018[^\u2019]*\u2019"""
_COMMENT = r"\#|;|//(?!\S)"
_ENTRY = re.compile(
    rf"""
    -{{0,2}} (?P<name>[A-Za-z_][\w-]*)
    (?: (?: \s*= | \s+(?!{_COMMENT}|\s|--) ) (?P<value> (?: (?<=[=\s])(?:{_QUOTED}) | . )*? ) )?
    (?: \s*$ | \s+(?:{_COMMENT}).* | \s+(?=--[A-Za-z_]) )
    """,
    re.VERBOSE,
)


class Assignment(NamedTuple):
    name: str
    value: str | None
    """None for a bare `--name`."""
    origin: str = ""
    """The file and line, ready to begin a message."""

    @property
    def target(self) -> str:
        """What a later assignment would replace: the flag, or one option of the game."""
        key = (self.value or "").partition("=")[0].strip()
        return f"{self.name}={key}" if self.name == "env_option" else self.name

    def __str__(self) -> str:
        return f"--{self.name}" if self.value is None else f"--{self.name}={self.value}"


def parse(flag_values: flags.FlagValues, arguments: Sequence[str]) -> None:
    apply(flag_values, read(flag_values, arguments))


def read(flag_values: flags.FlagValues, arguments: Sequence[str]) -> list[Assignment]:
    """What the flag files say, then what the command line says. `--help` prints and exits."""
    if "--help" in arguments or "-h" in arguments:
        print(_help(flag_values))
        raise SystemExit(0)
    typed = list(_split_arguments(flag_values, arguments))
    named = [each for each in typed if each.name == "flagfile"]
    from_files = [assignment for each in named for assignment in _include(each, Path(), ())]
    return from_files + [each for each in typed if each.name != "flagfile"]


def read_file(path: Path, within: tuple[Path, ...] = ()) -> list[Assignment]:
    """A file's flags in order. Its own `--flagfile` lines name files from its folder."""
    assignments = []
    for each in _noting_repeats(read_lines(path)):
        is_file = each.name == "flagfile"
        assignments += _include(each, path.parent, (*within, path.resolve())) if is_file else [each]
    return assignments


def _include(line: Assignment, folder: Path, within: tuple[Path, ...]) -> list[Assignment]:
    if not line.value:
        raise UsageError(f"{line.origin}--flagfile needs a value: write --flagfile=FILE.")
    path = folder / Path(line.value).expanduser()
    if not path.exists():
        raise UsageError(f"{line.origin}There is no flag file {path}. Check the path.")
    if path.resolve() in within:
        raise UsageError(f"{line.origin}{path.name} would include itself. Remove the line.")
    return read_file(path, within)


def _noting_repeats(assignments: Iterable[Assignment]) -> Iterator[Assignment]:
    """The last of two values in one file wins, as with absl, but not in silence."""
    values: dict[str, str | None] = {}
    for each in assignments:
        if each.name != "flagfile" and values.setdefault(each.target, each.value) != each.value:
            print(f"{each.origin}{each} replaces an earlier line.", file=sys.stderr)
            values[each.target] = each.value
        yield each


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
        while rest and not rest.startswith(("#", ";", "//")):
            entry = _ENTRY.match(rest)
            if not entry:
                raise UsageError(f"{origin}{rest!r} is not a flag. Write --name=value, or # first.")
            value = entry["value"] and unquote(entry["value"].strip(), origin)
            yield Assignment(entry["name"].replace("-", "_"), value, origin)
            rest = rest[entry.end() :]


def unquote(value: str, origin: str = "") -> str:
    if re.fullmatch(_QUOTED, value):
        return value[1:-1]
    if value.startswith(tuple(_OPENING_QUOTES)):
        raise UsageError(f"{origin}the quotes in {value} do not enclose it. Close or remove them.")
    return value


def quote(value: str) -> str:
    """A value as `read_lines` will read it back."""
    if value == value.strip() and not re.search(rf"\s[#;/\\-]|^[{_OPENING_QUOTES}]", value):
        return value
    marks = next((pair for pair in ('""', "''") if pair[1] not in value), "\u201c\u201d")
    return value.join(marks)


@contextmanager
def tracing_to_files(assignments: Iterable[Assignment]) -> Iterator[None]:
    """Adds the file and line to a refusal that mentions a flag, or its value."""
    try:
        yield
    except UsageError as error:
        latest = {each.target: each for each in assignments}.values()
        lines = [f"  {each.origin}{each}" for each in latest if _mentions(str(error), each)]
        raise UsageError("\n".join([str(error), *lines])) from error


def _mentions(message: str, assignment: Assignment) -> bool:
    if not assignment.origin or assignment.origin in message:
        return False
    word = re.escape((assignment.value or "").partition("=")[0].strip())
    flag = rf"--{assignment.name}\b"
    return bool(re.search(rf"{flag}|'{word}'|^{word} (?!has no option)" if word else flag, message))


def apply(flag_values: flags.FlagValues, assignments: Iterable[Assignment]) -> None:
    for name, value, origin in assignments:
        negated = name.removeprefix("no")
        if value is None and name not in flag_values and _is_switch(flag_values, negated):
            name, value = negated, "false"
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
        text = flag.help.partition(";\n")[0]  # absl adds a line to a repeatable flag's text.
        lines.append(flags.text_wrap(f"--{name}: {text}{default}", 100, "      ", "  "))
    return "\n".join(lines)
