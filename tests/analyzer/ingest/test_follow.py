import os
import signal
import subprocess

from analyzer.database.connection import connect
from analyzer.database.sql import scalar
from tests.records import record, write_spool
from tests.support import BIN


def test_follow_outlives_its_database_and_a_file_that_is_still_arriving(home, tmp_path, monkeypatch):
    monkeypatch.delenv("FOOTFALL_DB", raising=False)
    pid_file = home / "database/data/postmaster.pid"

    def deliver():
        (home / "spool").mkdir(exist_ok=True)
        file = write_spool(tmp_path, [record()])
        file.rename(home / "spool" / file.name)

    def until(words):
        assert any(words in line for line in follower.stderr)

    with subprocess.Popen(
        [BIN / "analyzer", "ingest", "--follow"], stderr=subprocess.PIPE, text=True
    ) as follower:
        try:
            until("Following")
            deliver()
            until("1 new")
            os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)  # as a crash: no checkpoint
            until("trying again")
            deliver()
            partial = home / "spool/partial.jsonl.zst"
            partial.write_bytes(write_spool(tmp_path, [record()]).read_bytes()[:-5])
            until("The database is back")
            until("may still be arriving")
        finally:
            follower.terminate()
    assert follower.returncode == 0
    assert partial.exists() and not pid_file.exists()
    with connect() as connection:
        assert scalar(connection, "SELECT sum(requests) FROM usage_by_day") == 2
