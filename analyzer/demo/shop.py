"""A generated week of a travel-gear shop: its access log, products, orders and address ranges.

Every address is from the range that RFC 2544 keeps for tests. The URLs fit the example shop template.
"""

import random
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from urllib.parse import quote_plus, urlsplit

from analyzer.demo import shop_data as data
from analyzer.demo.files import log_time, write_csv

HOST = "shop.example.com"
LOG_FORMAT = '%h %l %u %t "%r" %>s %b "%{Referer}i" "%{User-Agent}i" "%{Cookie}i"'

_ASSETS = ("/static/shop.css", "/static/shop.js", "/static/logo.svg", "/static/text.woff2")
_HOUR_WEIGHTS = (3, 2, 1, 1, 1, 2, 3, 5, 7, 9, 10, 10, 12, 11, 10, 9, 9, 10, 11, 13, 15, 14, 10, 6)
_WEEKDAY_WEIGHTS = (1.0, 0.95, 0.9, 0.95, 1.05, 1.25, 1.3)


@dataclass(frozen=True)
class ShopFiles:
    log: Path  # for `collector import --site HOST --log-format LOG_FORMAT`
    products: Path
    orders: Path
    geography: Path


@dataclass
class _Shopper:
    address: str
    agent: str
    cookie: str
    language: str
    login: str = ""


def write_shop(folder: Path, first_day: date, seed: int, days: int = 7, daily_visits: int = 400) -> ShopFiles:
    shop = _Shop(random.Random(seed))
    for number in range(days):
        shop.trade(first_day + timedelta(number), daily_visits, sale=number >= days * 0.55)
    folder.mkdir(parents=True, exist_ok=True)
    files = ShopFiles(
        *(folder / f"shop-{n}" for n in ("access.log", "products.csv", "orders.csv", "places.csv"))
    )
    end = datetime.combine(first_day + timedelta(days), time(), UTC)
    files.log.write_text("".join(line for at, line in sorted(shop.lines) if at < end), encoding="utf-8")
    write_csv(files.products, ["product_id", "name", "category", "price"], data.PRODUCTS)
    write_csv(
        files.orders,
        ["order_id", "time", "product_id", "quantity", "amount", "currency", "campaign", "source", "medium"],
        (order for at, order in sorted(shop.orders) if at < end),
    )
    write_csv(
        files.geography,
        ["first_address", "last_address", "country", "province", "city"],
        ((f"198.18.{n}.0", f"198.18.{n}.255", *place[:3]) for n, place in enumerate(data.PLACES)),
    )
    return files


class _Shop:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.shoppers: list[_Shopper] = []
        self.lines: list[tuple[datetime, str]] = []
        self.orders: list[tuple[datetime, tuple[str, ...]]] = []

    def trade(self, day: date, visits: int, sale: bool) -> None:
        chance = self.chance
        midnight = datetime.combine(day, time(), UTC)
        visits = round(visits * _WEEKDAY_WEIGHTS[day.weekday()] * (1.15 if sale else 1))
        for hour in sorted(chance.choices(range(24), _HOUR_WEIGHTS, k=visits)):
            start = midnight + timedelta(hours=hour, seconds=chance.randrange(3600))
            _Visit(self, self._shopper(), start, sale).happen()
        for number, agent in enumerate(data.ROBOTS):
            robot = _Shopper(f"198.19.0.{number + 1}", agent, "", "en")
            start = midnight + timedelta(seconds=chance.randrange(80_000))
            for step, path in enumerate(["/robots.txt", *(f"/product/{p[0]}" for p in data.PRODUCTS)]):
                self.log(robot, "-", start + timedelta(seconds=9 * step), path, "-")

    def _shopper(self) -> _Shopper:
        chance = self.chance
        if self.shoppers and chance.random() < 0.3:
            return chance.choice(self.shoppers[-chance.choice((300, 3000, 30_000)) :])
        place = chance.choices(range(len(data.PLACES)), [place[4] for place in data.PLACES])[0]
        address = f"198.18.{place}.{chance.randrange(1, 255)}"
        agent = chance.choices(list(data.BROWSERS), list(data.BROWSERS.values()))[0]
        self.shoppers.append(
            _Shopper(address, agent, f"{chance.getrandbits(64):016x}", data.PLACES[place][3])
        )
        return self.shoppers[-1]

    def log(
        self, who: _Shopper, user: str, at: datetime, target: str, referrer: str, status: int = 200
    ) -> None:
        stamp = log_time(at)
        cookie = f"visitor={who.cookie}" if who.cookie else "-"
        size = self.chance.randrange(900, 60_000)
        request = f'"GET {target} HTTP/1.1" {status} {size}'
        self.lines.append(
            (at, f'{who.address} - {user} [{stamp}] {request} "{referrer}" "{who.agent}" "{cookie}"\n')
        )


