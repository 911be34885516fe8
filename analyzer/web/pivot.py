"""The cube laid out as a pivot table: one dimension down, another across, and one measure in the cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from werkzeug.datastructures import MultiDict

from analyzer.clickstream.cube import ALL, condition_text, split_conditions
from analyzer.clickstream.model import CONTENT_DIMENSIONS, DIMENSIONS, FACTS
from analyzer.reports.filters import Option
from analyzer.web.answers import Answer
from analyzer.web.charts import Heat, heat
from analyzer.web.view import View

OTHER_COLUMNS = "(other columns)"
_MEASURES = {name: measure for fact in FACTS.values() for name, measure in fact.measures.items()}


@dataclass(frozen=True)
class Pivot:
    down: str
    across: str
    measure: str
    where: str
    has_group: bool
    skipped: int  # columns before the first that is shown
    replaced: Sequence[str] = ()  # the dimensions that were asked for and do not go with the rest

    MOST_COLUMNS = 31  # a month's days
    dimensions = tuple(DIMENSIONS)
    measures = tuple(_MEASURES)

    @classmethod
    def of(cls, asked: MultiDict[str, str], has_group: bool) -> Self:
        down = Option("down", "", choices=cls.dimensions).parse(asked.get("down") or "channel")
        across = Option("across", "", choices=("none", *DIMENSIONS)).parse(asked.get("across") or "device")
        measure = Option("measure", "", choices=cls.measures).parse(asked.get("measure") or "sessions")
        skipped = Option("skip", "", "count").parse(asked.get("skip") or "0")
        where, replaced = asked.get("where", ""), []
        bare = cls("", "", measure, where, has_group, skipped)
        if not bare.allows(down):
            replaced.append(down)
            down = "channel"  # which every fact has
        if across in (down, "none") or not bare.allows(down, across):
            replaced += [across] * (across not in (down, "none") and bool(asked.get("across")))
            across = ""
        return cls(down, across, measure, where, has_group, skipped, replaced)

    def allows(self, *dimensions: str) -> bool:
        """Whether the cube has the measure by these dimensions, under the conditions."""
        names = {*dimensions, *(name for name, _ in self._conditions if name in DIMENSIONS)}
        if (self.has_group or "group" in names) and not names.isdisjoint(CONTENT_DIMENSIONS):
            return False
        return any(self.measure in fact.measures and names <= {*fact.dimensions} for fact in FACTS.values())

    @property
    def _conditions(self) -> list[tuple[str, str]]:
        return split_conditions(self.where) if "=" in self.where else []

    @property
    def combinations(self) -> dict[str, Any]:
        """With which pivot.js narrows the menus as `allows` would."""
        return {
            "facts": [[*fact.measures, *fact.dimensions] for fact in FACTS.values()],
            "content": CONTENT_DIMENSIONS,
            "fixed": [name for name, _ in self._conditions if name in DIMENSIONS],
            "has_group": self.has_group,
        }

    def ask(self, view: View) -> tuple[Answer, Answer | None]:
        """All the cells with each row's total, and each column's total if there are columns."""
        asked = {"measures": self.measure, "where": self.where, "top": 0, "fact": self._fact}
        cells = view.ask("cube", by=f"{self.down},{self.across}".strip(","), **asked)
        return cells, view.ask("cube", by=self.across, **asked) if self.across else None

    @property
    def _fact(self) -> str | None:
        """Cells and totals must be of one fact: a session's page views all count in its first hour."""
        names = {self.down, self.across, *(name for name, _ in self._conditions)} - {""}
        fitting = (
            n for n, fact in FACTS.items() if self.measure in fact.measures and names <= {*fact.dimensions}
        )
        return next(fitting, None)

    def drill(self, value: str) -> dict[str, str | None] | None:
        """The URL's changes that open one row, if anything lies below it."""
        finer = DIMENSIONS[self.down].finer
        if not finer or not self.allows(self.down, finer):
            return None
        others = [f"{name}={values}" for name, values in self._conditions if name != self.down]
        where = ",".join([*others, condition_text(self.down, value)])
        across = self.across if self.across and self.allows(self.down, finer, self.across) else "none"
        return {
            "down": finer,
            "across": across,
            "where": where,
            **dict.fromkeys(("list", "q", "sort", "skip")),
        }

    def body(self, answer: Answer) -> list[dict[str, Any]]:
        return [row for row in answer.rows if row[self.down] != ALL]

    def grid(self, answer: Answer, column_totals: Answer) -> Heat:
        """Totals are the cube's own, since rates and distinct visitors do not add up."""
        down, across, measure = self.down, self.across, self.measure
        totals = {row[across]: (row[measure], 0) for row in column_totals.rows}
        labels = [label for label in totals if label != ALL]
        shown = labels[self.skipped :][: self.MOST_COLUMNS] or labels[: self.MOST_COLUMNS]
        rows, wanted = self.body(answer), set(shown)
        shaded = heat([row for row in rows if row[across] in wanted], down, across, measure).rows
        cells = {
            row[down]: shaded.get(row[down], {}) | {ALL: (row[measure], 0)}
            for row in rows
            if row[across] == ALL
        }
        if len(shown) < len(labels) and self.adds_up:
            for line in (*cells.values(), totals):
                if (total := line.get(ALL, (None,))[0]) is not None:
                    line[OTHER_COLUMNS] = (
                        total - sum(line[label][0] or 0 for label in shown if label in line),
                        0,
                    )
            shown = [*shown, OTHER_COLUMNS]
        return Heat([*shown, ALL], cells, {ALL: totals})

    @property
    def adds_up(self) -> bool:
        return _MEASURES[self.measure].total.startswith("coalesce(sum(")
