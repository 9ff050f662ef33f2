"""Writes tables to pack and keys to look up, and checks the values, with pyarrow."""

import random
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

BLOBS: dict[int, bytes | None] = {n: random.Random(n).randbytes(n % 300) for n in range(-5, 900)}
BLOBS[7] = None
ASKED = [*range(-9, 950, 4), 0, 7, None]


def write() -> None:
    """Integer keys in two files, and the keys to ask for as text."""
    table = pa.table({"caller_id": list(BLOBS), "blob": list(BLOBS.values())})
    Path("parts").mkdir()
    pq.write_table(table[:500], "parts/0.parquet")
    pq.write_table(table[500:], "parts/1.parquet", compression="zstd")
    keys = pa.table({"key": pa.array(ASKED).cast(pa.string()).dictionary_encode()})
    with pa.ipc.new_file("keys.arrow", keys.schema) as writer:
        writer.write_table(keys)


def check() -> None:
    table = pq.read_table("values.parquet")
    assert table["key"].to_pylist() == [None if key is None else str(key) for key in ASKED]
    expected = [(BLOBS[key] or b"") if key in BLOBS else None for key in ASKED]
    assert table["value"].to_pylist() == expected


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]]()
