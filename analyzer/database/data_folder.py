"""The embedded server's files: making them, and mending what a file-level backup did not keep."""

import os
import shutil
from pathlib import Path

from analyzer.database.programs import SystemAccount, init_account, last_words, launch, server_account
from collector.common.errors import FootfallError

ROLE = "footfall"
# The server needs these, and they are empty when it is stopped. Zip files and object stores leave them out.
_EMPTY_FOLDERS = (
    "pg_commit_ts", "pg_dynshmem", "pg_logical/mappings", "pg_logical/snapshots", "pg_notify", "pg_replslot",
    "pg_serial", "pg_snapshots", "pg_stat", "pg_stat_tmp", "pg_tblspc", "pg_twophase", "pg_wal/archive_status",
    "pg_wal/summaries",
)  # fmt: skip
_CONFIGURATION = """
# Footfall's settings. Put your own in postgresql.auto.conf, with ALTER SYSTEM.
listen_addresses = ''
unix_socket_directories = '.'
unix_socket_permissions = 0700
max_connections = 50
# The server often lives for one command, and the first use of each buffer costs more than a read from the page cache.
shared_buffers = 64MB
io_method = sync
timezone = 'UTC'
# With no replica to feed, a table that is made and filled in one transaction is written only once.
wal_level = minimal
max_wal_senders = 0
max_logical_replication_workers = 0
max_wal_size = 4GB
wal_init_zero = off
random_page_cost = 1.1
# The log must hold no visitor's data.
log_checkpoints = off
log_error_verbosity = terse
log_min_error_statement = panic
"""


def create(data: Path) -> None:
    """Made under another name, so that a data folder is always a whole one."""
    folder = data.parent
    for leftover in folder.glob("new-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    new, log = folder / f"new-{os.getpid()}", folder / "initdb.log"
    new.mkdir(mode=0o700)
    owner = server_account(folder.parent)
    maker = init_account(owner)
    _give(new, maker)
    log.unlink(missing_ok=True)
    options = [f"--username={ROLE}", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
    if launch("initdb", new, options, maker, log).wait():
        raise FootfallError(f"the embedded database could not be made in {folder}: {last_words(log)}")
    log.unlink()
    with (new / "postgresql.conf").open("a") as file:
        file.write(_CONFIGURATION)
    _give(new, owner)
    if owner and owner == maker:
        os.chown(folder, *owner, follow_symlinks=False)
    for path in (*new.rglob("*"), new):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    new.rename(data)


def major_version(data: Path) -> str:
    return (data / "PG_VERSION").read_text().strip()[:20]


def mend(data: Path) -> SystemAccount | None:
    """Puts back the owner, the modes and the empty folders. Returns whom root must run the server as."""
    status = data.stat()
    if os.geteuid() not in (0, status.st_uid):
        raise FootfallError(
            f"{data} belongs to user id {status.st_uid}; run as that user, or change its owner"
        )
    missing = [data / name for name in _EMPTY_FOLDERS if not (data / name).is_dir()]
    damaged = bool(missing) or status.st_mode & 0o777 != 0o700
    if damaged:
        for path in (data.parent, data, *data.rglob("*")):
            if not path.is_symlink():
                path.chmod(0o700 if path.is_dir() else 0o600)
        for path in missing:
            path.mkdir(0o700, parents=True)
    if os.geteuid() != 0:
        return None
    account = (
        SystemAccount(status.st_uid, status.st_gid) if status.st_uid else server_account(data.parent.parent)
    )
    if damaged or not status.st_uid:
        _give(data, account)
    return account


def _give(folder: Path, account: SystemAccount | None) -> None:
    if account:
        for path in (*folder.rglob("*"), folder):
            os.chown(path, *account, follow_symlinks=False)