class _Visit:
    def __init__(self, shop: _Shop, who: _Shopper, start: datetime, sale: bool) -> None:
        self.shop, self.chance, self.who, self.now, self.sale = shop, shop.chance, who, start, sale
        self.user = "-"
        self.pages = 0
        self.basket: list[data.Product] = []
        arrivals = [a for a in data.ARRIVALS if who.language in a.languages and (sale or not a.sale_only)]
        self.arrival = self.chance.choices(arrivals, [arrival.weight for arrival in arrivals])[0]
        wish = quote_plus(self._wish()[0], encoding=self.arrival.charset, errors="ignore")
        self.referrer = self.arrival.referrer.format(wish)

    def happen(self) -> None:
        chance, keen = self.chance, self.arrival.keenness
        landing = chance.random()
        if landing < 0.45:
            self._open("/")
        elif landing < 0.65:
            self._open(f"/guides/{chance.choice(data.GUIDES)}")
        else:
            self._look_at(self._product())
        while chance.random() < 0.5 + keen / 10 and self.pages < 25:
            self._look_around()
        if self.basket:
            self._open("/cart")
            if chance.random() < 0.2 + keen / 6:
                self._pay()

    def _look_around(self) -> None:
        chance = self.chance
        choice = chance.random()
        if choice < 0.35:
            words, found = self._wish()
            self._open(f"/search?q={quote_plus(words)}")
            if chance.random() < 0.15:
                self._open(f"/search?q={quote_plus(words)}&page=2")
            if found and chance.random() < 0.8:
                self._look_at(next(product for product in data.PRODUCTS if product[0] == found))
        elif choice < 0.88:
            product = self._product()
            self._open(f"/category/{product[2].lower().replace(' > ', '/').replace(' ', '-')}")
            if chance.random() < 0.7:
                self._look_at(product)
        elif choice < 0.98:
            self._open(chance.choice(("/help/delivery", "/help/returns", "/help/sizes", "/about")))
        else:
            self._open("/offers/last-summer", status=404)

    def _look_at(self, product: data.Product) -> None:
        self._open(f"/product/{product[0]}")
        self.shop.log(self.who, self.user, self.now, f"/images/{product[0]}.jpg", self.referrer)
        choice = self.chance.random()
        if choice < 0.04:
            self._open(f"/favourites/add/{product[0]}")
        elif choice < 0.12 + self.arrival.keenness / 20:
            self._open(f"/cart/add/{product[0]}")
            self.basket.append(product)

    def _pay(self) -> None:
        if not self.who.login:
            self._open("/register")
            self.who.login = f"customer{self.who.cookie[:8]}"
        self._open("/login")
        self.user = self.who.login
        self._open("/checkout/payment")
        order = str(10_001 + len(self.shop.orders))
        arrival = self.arrival
        source = arrival.source or urlsplit(arrival.referrer).hostname or "(direct)"
        origin = (arrival.campaign, source, arrival.medium)
        for product in dict.fromkeys(self.basket):
            quantity = self.basket.count(product)
            amount = f"{quantity * product[3]:.2f}"
            line = (order, self.now.isoformat(), product[0], str(quantity), amount, "EUR", *origin)
            self.shop.orders.append((self.now, line))

    def _open(self, target: str, status: int = 200) -> None:
        arrival = self.arrival
        if self.pages:
            self.now += timedelta(seconds=min(3 + int(self.chance.lognormvariate(3.3, 0.9)), 1500))
        elif arrival.campaign:
            target += (
                f"?utm_source={arrival.source}&utm_medium={arrival.medium}&utm_campaign={arrival.campaign}"
            )
        self.shop.log(self.who, self.user, self.now, target, self.referrer, status)
        self.referrer = f"https://{HOST}{target}"
        for asset in () if self.pages else _ASSETS:
            self.shop.log(self.who, self.user, self.now, asset, self.referrer)
        self.pages += 1

    def _product(self) -> data.Product:
        return self.chance.choices(data.PRODUCTS, [1 / (n + 3) for n in range(len(data.PRODUCTS))])[0]

    def _wish(self) -> tuple[str, str]:
        wishes = data.SEARCHES[self.who.language]
        if self.sale and self.chance.random() < 0.15:
            return wishes[-1]  # something for the trending report to find
        return self.chance.choices(wishes, [1 / (n + 2) for n in range(len(wishes))])[0]
