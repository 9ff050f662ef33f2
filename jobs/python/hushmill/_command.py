"""From a function's arguments to the command of the same name, run in this process.

The command owns every default and every check, so the two cannot drift apart.
"""

import datetime
import json
import numbers
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TypeVar

from . import _native, errors
from ._types import ArrowStream, Path, Run, Summary, Table

R = TypeVar("R", bound=Run)

Values = Mapping[str, object]


class _CommandLine:
    def __init__(self, command: str, inputs: object, values: Values) -> None:
        self.words = command.split()
        # The names of tables in memory last only as long as these do.
        self.tables: list[_native.Memory] = []
        for name, value in values.items():
            self._add_option("--" + name.rstrip("_").replace("_", "-"), value)
        operands = self._spell_all(inputs)
        if values.get("shard") and any(word.startswith("memory://") for word in operands):
            raise errors.UsageError("shards share out files; write the table to some first")
        # After "--" and "=", nothing that a user supplies can pass for an option.
        self.words += ["--", *operands]

    def _add_option(self, flag: str, value: object) -> None:
        if flag == "--shard" and isinstance(value, tuple | list):
            value = "/".join(map(str, value))
        if value is True:
            self.words.append(flag)
        elif value is not False:
            self.words += [f"{flag}={word}" for word in self._spell_all(value)]

    def _spell_all(self, value: object) -> list[str]:
        if value is None:
            return []
        if isinstance(value, Sequence) and not isinstance(value, str | bytes):
            if len(value) > 1 and any(_is_in_memory(item) for item in value):
                raise errors.UsageError("give one table in memory, or any number of files")
            return [self._spell(item) for item in value]
        return [self._spell(value)]

    def _spell(self, value: object) -> str:
        if isinstance(value, Table):
            return value.location
        if hasattr(value, "__arrow_c_stream__"):
            self.tables.append(_share(value))
            return self.tables[-1].name
        if isinstance(value, str | bytes | os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, numbers.Real | datetime.date):
            return str(value)
        raise TypeError(f"expected a path, text, a number or an Arrow table, not {type(value)}")


def _share(table: ArrowStream) -> _native.Memory:
    polars = sys.modules.get("polars")
    if polars is not None and isinstance(table, polars.DataFrame):
        # Polars exports a column of type Null with a buffer, which Arrow's interface forbids.
        table = table.cast({polars.Null: polars.String})
    return _native.Memory.from_stream(table.__arrow_c_stream__())


def _is_in_memory(value: object) -> bool:
    if isinstance(value, Table):
        return value.location.startswith("memory://")
    return hasattr(value, "__arrow_c_stream__")


def spell_options(values: Values) -> list[str]:
    """The words of a command line that has only these options."""
    return _CommandLine("", None, values).words


def call(command: str, inputs: object, options: Values, **values: object) -> Summary:
    """Runs a command. A value that is None or False is left out, for its default to hold."""
    line = _CommandLine(command, inputs, {**options, **values})
    encoded, text, shortfall = _native.call(line.words)
    summary: Summary = json.loads(encoded)
    if shortfall is not None:
        error: errors.HushmillError = getattr(errors, shortfall)(text.strip())
        error.summary = summary
        raise error
    return summary


def call_for_table(
    command: str, inputs: object, out: Path | None, options: Values, **values: object
) -> Table:
    """Runs a command that writes one table: to `out`, or else to memory."""
    if out is not None:
        return Table(absolute(out), call(command, inputs, options, out=out, **values))
    if values.get("shard"):
        raise errors.UsageError("a shard needs a folder; give `out`")
    memory = _native.Memory()
    return Table(memory.name, call(command, inputs, options, out=memory.name, **values), memory)


def call_for_run(
    kind: type[R], command: str, inputs: object, out: Path, options: Values, **values: object
) -> R:
    """Runs a command that writes a run's folder."""
    return kind(absolute(out), call(command, inputs, options, out=out, **values))


def absolute(path: Path) -> str:
    """The same place, from any working folder."""
    text = os.fspath(path)
    return text if "://" in text else os.path.join(os.getcwd(), text)
