"""Whether each title is cheaper to keep singly or to borrow from, and whether all that is cheaper than the deal."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from analyzer.renewal.evidence import Estimate
from collector.common.plurals import counted

KEEP, BORROW, FREE, UNKNOWN = "keep", "borrow", "free", "unknown"
_ZERO = Decimal(0)


class Terms(NamedTuple):
    """What the sheet assumes. All money is in `currency`."""

    currency: str
    deal: Decimal | None
    loan_price: Decimal | None
    loan_share: Decimal  # of requests, that would become loans

    def loans(self, requests: float) -> Decimal:
        return round(Decimal(str(requests)) * self.loan_share * (self.loan_price or 0), 2)

    def shown(self, amount: Decimal) -> str:
        return f"{amount:,.2f} {self.currency}".strip()


class Choice(Struct, gc=False):
    """`least` and `most` bound a title's yearly cost without the deal. `most` is None if nothing bounds it."""

    word: str | None
    loans_cost: Decimal | None = None
    least: Decimal = _ZERO
    most: Decimal | None = _ZERO


def choose(estimate: Estimate, price: Decimal | None, is_free: bool, terms: Terms) -> Choice:
    if terms.loan_price is None or estimate.is_in_others:
        return Choice(None)
    if is_free:
        return Choice(FREE)
    if estimate.yearly_use is None:
        return Choice(UNKNOWN, None, _ZERO, price)
    loans = terms.loans(estimate.yearly_use)
    if price is not None and price < loans:
        return Choice(KEEP, loans, price, price)
    if estimate.is_floor:
        return Choice(UNKNOWN, loans, _ZERO if price is None else loans, price)
    if price is None and loans:  # a subscription might be cheaper
        return Choice(UNKNOWN, loans, _ZERO, loans)
    return Choice(BORROW, loans, loans, loans)


@dataclass(frozen=True)
class Outcome:
    choices: Sequence[tuple[Choice, int]]  # each with the number of titles that it is for
    other_loans: Decimal | None  # for use that is in no title's row; None if it is unknown how much there is

    def of(self, word: str) -> "Outcome":
        return Outcome([each for each in self.choices if each[0].word == word], _ZERO)

    @property
    def titles(self) -> int:
        """For which there is a choice to make."""
        return sum(titles for choice, titles in self.choices if choice.word)

    @cached_property
    def least(self) -> Decimal:
        return sum((choice.least * titles for choice, titles in self.choices), _ZERO)

    @cached_property
    def most(self) -> Decimal | None:
        if self.other_loans is None or any(choice.most is None for choice, _ in self.choices):
            return None
        return sum((choice.most * titles for choice, titles in self.choices if choice.most), self.other_loans)

    def total(self, terms: Terms) -> str:
        least, most = self.least, self.most
        if most is None:
            return f"at least {terms.shown(least)}" if least else "an unknown amount"
        return terms.shown(most) if least == most else f"between {least:,.2f} and {terms.shown(most)}"

    def conclusion(self, terms: Terms) -> str:
        least, most, deal = self.least, self.most, terms.deal
        said = (
            f"Keeping {counted(self.of(KEEP).titles, 'title')} singly and borrowing from the rest "
            f"would cost {self.total(terms)} a year"
        )
        if deal is None:
            return f"{said}. The deal's price is not known: load it with `analyzer costs load`, or give --deal-price."
        said += f", against {terms.shown(deal)} for the deal."
        at_least = "at least " * (least != most)
        if least > deal:
            return f"{said} The deal is cheaper by {at_least}{terms.shown(least - deal)}."
        if most is not None and most < deal:
            return f"{said} Leaving the deal is cheaper by {at_least}{terms.shown(deal - most)}."
        if least == most:
            return f"{said} They cost the same."
        return f"{said} Too much use or too many list prices are unknown to say which is cheaper."
