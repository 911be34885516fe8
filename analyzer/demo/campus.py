"""A generated week of a campus: its mirror port, its proxy's log, its holdings and its costs.

Every address is from the range that RFC 2544 keeps for tests. Most transfers are cut short, to keep the capture small.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from random import Random
from typing import TypeVar
from urllib.parse import quote_plus

from stdnum import issn

from analyzer.demo import campus_data as data
from analyzer.demo import packets
from analyzer.demo.campus_data import Faculty, Platform
from analyzer.demo.files import log_time, write_csv

PROXY_HOST = "ezproxy.example.edu"
COLLECTOR = "main-campus"
TITLED_PLATFORMS = ("sciencedirect", "springer", "nature", "wiley")  # whose URLs name the journal
T = TypeVar("T")


@dataclass(frozen=True)
class CampusFiles:
    capture: Path
    config: Path
    proxy_log: Path
    holdings: Path
    costs: Path


@dataclass(frozen=True)
class _Person:
    faculty: Faculty
    address: str
    login: str
    agent: str
    wishes: tuple[str, ...]


@dataclass(frozen=True)
class _Click:
    target: str
    content_type: str = "text/html"
    status: str = "200 OK"


def outage(first_day: date) -> tuple[datetime, datetime]:
    """Six hours in which the collector is down, so that the reports have one to show."""
    start = datetime.combine(first_day + timedelta(3), time(9), UTC)
    return start, start + timedelta(hours=6)


def journal_ids(platform: str, faculty: Faculty, title: str) -> dict[str, str]:
    number = (
        100 * list(data.PLATFORMS).index(platform)
        + 10 * data.FACULTIES.index(faculty)
        + faculty.journals.index(title)
    )
    digits = f"9990{number:03}"
    code = "demo" + "".join(word[0] for word in title.lower().split())
    return {"journal": f"49{number:03}", "code": code, "issn": digits + issn.calc_check_digit(digits)}


class _Campus:
    def __init__(self, seed: int, first_day: date) -> None:
        self.random = random = Random(seed)
        self.outage = outage(first_day)
        self.packets: list[tuple[int, bytes]] = []
        self.lines: list[tuple[datetime, str]] = []
        self.people = [
            _Person(
                faculty,
                f"198.18.{100 + index}.{number}",
                f"u{index}{number:03}",
                random.choice(data.AGENTS),
                random.choice(data.WISHES),
            )
            for index, faculty in enumerate(data.FACULTIES)
            for number in range(1, faculty.people + 1)
        ]

    def _favoured(self, choices: Sequence[T]) -> T:
        return self.random.choices(choices, [1 / rank for rank in range(1, len(choices) + 1)])[0]

    def live(self, day: date) -> None:
        random = self.random
        for activity, count in ((self._study, 330), (self._dream, 25), (self._noise, 500)):
            for _ in range(int(count * data.WEEKDAY_WEIGHTS[day.weekday()])):
                hour = random.choices(range(24), data.HOUR_WEIGHTS)[0]
                at = datetime.combine(day, time(hour), UTC) + timedelta(seconds=random.randrange(3000))
                activity(random.choice(self.people), at)

    def _study(self, person: _Person, at: datetime) -> None:
        random, faculty = self.random, person.faculty
        platform = data.PLATFORMS[self._favoured(faculty.platforms)]
        query = quote_plus(self._favoured(faculty.queries))
        clicks = [
            _Click("/"),
            _Click("/static/site.css", "text/css"),
            _Click(platform.search.format(query=query)),
        ]
        for _ in range(random.choice((0, 1, 1, 2, 3))):
            clicks += self._reading(platform, faculty, int(random.paretovariate(0.5)) % 3000)
        if random.random() < 0.3 and platform.yearly_cost:
            self._through_proxy(person, platform.host, clicks, at)
        elif random.random() < platform.encrypted_share:
            is_whole = random.random() < 0.03  # so that there are large transfers
            self._encrypted(person, platform.host, at, 220_000 if is_whole else random.randrange(12_000))
        else:
            self._plain(person, platform.host, clicks, at)

    def _reading(self, platform: Platform, faculty: Faculty, article: int) -> list[_Click]:
        title = faculty.journals[(0, 1, 0, 2, 0, 1)[article % 6]]  # nobody reads the fourth
        words = journal_ids(platform.id, faculty, title) | {"article": f"{1000 + 7 * article % 9000}"}
        clicks = [_Click(platform.pages[0].format(**words)), _Click("/static/figure.png", "image/png")]
        if len(platform.pages) > 1 and self.random.random() < 0.7:
            refused = platform.yearly_cost and article % 12 == 3
            pdf = platform.pages[1].format(**words)
            clicks.append(_Click(pdf, status="403 Forbidden") if refused else _Click(pdf, "application/pdf"))
        return clicks

    def _dream(self, person: _Person, at: datetime) -> None:
        host, search = self.random.choice(data.TRAVEL_SEARCHES)
        wishes = self.random.sample(person.wishes, self.random.randint(2, 4))
        self._plain(person, host, [_Click(search.format(query=quote_plus(wish))) for wish in wishes], at)

    def _noise(self, person: _Person, at: datetime) -> None:
        random, host = self.random, self._favoured(data.OTHER_HOSTS)
        kind = random.random()
        if kind < 0.6:
            self._encrypted(person, host, at, random.randrange(40_000))
        elif kind < 0.8:
            self._mirror(packets.stream_frames(self._route(person, 3478), random, 40_000), at)
        elif kind < 0.9:
            self._plain(person, host, [_Click("/"), _Click("/feed.json", "application/json")], at)
        else:
            turns = [(packets.SERVER, packets.noise(random, 20_000))]
            self._mirror(packets.tcp_frames(self._route(person, 22), random, turns), at)

    def bulk_download(self, at: datetime) -> None:
        """One person's script, for the alerts to find."""
        person, platform = self.people[0], data.PLATFORMS["wiley"]
        for number in range(240):
            ids = journal_ids(platform.id, person.faculty, person.faculty.journals[number % 3])
            click = _Click(platform.pages[1].format(**ids, article=5000 + number), "application/pdf")
            self._through_proxy(person, platform.host, [click], at + timedelta(seconds=9 * number))

    def _route(self, person: _Person, port: int) -> packets.Route:
        server = f"198.19.{self.random.randrange(256)}.{self.random.randrange(1, 255)}"
        return packets.Route(person.address, server, self.random.randrange(32768, 61000), port)

    def _mirror(self, frames: Iterable[bytes], at: datetime) -> None:
        if not self.outage[0] <= at < self.outage[1]:
            start = int(at.timestamp() * 1_000_000)
            self.packets += [(start + 4000 * number, frame) for number, frame in enumerate(frames)]

    def _encrypted(self, person: _Person, host: str, at: datetime, size: int) -> None:
        random, route = self.random, self._route(person, 443)
        if random.random() < 0.25:
            self._mirror(packets.quic_frames(route, random, host, size), at)
        else:
            self._mirror(packets.tcp_frames(route, random, packets.tls_turns(random, host, size)), at)

    def _plain(self, person: _Person, host: str, clicks: list[_Click], at: datetime) -> None:
        random = self.random
        for click in clicks:
            size = random.randrange(500, 5000)
            turns = packets.http_turns(
                random, host, click.target, person.agent, click.content_type, size, click.status
            )
            self._mirror(packets.tcp_frames(self._route(person, 80), random, turns), at)
            at += timedelta(seconds=random.randrange(2, 45))

    def _through_proxy(self, person: _Person, host: str, clicks: list[_Click], at: datetime) -> None:
        for click in clicks:
            url = f"https://{host.replace('.', '-')}.{PROXY_HOST}:443{click.target}"
            size = self.random.randrange(20_000, 900_000)
            request = f'"GET {url} HTTP/1.1" {click.status[:3]} {size} "-" "{person.agent}"'
            self.lines.append((at, f"{person.address} - {person.login} [{log_time(at)}] {request}\n"))
            at += timedelta(seconds=self.random.randrange(2, 45))


