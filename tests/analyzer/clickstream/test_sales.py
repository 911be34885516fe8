from datetime import date

import openpyxl
import pytest

from analyzer.clickstream.cube import cube
from analyzer.clickstream.order_file import Answers
from analyzer.clickstream.sales import load_orders, load_products, name_currency
from analyzer.reports.filters import Filters
from collector.common.errors import FootfallError
from tests.websites import report, view


@pytest.fixture
def orders(db, load, tmp_path):
    """`orders(text)` loads a file and gives each day's orders and revenue."""
    load([view()])

    def orders(text, **answers):
        (tmp_path / "orders.csv").write_text(text, encoding="utf-8")
        load_orders(db, tmp_path / "orders.csv", answers=Answers(**answers))
        query = "SELECT day::text, sum(orders), sum(revenue) FROM daily_totals GROUP BY day HAVING sum(orders) > 0"
        return sorted(db.execute(query))

    return orders


def test_orders_are_replaced_and_their_customers_are_not_stored(db, orders):
    export = (
        "Order Number;Customer name;Phone;Created at;Status;SKU;Qty;Unit price\n"
        "#1;Wang Fang;555 0100;2026-03-01T23:30:00-05:00;paid;tent;1;1.200,50\n#1;;;;;mat;2;10\n"
        "#2;Kim Minsu;555 0101;2026-03-03 10:00;paid;mat;1;10\n"
    )
    assert orders(export) == orders(export) == [("2026-03-02", 1, 1220.5), ("2026-03-03", 1, 10)]
    assert orders("order,date,status,amount\n#2,2026-03-03,Cancelled,10\n") == [("2026-03-02", 1, 1220.5)]
    stored = str(db.execute("SELECT * FROM order_lines JOIN products ON id = product_id").fetchall())
    assert "tent" in stored and "Wang" not in stored and "555" not in stored


def test_sales_that_no_order_tells_of_are_unknown(db, load, orders):
    load([view("/p", 9, "bo", campaign="spring", campaign_medium="email", step="product", product="tent")])
    orders("order,date,amount\n1,2026-03-02,50\n")
    assert (
        report(db, "campaigns", "orders", "revenue")
        == report(db, "products", "orders", "revenue")
        == [(None, None)]
    )
    assert dict(report(db, "channels", "channel", "orders")) == {"direct": None, "email": None, "unknown": 1}
    orders("order,date,amount,sku,source\n2,2026-03-02,9,mat,google\n")
    assert report(db, "campaigns", "orders", "revenue") == [(0, 0)]
    assert dict(report(db, "products", "product", "orders")) == {"tent": 0, "mat": 1}


def test_an_order_total_on_every_row_counts_once(orders):
    assert orders("order,date,sku,order total\n1,2026-03-02,a,50\n1,2026-03-02,b,50\n") == [
        ("2026-03-02", 1, 50)
    ]


def test_a_bad_file_names_its_row_and_loads_nothing(db, orders):
    for text, message in {
        "order,date,amount\n1,2026-03-02,5\n2,soon,5\n": "row 3: the date",
        "order,date,amount,currency\n1,2026-03-02,5,EUR\n1,2026-03-02,5,USD\n": "row 3: it is in USD",
        "order,date,amount\n1,2026-03-02,€5\n2,2026-03-02,£5\n3,2026-03-02,5\n": '"3" names no currency',
        "order,date,sku\n1,2026-03-02,a\n": "row 2: it has no amount or price",
        "order,date,sku,total\n1,2026-03-02,a,5\n1,2026-03-02,b,5\n": "row 3: .* the order's or the row's",
        "order,date,amount\n": "no order below the header",
    }.items():
        with pytest.raises(FootfallError, match=message):
            orders(text)
    assert not db.execute("SELECT FROM order_lines").rowcount


