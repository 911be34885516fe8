from analyzer.reports.table import Column
from analyzer.web.charts import Heat, heat_cells


def test_an_unknown_figure_has_a_dash_and_one_that_is_not_asked_for_has_nothing():
    cells = {1: (None, 0)}
    heat = Heat([1, 2], {"cohort": cells}, missing={("cohort", 1): 1})
    assert heat_cells(heat, "cohort", cells, Column("retention", "share"), False) == (
        '<td class="gap" title="Not known: this time is missing">–</td><td></td>'
    )
