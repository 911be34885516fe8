"""Where state lives: the key, the spool and the embedded database."""

import os
from pathlib import Path


def home() -> Path:
    """The state folder. It may not exist yet."""
    if chosen := os.environ.get("FOOTFALL_HOME"):
        return Path(chosen).expanduser().absolute()
    if os.geteuid() == 0:
        return Path("/var/lib/footfall")
    from platformdirs import user_data_path

    return user_data_path("footfall")


def default_spool() -> Path:
    return home() / "spool"
