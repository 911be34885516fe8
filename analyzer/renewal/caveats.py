"""What the renewal sheet assumes and what it cannot know, in sentences for people who do not use Footfall."""

from collections.abc import Iterator, Sequence

from analyzer.renewal.decision import UNKNOWN, Outcome, Terms
from analyzer.renewal.evidence import FAIR_MONTHS, LEAST_MONTHS, Evidence
from analyzer.renewal.months import encrypted_share
from collector.common.plurals import counted


def extent(evidence: Evidence) -> str:
    figures = [figure for month in evidence.months if (figure := month.figure("title"))]
    reports = ", ".join(sorted({report for figure in figures for report in figure.reports}))
    return (
        f"Of {counted(len(evidence.months), 'month')}, our counts are for {round(evidence.our_months, 1):g} "
        f"and the vendor's for {len(figures)}" + (f" ({reports})." if reports else ".")
    )


def assumptions(evidence: Evidence, basis: str, terms: Terms, files: Sequence[str]) -> Iterator[str]:
    first, last = evidence.months[0].first_day, evidence.months[-1].first_day
    yield f"The period is {first:%Y-%m} to {last:%Y-%m}. {extent(evidence)}"
    yield (
        f"A title's use in a year is its unique requests by {basis}, scaled to twelve months, "
        "less open access where the vendor shows it. Next year's use is taken to be the same."
    )
    if any(each.total and not each.unique for each in evidence.reported.values()):
        yield "Where the vendor gives no unique requests, as for books, all of its requests count."
    if evidence.our_pairs or evidence.vendor_pairs:
        yield (
            "A trend sets months against the same months a year earlier, where both were counted alike: "
            f"{evidence.our_pairs} of ours and {evidence.vendor_pairs} of the vendor's."
        )
    if terms.loan_price is not None:
        yield (
            f"One loan costs {terms.shown(terms.loan_price)}, and {float(terms.loan_share) * 100:g}% of requests would "
            "become loans. A title is kept if its list price is below the cost of those loans."
        )
    if files:
        yield f"List prices are from {', '.join(files)}. A title with several has the highest."


def caveats(evidence: Evidence, outcome: Outcome, has_prices: bool) -> Iterator[str]:
    longest = max(evidence.our_months, *(each.months for each in evidence.reported.values()))
    if longest < LEAST_MONTHS:
        yield "Less than a month of use is known, which is too little to say what a year's would be."
    elif longest < 11:
        yield f"A year is scaled up from {longest:.3g} of its months. Use follows the terms, so it may be far off."
    if 0 < evidence.our_months < min(FAIR_MONTHS, longest) * LEAST_MONTHS:
        yield "Our records cover too little of the period to decide on, so the vendor's count goes first."
    if share := encrypted_share(evidence.months):
        yield f"{share:.0%} of the use that we saw was encrypted, and is in none of our counts."
    if clicks := sum(month.seen.unsettled for month in evidence.months):
        yield f"We could not see the outcome of {counted(clicks, 'click')}, which our counts leave out."
    if evidence.untraced:
        yield f"{counted(evidence.untraced, 'unique request')} of ours could not be traced to a title."
    if any(month.watch.is_uneven for month in evidence.read):
        yield "One of our logs or collectors covers only a part of the time, so our counts may be too low."
    figures = [figure for month in evidence.months if (figure := month.figure("title"))]
    if limits := sorted({figure.limits for figure in figures} - {""}):
        yield f"The vendor's figures are for {' or '.join(limits)} only. Other use of the deal may be missing."
    if not figures:
        yield "With no Title Report from the vendor, reading that bypasses our network and proxy is missing."
    if not evidence.shows_open:
        whose = "either count" if any(figure.with_open for figure in figures) else "our count"
        yield f"Open-access articles need no subscription, but cannot be told apart in {whose}."
    yield from (
        f"The vendor says {text}" for text in sorted({e for figure in figures for e in figure.exceptions})
    )
    if not (evidence.our_pairs or evidence.vendor_pairs):
        yield "There is no trend: it needs a period of at most twelve months, and like figures for the year before."
    if all(title.holding is None for case in evidence.cases for title in case.titles):
        yield "No holdings are loaded, so the titles are those that were used or have a list price, in the deal or not."
    if not has_prices:
        yield "No list prices are loaded (`analyzer prices load`)."
    if unknown := outcome.of(UNKNOWN).titles:
        yield (
            f"The choice is unknown for {counted(unknown, 'title')}, for want of a list price or of a full count. "
            "The total allows for both the least and the most that those could cost."
        )
    yield (
        "Not counted: back volumes that stay open after cancelling, free copies elsewhere, publishing fees that the "
        "deal covers, staff time, and readers' waiting. Denials are shown, and are not counted as use. "
        "Our counts follow COUNTER's rules and are not audited. An empty cell is unknown, not zero."
    )