def test_spreadsheets(db, orders, tmp_path):
    def saved(*rows):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    load_products(db, saved(["Catalogue"], ["Product ID", "Name", "Price"], [1001, "帐篷", 19.9]))
    load_products(db, saved(["Product ID", "Category"], ["1001.0", "Camping"], ["Exported today"]))
    assert load_orders(db, saved(["Order", "Date", "SKU", "Qty"], [7, date(2026, 3, 2), 1001, 2])).startswith(
        "Loaded 1 order worth 39.80"
    )
    assert db.execute("SELECT code, name, category FROM products").fetchall() == [("1001", "帐篷", "Camping")]


def test_the_site_must_be_clear(db, load, tmp_path):
    with pytest.raises(FootfallError, match="load the shop's log first"):
        load_orders(db, tmp_path / "orders.csv")
    load([view(), view(platform="portal", host="portal.example.edu")])
    with pytest.raises(FootfallError, match="--site must name one of the loaded sites: portal, shop"):
        load_orders(db, tmp_path / "orders.csv")


def statuses(*names):
    return "order,date,amount,status\n" + "".join(
        f"{n},2026-03-02,{10**n},{s}\n" for n, s in enumerate(names)
    )


def test_only_sold_orders_are_revenue(orders):
    unsold = [
        "wc-refunded",
        "Canceled (out of stock)",
        "pending_payment",
        "wc-on-hold",
        "환불완료",
        "退款成功",
        "Storniert",
    ]
    assert orders(statuses("wc-completed", "배송완료", *unsold)) == [("2026-03-02", 2, 11)]


def test_a_refund_that_did_not_happen_is_asked_about(orders):
    for status in ("Refund denied", "No refund", "Refundable", "Fraud check passed", "退款失败", "환불불가"):
        with pytest.raises(FootfallError, match="status is unclear"):
            orders(statuses("paid", status))


def test_an_unclear_status_or_channel_is_asked_about(db, orders):
    text = statuses("paid", "Closed", "Refund requested", "partially_refunded")
    with pytest.raises(
        FootfallError, match=r'"Closed" \(row 3\), "Refund requested" .* "partially_refunded"'
    ):
        orders(text)
    assert orders(text, sold=["refund requested"], unsold=["CLOSED", "Partially refunded"])[0][2] == 101
    text = "order,date,amount,channel\n0,2026-03-02,1,Organic Search\n2,2026-03-02,2,Radio\n"
    with pytest.raises(FootfallError, match=r'channel is unclear: "Radio" \(row 3\)'):
        orders(text)
    orders(text, channels=["radio=paid"])
    assert set(report(db, "channels", "channel", "revenue")) == {("direct", 0), ("search", 1), ("paid", 2)}


def test_part_of_an_order_is_refunded_or_cancelled(orders):
    text = (
        "Id,Created at,Financial Status,Refunded Amount,Cancelled at,Lineitem price\n"
        "1,2026-03-02,partially_refunded,15,,40\n1,,,15,,20\n"
        "2,2026-03-02,paid,0,2026-03-03,500\n2,,,,,500\n"
        "3,2026-03-02,refunded,,,300\n3,,paid,,,3\n"
    )
    assert orders(text) == [("2026-03-02", 2, 48)]


def test_currencies_are_never_added(db, orders):
    def revenue(by, where):
        return cube(db, "orders", by, where, Filters(), ["revenue"]).rows

    orders("order,date,Amount (EUR)\n1,2026-03-02,10\n")
    assert revenue([], {}) == [(10,)]
    orders('order,date,amount\n2,2026-05-02,"₩15,000.00"\n3,2026-05-02,$7\n')
    assert revenue(["month"], {}) == [("2026-03", None), ("2026-05", None), ("(all)", None)]
    name_currency(db, "usd")
    assert revenue(["currency"], {}) == [("KRW", 15000), ("EUR", 10), ("USD", 7), ("(all)", None)]
    assert revenue([], {"currency": ["krw"]}) == [(15000,)]
    assert report(db, "channels", "orders", "revenue", channel="unknown") == [(3, None)]
    assert report(db, "channels", "orders", "revenue", channel="unknown", currency="€") == [(1, 10)]
    assert report(db, "channels", "revenue", channel="unknown", to="2026-03") == [(10,)]
    assert report(db, "sites", "last_day") == [(date(2026, 5, 2),)]  # two months after the log's last line
