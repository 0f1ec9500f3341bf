"""Flag files as people save them, tidied into lines that absl can parse.

A file is UTF-8, with or without a byte-order mark, and with any line endings. Comments begin with
#, ; or //, at the start of a line or after a space. `--seed=3`, `seed = 3` and `--seed 3` all work,
a line may hold several flags, and a switch may be `--NAME`, `--noNAME` or `NAME = off`. A value may
hold spaces, and needs quotes to hold a comment's sign. A backslash is an ordinary character, so
Windows paths work, but one that ends a line after a space, as in a pasted command, is dropped.

Anything else is refused with the file and line: an unknown flag, a value out of range, an unclosed
quote, `seed: 3`, another encoding, or a whole number with separators, such as 100.000 or 1,024.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from absl import flags

from sc2agent.core.errors import UsageError, suggestion
from sc2agent.starcraft.map_files import SUFFIX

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


def parse(flag_values: flags.FlagValues, arguments: Sequence[str]) -> list[Assignment]:
    """Parses the flag files, then the command line. Returns the files' lines."""
    lines, rest = parse_with_words(flag_values, arguments)
    if rest:
        raise UsageError(f"{rest[0]!r} is not a flag. Write flags as --name=value.")
    return lines


def parse_with_words(
    flag_values: flags.FlagValues, arguments: Sequence[str]
) -> tuple[list[Assignment], list[str]]:
    """Also returns the words that are no flags. `--help` prints and exits."""
    if "--help" in arguments or "-h" in arguments:
        print(_help(flag_values))
        raise SystemExit(0)
    lines: list[Assignment] = []
    typed: list[str | None] = []
    words = [
        re.sub(r"^--?([a-z][\w-]*)", lambda m: f"--{m[1].replace('-', '_')}", w) for w in arguments
    ]
    while words:
        name, equals, value = (word := words.pop(0)).partition("=")
        has_value = equals or (words and not words[0].startswith("--"))
        if name == "--flagfile":
            value = words.pop(0) if has_value and not equals else value
            lines += _include(Assignment("flagfile", value), Path(), ())
        elif has_value:
            typed.append(word)
        else:  # Alone, or absl would take the next flag for its value.
            typed += [word, None]
    apply(flag_values, lines)
    groups = (list(group) for is_word, group in groupby(typed, lambda w: w is not None) if is_word)
    return lines, [word for group in groups for word in _call_absl(flag_values, group)]


def apply(flag_values: flags.FlagValues, lines: Iterable[Assignment]) -> None:
    for line in lines:
        if line.name == "flagfile":  # `read_file` follows these; a stored run may name none.
            raise UsageError(f"{line.origin}--flagfile cannot stand here. Remove the line.")
        _call_absl(flag_values, [str(line)], line.origin)
    flag_values.mark_as_parsed()


def _call_absl(flag_values: flags.FlagValues, words: list[Any], origin: str = "") -> list[str]:
    try:
        return flag_values(["sc2agent", *words])[1:]
    except flags.UnrecognizedFlagError as error:
        name = error.flagname
        cause = f"There is no flag --{name}.{suggestion(name, flag_values)} --help lists them all."
    except flags.IllegalFlagValueError as error:
        cause = str(error).removeprefix("flag ")
    except flags.Error:
        cause = f"{words[-1]} needs a value: write {words[-1]}=VALUE."
    raise UsageError(origin + cause)


def read_file(path: Path, within: tuple[Path, ...] = ()) -> list[Assignment]:
    """A file's flags in order. It names other flag files, and a map's file, from its folder."""
    assignments = []
    for each in _noting_repeats(read_lines(path)):
        if each.name == "env" and each.value and each.value.lower().endswith(SUFFIX):
            each = each._replace(value=str(path.parent / Path(each.value).expanduser()))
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


def _help(flag_values: flags.FlagValues) -> str:
    lines = ["Flags, which may also come from --flagfile=FILE:\n"]
    for name in flag_values:
        flag = flag_values[name]
        default = (
            "" if flag.default in (None, "", [], ()) else f" Default: {flag.default_unparsed}."
        )
        text = flag.help.partition(";\n")[0]  # absl adds a line to a repeatable flag's text.
        lines.append(flags.text_wrap(f"--{name}: {text}{default}", 100, "      ", "  "))
    return "\n".join(lines)
