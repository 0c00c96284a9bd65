"""Writes types.parquet, which has a column of each type that pyarrow can store."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

MOMENT = datetime(2024, 3, 1, 12, 30)
FLOATS = [float("inf"), float("nan"), -0.0]
POINT = pa.struct([pa.field("x", pa.float32(), nullable=False), ("on", pa.date32())])
LIST = [[1, None], [], None]

columns = {
    "text": pa.array(["Birds fly", "Owls hunt mice", "Cats purr"], pa.large_string()),
    "status": pa.array([1, None, -128], pa.int8()),
    "uint16": pa.array([1, None, 65535], pa.uint16()),
    "uint64": pa.array([1, None, 2**64 - 1], pa.uint64()),
    "bool": pa.array([True, None, False]),
    "float16": pa.array(FLOATS, pa.float32()).cast(pa.float16()),
    "float32": pa.array(FLOATS, pa.float32()),
    "float64": pa.array(FLOATS),
    "no_floats": pa.array([None] * 3, pa.float64()),
    "null": pa.nulls(3),
    "decimal": pa.array([Decimal("1.50"), None, Decimal("-0.05")], pa.decimal128(5, 2)),
    "wide_decimal": pa.array([Decimal(10**60), None, 0], pa.decimal256(70, 3)),
    "date": pa.array([date(2024, 3, 1), None, date(1, 1, 1)]),
    "date64": pa.array([date(2024, 3, 1), None, None], pa.date64()),
    "time": pa.array([time(1, 2, 3), None, time()], pa.time32("s")),
    "fine_time": pa.array([1, None, 0], pa.time64("ns")),
    "seconds": pa.array([MOMENT, None, datetime(9999, 12, 31)], pa.timestamp("s")),
    "zoned": pa.array([MOMENT, None, MOMENT], pa.timestamp("ns", "Europe/Oslo")),
    "duration": pa.array([timedelta(seconds=90), None, timedelta()]),
    "bytes": pa.array([b"\xff\x00", b"", None]),
    "fixed_bytes": pa.array([b"ab", None, b"\xff\xfe"], pa.binary(2)),
    "uuid": pa.array([UUID(int=1).bytes, None, None], pa.uuid()),
    "json": pa.array(['{"a": 1}', None, "2"], pa.json_()),
    "view": pa.array(["a", None, ""], pa.string_view()),
    "category": pa.array(["bird", None, "bird"]).dictionary_encode(),
    "list": pa.array(LIST, pa.list_(pa.int16())),
    "large_list": pa.array(LIST, pa.large_list(pa.uint8())),
    "vector": pa.array([[0.1, 0.2]] * 3, pa.list_(pa.float32(), 2)),
    "struct": pa.array([{"x": FLOATS[0], "on": date(2024, 3, 1)}, None, {"x": 0.1}], POINT),
    "structs": pa.array([[[{"x": 1}, None], None], None, []], pa.list_(pa.list_(POINT))),
    "map": pa.array([[("a", 1), ("a", None)], [("b", 2)], None], pa.map_(pa.string(), pa.int8())),
}
pq.write_table(pa.table(columns), Path(__file__).with_name("types.parquet"), write_statistics=False)
