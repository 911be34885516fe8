"""`report renewal`: the sheet for the budget meeting."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import groupby, islice
from typing import BinaryIO

from analyzer.database.connection import Connection
from analyzer.database.sql import load_sql
from analyzer.library.prices import may_be_same
from analyzer.renewal.caveats import assumptions, caveats, extent
from analyzer.renewal.compare import TITLE_COLUMNS
from analyzer.renewal.decision import Choice, Outcome, Terms, choose
from analyzer.renewal.evidence import LEAST_MONTHS, Case, Estimate, Evidence, gather
from analyzer.renewal.matching import Keys
from analyzer.renewal.months import whole_month_scope
from analyzer.renewal.titles import Title
from analyzer.renewal.workbook import Sheet, write_workbook
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters, Option
from analyzer.reports.fiscal_years import year_label
from analyzer.reports.periods import months_later, next_month
from analyzer.reports.table import Column, Row, Table
from analyzer.settings import read_settings
from analyzer.usage.scope import Scope
from analyzer.vendor.report import MAX_MONTHS
from analyzer.vendor.reports import whole_months
from collector.common.errors import FootfallError

COLUMNS = [
    *TITLE_COLUMNS,
    Column("unique_requests", "count", "Our unique requests"),
    Column("vendor_requests", "count", "Vendor's requests"),
    Column("vendor_unique_requests", "count", "Vendor's unique requests"),
    Column("vendor_open", "count", "Of those, open access"),
    Column("denials", "count", "Our denials"),
    Column("vendor_denials", "count", "Vendor's denials"),
    Column("trend", "share", "Our trend on last year"),
    Column("vendor_trend", "share", "Vendor's trend on last year"),
    Column("yearly_use", "number", "Use in a year"),
    Column("cumulative_share", "share"),
    Column("list_price", "money"),
    Column("cost_per_use", "money", "List price per use"),
    Column("loans_cost", "money", "Cost as loans"),
    Column("choice", label="Cheaper choice"),
    Column("remark"),
]
_BASES = {
    "higher": "the higher of the two counts",
    "ours": "our count alone",
    "vendor": "the vendor's count alone",
}
_VENDOR_LAG = 3  # months by which a vendor's reports may trail our records


def renewal(connection: Connection, filters: Filters) -> Table:
    options = filters.options
    if options["loan_share"] > 100:
        raise FootfallError("--loan-share is a percentage, from 0 to 100")
    if options["rate"] == 0:
        raise FootfallError("--rate must be above 0")
    if not filters.platform:
        return Table(COLUMNS, [], ["A renewal sheet is for one platform: name it with --platform."])
    if not (scope := _period(connection, whole_month_scope(filters))):
        note = "No reading of this platform is loaded, and no Title Report of its vendor (`analyzer vendor load`)."
        return Table(COLUMNS, [], [note])
    listed = connection.execute(load_sql(__file__, "list_prices"), [scope.platform]).fetchall()
    list_currency = listed[0][5] if listed else ""
    terms, deal_note = _terms(connection, scope, filters, list_currency)
    rate = Decimal(str(options["rate"] or 1))
    evidence = gather(connection, scope, _priced(scope, listed, rate))
    notes = whole_months(filters)
    if not evidence.cases:
        return Table(COLUMNS, [], ["No title of this platform is known for these months.", *notes])

    if not options["rate"] and not may_be_same(list_currency, terms.currency):
        conclusion = (
            f"The list prices are in {list_currency} and the deal is in {terms.currency}. "
            f"To compare them, give --rate: the {terms.currency} that one {list_currency} costs."
        )
        shown = Terms(list_currency, None, None, terms.loan_share)
    else:
        conclusion = (
            "Give --loan-price, the price of one interlibrary loan, to see which titles to keep singly."
        )
        shown = terms
    estimates = [evidence.estimate(case, options["basis"]) for case in evidence.cases]
    outcome = _outcome(evidence, estimates, options["basis"], shown)
    others = []
    if shown.loan_price is not None:
        conclusion = outcome.conclusion(shown)
        if evidence.our_months >= LEAST_MONTHS and any(each.months for each in evidence.reported.values()):
            for basis in sorted(_BASES.keys() - {options["basis"]}):
                own = [evidence.estimate(case, basis) for case in evidence.cases]
                others.append(
                    f"By {_BASES[basis]}, the total is {_outcome(evidence, own, basis, shown).total(shown)}."
                )
    files = sorted({line[6] for line in listed})
    assumed = [
        *assumptions(evidence, _BASES[options["basis"]], shown, files),
        *(
            [f"List prices are converted at {rate} {terms.currency} for one {list_currency}."]
            * bool(options["rate"])
        ),
        *deal_note,
    ]
    warned = [*caveats(evidence, outcome, bool(files)), *notes]
    institution = read_settings(connection).institution_name

    def workbook(file: BinaryIO) -> None:
        assert scope.platform
        sheet = Sheet(
            scope.platform,
            institution,
            f"{evidence.months[0].first_day:%B %Y} to {evidence.months[-1].first_day:%B %Y}",
            extent(evidence),
            Table(COLUMNS, list(_rows(evidence, estimates, outcome))),
            shown,
            outcome,
            [conclusion, *others],
            assumed,
            warned,
        )
        write_workbook(sheet, file)

    rows = list(islice(_rows(evidence, estimates, outcome), filters.top))
    columns = [_in_currency(column, shown.currency) for column in COLUMNS]
    return Table(columns, rows, [conclusion, *others, *assumed, *warned], workbook)


def _in_currency(column: Column, currency: str) -> Column:
    is_named = column.kind == "money" and currency
    return replace(column, label=f"{column.heading} ({currency})") if is_named else column


def _period(connection: Connection, scope: Scope) -> Scope | None:
    """By default twelve months, up to the last that both sides are likely to have."""
    query = load_sql(__file__, "last_months")
    theirs, ours = connection.execute(query, {"platform": scope.platform}).fetchall()[0]
    if not (theirs or ours):
        return None
    last = theirs if theirs and months_later(theirs, _VENDOR_LAG) >= (ours or theirs) else ours
    end = scope.end or next_month(max(last, scope.start or last))
    start = scope.start or months_later(end, -12)
    if months_later(start, MAX_MONTHS) < end:
        raise FootfallError(f"a renewal sheet covers at most {MAX_MONTHS // 12} years: give a later --from")
    return Scope(start, end, scope.platform)


def _terms(
    connection: Connection, scope: Scope, filters: Filters, list_currency: str
) -> tuple[Terms, list[str]]:
    """With a sentence on where the deal's price is from."""
    day = (scope.end or date.max) - timedelta(days=1)
    paid = connection.execute(load_sql(__file__, "deal"), {"platform": scope.platform, "day": day}).fetchall()
    deal, loan_price, loan_share = (
        None if (value := filters.options[name]) is None else Decimal(str(value))
        for name in ("deal_price", "loan_price", "loan_share")
    )
    currency = (paid[0][1] if len(paid) == 1 else "") or ("" if filters.options["rate"] else list_currency)
    said = []
    if deal is not None:
        said = ["The deal's price was given for this sheet."]
    elif len(paid) > 1:
        said = [f"The platform was paid in {len(paid)} currencies, which are not added: give --deal-price."]
    elif paid:
        first_day, _, deal, for_titles = paid[0]
        singly = f", with {for_titles:,.2f} for single titles" if for_titles else ""
        said = [f"The deal's price is all that was paid for the platform in {year_label(first_day)}{singly}."]
    if currency != list_currency and list_currency and may_be_same(currency, list_currency):
        said += [f"The price list's {list_currency} is taken for {currency}."] * (not filters.options["rate"])
    return Terms(currency, deal, loan_price, (loan_share or Decimal(0)) / 100), said


