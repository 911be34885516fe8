"""Stores numpy arrays as a table's columns, by binary COPY."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, identifiers

Columns = Mapping[str, NDArray[Any]]

_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_TRAILER = b"\xff\xff"
_NULL = -1  # in place of a field's length
_ROWS_AT_ONCE = 8192  # they stay in the processor's cache, and the server stores them while the next are made


def copy_columns(connection: Connection, table: str, columns: Columns, nulls: Columns | None = None) -> None:
    """Each array has the width of its column's type, or is of `bytes` objects. `nulls` says where one has no value.

    Times are microseconds and dates are days, both from 2000. The rows are stored roughly in order.
    """
    lengths = {name: _lengths(values) for name, values in columns.items() if values.dtype == object}
    for name, is_null in (nulls or {}).items():
        lengths[name] = np.where(is_null, _NULL, lengths.get(name, columns[name].itemsize))
    statement = compose(
        "COPY {table} ({names}) FROM STDIN (FORMAT binary)",
        table=identifiers(table),
        names=identifiers(*columns),
    )
    with connection.cursor().copy(statement) as copy:
        copy.write(_HEADER)
        for rows in _rows_of_one_layout(len(next(iter(columns.values()))), lengths):
            copy.write(_encoded(columns, rows, {name: int(each[rows[0]]) for name, each in lengths.items()}))
        copy.write(_TRAILER)


def taken(columns: Columns, rows: NDArray[np.intp]) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def _lengths(values: NDArray[Any]) -> NDArray[np.int64]:
    return np.fromiter(map(len, values), np.int64, len(values))


def _rows_of_one_layout(count: int, lengths: Columns) -> Iterator[NDArray[np.intp]]:
    for first in range(0, count, _ROWS_AT_ONCE):
        rows = np.arange(first, min(first + _ROWS_AT_ONCE, count))
        if not lengths:
            yield rows
            continue
        layouts = np.array([each[rows] for each in lengths.values()])
        order = np.lexsort(layouts)
        yield from np.split(rows[order], np.flatnonzero(np.diff(layouts[:, order]).any(axis=0)) + 1)


def _encoded(columns: Columns, rows: NDArray[np.intp], lengths: Mapping[str, int]) -> bytes:
    fields: list[tuple[np.dtype[Any] | str, Any]] = [(">i2", len(columns))]
    for name, values in columns.items():
        length = lengths.get(name, values.itemsize)
        fields.append((">i4", length))
        if length > 0:
            fields.append(
                (f"S{length}" if values.dtype == object else values.dtype.newbyteorder(">"), values[rows])
            )
    encoded = np.empty(len(rows), [(str(number), kind) for number, (kind, _) in enumerate(fields)])
    for number, (_, value) in enumerate(fields):
        encoded[str(number)] = value
    return encoded.tobytes()