def write_campus(folder: Path, first_day: date, seed: int) -> CampusFiles:
    campus = _Campus(seed, first_day)
    for number in range(7):
        campus.live(first_day + timedelta(number))
    campus.bulk_download(datetime.combine(first_day + timedelta(5), time(2, 5), UTC))
    names = ("campus.pcap", "collector.toml", "ezproxy.log", "holdings.csv", "costs.csv")
    files = CampusFiles(*(folder / name for name in names))
    packets.write_pcap(files.capture, sorted(campus.packets))
    files.proxy_log.write_text("".join(line for _, line in sorted(campus.lines)))
    write_csv(folder / "logins.csv", ["login", "group"], ((r.login, r.faculty.name) for r in campus.people))
    ranges = "".join(f'{f.name} = ["198.18.{100 + index}.0/24"]\n' for index, f in enumerate(data.FACULTIES))
    files.config.write_text(f'name = "{COLLECTOR}"\nlogin_groups = "logins.csv"\n\n[groups]\n{ranges}')
    write_csv(
        files.holdings,
        ["publication_title", "online_identifier", "title_id", "title_url", "publication_type"],
        (
            (
                f"{title} {series}",
                issn.format(ids["issn"]),
                ids["code" if platform == "wiley" else "journal"],
                f"https://{data.PLATFORMS[platform].host}/",
                "serial",
            )
            for platform, series in zip(TITLED_PLATFORMS, "ABCD", strict=True)
            for faculty in data.FACULTIES
            for title in faculty.journals
            if platform in faculty.platforms and (ids := journal_ids(platform, faculty, title))
        ),
    )
    write_csv(
        files.costs,
        ["platform", "fiscal year", "cost", "currency"],
        ((p.id, first_day.year, p.yearly_cost, "EUR") for p in data.PLATFORMS.values() if p.yearly_cost),
    )
    return files