def _priced(scope: Scope, listed: Sequence[Row], rate: Decimal) -> Iterator[Title]:
    for name, issns, isbns, name_key, amount, *_ in listed:
        keys = Keys(scope.platform or "", issns, isbns, (), [name_key] if name_key else ())
        yield Title(keys, name, lines=[round(amount * rate, 2)])


def _outcome(evidence: Evidence, estimates: Sequence[Estimate], basis: str, terms: Terms) -> Outcome:
    choices = [
        (choose(estimate, case.price, case.is_free, terms), len(case.titles))
        for case, estimate in zip(evidence.cases, estimates, strict=True)
    ]
    if basis != "ours" and evidence.reported["Journal"].months:
        return Outcome(choices, Decimal(0))
    if basis == "vendor" or evidence.our_months < LEAST_MONTHS or evidence.is_partly_hidden:
        return Outcome(choices, None)
    return Outcome(choices, terms.loans(evidence.untraced * 12 / evidence.our_months))


def _ranked(
    evidence: Evidence, estimates: Sequence[Estimate], outcome: Outcome
) -> Iterator[tuple[Title, Case, Estimate, Choice]]:
    """The most used first, and those that are used alike by name."""
    cases = evidence.cases
    ranks = [
        (-(estimate.yearly_use or 0), -case.ours.unique_requests)
        for case, estimate in zip(cases, estimates, strict=True)
    ]
    for _, places in groupby(sorted(range(len(cases)), key=ranks.__getitem__), ranks.__getitem__):
        tied = [(title, place) for place in places for title in cases[place].titles]
        for title, place in sorted(tied, key=lambda each: each[0].labels[0]):
            yield title, cases[place], estimates[place], outcome.choices[place][0]


def _rows(evidence: Evidence, estimates: Sequence[Estimate], outcome: Outcome) -> Iterator[Row]:
    """Each is made only when it is asked for: a page shows twenty."""
    uses = zip(estimates, evidence.cases, strict=True)
    whole, so_far = sum((estimate.yearly_use or 0) * len(case.titles) for estimate, case in uses), 0.0
    for title, case, estimate, choice in _ranked(evidence, estimates, outcome):
        facts, use, price = evidence.facts(case, title), estimate.yearly_use, case.price
        so_far += use or 0
        unpriced = "no list price" * bool(price is None and choice.loans_cost)
        is_refused = use == 0 and title.holding is None and (facts.denials or facts.vendor_denials)
        remarks = estimate.remark, unpriced, "only refused: it may not be in the deal" * bool(is_refused)
        yield (
            *(*title.labels, *facts, use),
            round(so_far / whole, 4) if whole and use is not None else None,
            price,
            round(price / Decimal(str(use)), 2) if price and use else None,
            *(choice.loans_cost, choice.word, "; ".join(filter(None, remarks))),
        )


REPORTS = [
    Report(
        "renewal",
        "One platform's titles for the budget meeting: use, trend, list price, and what to keep singly.",
        renewal,
        ("from", "to", "platform", "top"),
        (
            Option("loan_price", "The price of one interlibrary loan, in the deal's currency.", "number"),
            Option("loan_share", "The percentage of requests that would become loans.", "number", 100),
            Option("deal_price", "The deal's yearly price, in place of the cost that is loaded.", "number"),
            Option("rate", "What one unit of the price list's currency costs in the deal's.", "number"),
            Option("basis", "Whose count of use decides.", default="higher", choices=tuple(_BASES)),
        ),
        notes_holes=False,
    )
]
