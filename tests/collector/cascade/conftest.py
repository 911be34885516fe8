import msgspec
import pytest

from collector.cascade.filters import Cascade
from collector.cascade.hit import Hit
from collector.cascade.recorder import Recorder
from collector.config import Config


@pytest.fixture
def record_of():
    """The record of one request, as a dict; None if it leaves none."""

    def run(target="/", host="own.example", config=None, key=bytes(32), **fields):
        config = config or Config(sites=["own.example"])
        records = []
        cascade = Cascade(config, Recorder(config, key, "wire", "", records.append))
        hit = Hit()
        hit.target, hit.method, hit.client = target.encode(), "GET", b"192.0.2.7"
        for name, value in fields.items():
            setattr(hit, name, value)
        if site := cascade.watched(host.encode()):
            cascade.request(site, hit)
        return msgspec.to_builtins(records[0]) if records else None

    return run
