"""Writes the ballot tests' inputs, and their expected counts, with other people's tools."""

import random
import sys
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq


def events(ads: str, counters: str, *events_of_clients: str) -> None:
    """Events with integer ids, and DuckDB's group-by of them. They reach the last counter."""
    rng = random.Random(int(ads))
    names, last = counters.split(","), int(ads) - 1
    rows = []
    for client, count in enumerate(events_of_clients):
        for _ in range(int(count)):
            ad, counter = rng.randint(0, last), rng.choice(names)
            if rng.random() < 0.2 or not rows:
                ad, counter = last, names[-1]
            rows.append({"client": client, "bucket": "b0", "ad": ad, "counter": counter})
    rng.shuffle(rows)
    pq.write_table(pa.Table.from_pylist(rows), "events.parquet")
    duckdb.sql(
        """COPY (SELECT 'w' AS "window", bucket, ad, counter, count(*) AS count
                 FROM 'events.parquet' GROUP BY ALL) TO 'expected.parquet'"""
    )


def rewrite() -> None:
    """in.parquet again, as each tool saves it."""
    table = pq.read_table("in.parquet")
    for folder in ("pyarrow", "polars", "duckdb", "ipc", "csv"):
        Path(folder).mkdir()
    pq.write_table(table, "pyarrow/0.parquet")
    pl.read_parquet("in.parquet").write_parquet("polars/0.parquet")
    pl.read_parquet("in.parquet").write_ipc("ipc/0.arrow", compression="zstd")
    duckdb.sql(
        """COPY (SELECT ballot AS "Ballot", 1 AS extra, bucket AS "BUCKET", client
                 FROM 'in.parquet') TO 'duckdb/0.parquet'"""
    )
    duckdb.sql(
        """COPY (SELECT client, bucket, hex(ballot) AS ballot FROM 'in.parquet')
           TO 'csv/0.csv' (DELIMITER ';')"""
    )
    ds.write_dataset(
        table, "hive", format="parquet", partitioning=["bucket"], partitioning_flavor="hive"
    )
    Path("hive/_SUCCESS").touch()
    Path("hive/bucket=a/.part-0.parquet.crc").write_bytes(b"crc")


def one_row_group() -> None:
    """load/ballots as one row group, with pyarrow's defaults."""
    pq.write_table(pq.read_table("load/ballots"), "large.parquet")
    metadata = pq.read_metadata("large.parquet")
    assert metadata.num_row_groups == 1
    assert metadata.row_group(0).total_byte_size > 2**31


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
