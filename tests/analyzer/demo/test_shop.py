import csv
from datetime import date

from analyzer.clickstream.channels import CHANNELS
from analyzer.clickstream.sales import load_orders, load_products
from analyzer.demo import shop
from analyzer.ingest.load import ingest
from tests.support import run
from tests.websites import report


def test_a_shops_log_becomes_channels_sales_and_searches(db, tmp_path):
    files = shop.write_shop(tmp_path, date(2026, 3, 2), seed=1, days=2, daily_visits=200)
    spool = tmp_path / "spool"
    options = ["--site", shop.HOST, "--log-format", shop.LOG_FORMAT, "--geography", files.geography]
    run("collector", "import", files.log, *options, "--out", spool)
    ingest(db, [spool])
    load_products(db, files.products)
    load_orders(db, files.orders)

    assert {name for (name,) in report(db, "channels", "channel")} == set(CHANNELS) - {"unknown"}
    orders = {row["order_id"] for row in csv.DictReader(files.orders.read_text().splitlines())}
    assert report(db, "funnel", "step", "sessions")[-1] == ("payment", len(orders))
    assert sum(count for (count,) in report(db, "channels", "orders")) == len(orders)
    assert report(db, "geography", "country", top=1) == [("CN",)]
    assert ("帐篷",) in report(db, "searches", "query", kind="referrer")  # from Baidu, in GBK
