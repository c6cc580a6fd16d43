import pytest

from epicarta.data.period import Period
from epicarta.pages.overview import payload
from epicarta.pages.overview.area_header import build_area_header
from epicarta.pages.overview.page import PAGE
from tests.support.late_counts import create_late_dataset, simulate_late_reports
from tests.support.overviews import build_overview_view_model, fit_overview
from tests.support.periods import create_period_dataset, simulate_seasonal_counts


@pytest.fixture(autouse=True)
def omit_priorities(monkeypatch):
    """The priority list needs a served dataset."""
    monkeypatch.setattr(payload, "find_priority_view_model", lambda _: None)


@pytest.fixture(scope="module")
def build_view_model(tmp_path_factory):
    dataset = create_late_dataset(
        tmp_path_factory.mktemp("late"), simulate_late_reports(1.6), serial_mean=4, serial_sd=2
    )
    results = {is_shared: fit_overview(dataset, is_shared=is_shared) for is_shared in (False, True)}

    def build_late_view_model(measure="rate", week=None, *, is_shared=False):
        return build_overview_view_model(dataset, results[is_shared], week, map=measure)

    return build_late_view_model


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("measure", ["change", "growth", "rt"])
def test_only_clear_change_is_coloured(build_view_model, measure, is_shared):
    view_model = build_view_model(measure, None if is_shared else "2021-04-25", is_shared=is_shared)
    colours = PAGE.build_payload(view_model).layer["colour"]
    assert colours["Large"] in ("miss-3", "miss-4")
    assert colours["Small"] in ("miss-2", "none")
    assert "miss-3" in PAGE.build_legend(view_model).scale.colours


def test_only_pending_week_has_estimate_and_interval(build_view_model):
    latest = PAGE.build_payload(build_view_model())
    assert latest.figures["cases"].startswith("≈")
    assert " to " in latest.figure_notes["cases"]
    assert "reported so far" in latest.layer.at["Large", "label"]
    complete = PAGE.build_payload(build_view_model(week="2021-04-04"))
    assert complete.figures["cases"].isdigit()
    assert complete.figure_notes == {"cases": "in the week", "change": "on the week before", "deaths": ""}


def test_suppressed_count_of_pending_week_is_not_final(build_view_model):
    view_model = build_view_model(is_shared=True)
    assert PAGE.build_legend(view_model).missing_label == "under 5 so far"
    assert PAGE.build_table(view_model).rows.at["Small", "note"] == "under 5 so far"
    assert "2021: under 5 so far." in str(build_area_header(view_model, "Small").children)


def test_sparse_shared_map_opens_on_a_longer_period_and_says_so(tmp_path):
    counts = simulate_seasonal_counts(Period.MONTH, year_count=1, area_count=4) * 0 + [3, 3, 0, 0]
    counts.iloc[-1, 1] = 1
    dataset = create_period_dataset(tmp_path, Period.MONTH, counts)
    result = fit_overview(dataset, is_shared=True)
    view_model = build_overview_view_model(dataset, result)
    map_payload = PAGE.build_payload(view_model)
    explanation = f"in the 3 months to {counts.index[-1]:%b %Y}, as most areas are under 5 a month"
    assert f"The map shows each area {explanation}." in map_payload.caveats
    assert PAGE.build_legend(view_model).scale.title == f"Cases per 100,000 {explanation}"
    assert map_payload.layer.at["A00", "value"] == pytest.approx(10 / dataset.areas.at["A00", "population"] * 1e5)
    assert map_payload.layer.at["A02", "label"].startswith("under 5 cases in the 3 months")
    first_month = build_overview_view_model(dataset, result, str(counts.index[0].date()))
    assert PAGE.build_payload(first_month).layer["value"].isna().all()
    areas_payload = PAGE.build_payload(build_overview_view_model(dataset, result, detail="areas"))
    assert set(areas_payload.layer["label"]) == {"under 5"}
    groups = build_overview_view_model(dataset, result, detail="group-blocks")
    assert ", by group" in PAGE.build_legend(groups).scale.title


def test_monthly_page_and_card_speak_in_months_and_overlay_earlier_seasons(tmp_path):
    counts = simulate_seasonal_counts(Period.MONTH, area_count=4)
    dataset = create_period_dataset(tmp_path, Period.MONTH, counts)
    view_model = build_overview_view_model(dataset, fit_overview(dataset))
    map_payload = PAGE.build_payload(view_model)
    assert map_payload.date_label == "{0:%B %Y} · data through {0:%B %Y}".format(counts.index[-1])
    assert "for the time of year" in map_payload.headline
    contents = [
        build_area_header(view_model, "A00"),
        *(PAGE.tabs[key].build_content(view_model) for key in ("curve", "seasons")),
    ]
    charts = [content.charts[0] for content in contents]
    texts = [
        map_payload.headline,
        *map_payload.caveats,
        *map_payload.figure_notes.values(),
        PAGE.build_legend(view_model).scale.title,
        *(column.heading for column in PAGE.build_table(view_model).columns.values()),
        *(f"{chart.title} {chart.note} {chart.figure.layout.yaxis.title.text}" for chart in charts),
        str(contents[0].children),
    ]
    assert [text for text in texts if "week" in text.lower()] == []
    seasons = charts[-1].figure.data
    assert len(seasons) >= 6
    assert dict(zip(seasons[-1].x, seasons[-1].y, strict=True))[str(counts.index[-1].month)] == counts.iloc[-1].sum()
