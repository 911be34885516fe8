from datetime import UTC, date, datetime

import numpy as np

from analyzer.database.columns import copy_columns


def test_arrays_are_stored_with_their_nulls_and_text_of_any_length(db):
    db.execute(
        "CREATE TEMP TABLE copied (n smallint, time timestamptz, day date, flag boolean, word text, id uuid)"
    )
    words = ["", "é", "long" * 300, "unknown"] * 3000
    numbers = np.arange(len(words))
    columns = {
        "n": numbers.astype(np.int16),
        "time": np.full(len(words), -1_000_000),
        "day": np.full(len(words), 31, np.int32),
        "flag": numbers % 2 == 0,
        "word": np.array([word.encode() for word in words], object),
        "id": np.full(len(words), b"\x01", "S16"),
    }
    copy_columns(db, "copied", columns, {"word": numbers % 4 == 3, "flag": numbers % 5 == 0})
    assert db.execute("SELECT n, flag, word FROM copied ORDER BY n").fetchall() == [
        (n, n % 2 == 0 if n % 5 else None, None if word == "unknown" else word)
        for n, word in enumerate(words)
    ]
    assert db.execute("SELECT DISTINCT time, day, id::text FROM copied").fetchall() == [
        (
            datetime(1999, 12, 31, 23, 59, 59, tzinfo=UTC),
            date(2000, 2, 1),
            "01000000-0000-0000-0000-000000000000",
        )
    ]
    db.execute("DROP TABLE copied")
