import re
import tomllib

import pandas as pd
import pytest
from playwright.sync_api import expect

from epicarta.data.importing.drafts import Draft
from tests.support.browser import delay_request
from tests.support.client import Client
from tests.support.drafts import FIRST_EXPORT, SECOND_EXPORT
from tests.support.factories import COUNTS, POINTS, build_square_boundaries, simulate_town, write_dataset
from tests.support.servers import run_preloaded_server


@pytest.fixture
def isolated_server(tmp_path):
    """A server whose data directory is `tmp_path`, since deleting a dataset clears the result cache."""
    with run_preloaded_server(home=tmp_path) as server:
        yield server


def upload_files(page, files):
    payloads = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()]
    with page.expect_file_chooser() as chooser:
        page.locator(".drop").click()
    chooser.value.set_files(payloads)


def get_select(page, label):
    return page.get_by_role("combobox", name=label, exact=True)


def select_option(page, label, option):
    get_select(page, label).click()
    page.get_by_role("option", name=option).click()


def clear_select(page, label):
    get_select(page, label).locator("..").locator("button").click()


def open_new_draft(page, server):
    page.goto(f"{server.url}/data?draft={Draft.start_import().token}")


def format_cases_after(cases, last_excluded_date):
    return f"{(cases['fell_ill'] > last_excluded_date).sum():,}"


def test_dataset_lifecycle_from_import_to_deletion(page, isolated_server, tmp_path):
    cases = simulate_town().assign(id=lambda rows: "PATIENT-" + rows.index.astype("str"))
    cases.insert(0, "reported", cases["date"] + pd.Timedelta(days=3))
    cases = cases.rename(columns={"date": "fell_ill"})
    first_export = cases[cases["fell_ill"] <= "2021-04-25"]
    second_export = cases[cases["fell_ill"] <= "2021-05-02"]
    report = page.locator(".report")
    responses = []
    page.on("response", lambda response: "_dash-update" in response.url and responses.append(response))

    page.goto(f"{isolated_server.url}/data")
    expect(report).to_contain_text("rows = ")
    expect(page.get_by_text("Simulated data")).to_be_visible()
    page.get_by_text("Import a new dataset").click()
    expect(page.locator("h1")).to_have_text("Import a dataset")

    invalid_row = "soon;soon;50,05;10,05;PATIENT-X"
    upload_files(page, {"week 16.csv": first_export.to_csv(index=False, sep=";", decimal=",") + invalid_row})
    expect(report).to_contain_text("90% within 3 days")
    expect(report.locator("[data-chart=delays] .scatterlayer")).to_be_visible()
    expect(get_select(page, "Cases: Date")).to_have_value("fell_ill (dates)")
    clear_select(page, "Cases: Report date")
    expect(report).to_contain_text("The last 7 days, from 2021-04-19")
    select_option(page, "Cases: The date is", "The day of the report")
    expect(report).to_contain_text("No day. The dates are those of the reports.")
    expect(report).to_contain_text(f"{len(first_export):,} cases, from 1 Mar 2021 to 25 Apr 2021")
    upload_files(page, {"wards.geojson": build_square_boundaries("AB")})
    expect(report).to_contain_text(f"{len(first_export):,} cases in 2 areas, from 1 Mar 2021 to 25 Apr 2021")
    expect(report).to_contain_text(f"The date cannot be read: row {len(first_export) + 2}.")
    expect(page.locator("[data-features]")).to_be_visible()
    page.get_by_role("textbox", name="Name", exact=True).fill("Town fever")
    response_text = "".join(response.text() for response in responses if response.status == 200)
    assert "fell_ill" in response_text
    assert "PATIENT" not in response_text
    assert not set(re.findall(r"\d+[.,]\d{6}", response_text)) & set(first_export["lat"].astype("str"))

    page.get_by_role("button", name="Save and show the map").click()
    weekly_cases = page.locator("#figure-cases")
    expect(weekly_cases).to_have_text(format_cases_after(first_export, "2021-04-18"))
    page.get_by_role("link", name="Hot spots", exact=True).click()
    fortnight_cases = page.locator("#figure-cases_last_14_days")
    expect(fortnight_cases).to_have_text(format_cases_after(first_export, "2021-04-11"))
    expect(page.locator(".switcher")).to_have_text("Town fever")
    saved_mapping = tomllib.loads((tmp_path / "datasets/town-fever/000001/dataset.toml").read_text())
    assert saved_mapping["cases"] == POINTS | {"file": "week 16.csv", "date": "fell_ill"}

    page.get_by_role("link", name="Data", exact=True).click()
    upload_files(page, {"week 17.csv": second_export.drop(columns="lat").to_csv(index=False)})
    expect(page.locator(".note")).to_contain_text("Nothing was changed. week 17.csv has no column 'lat'")
    newest_week = second_export[second_export["fell_ill"] > "2021-04-25"]
    upload_files(page, {"week 17.csv": newest_week.to_csv(index=False)})
    expect(page.locator(".decision")).to_contain_text("The cases start on 2021-04-26, and started on 2021-03-01.")
    expect(page.locator(".decision tbody tr").first).to_have_text(f"Cases{len(first_export):,}{len(newest_week):,}")
    page.get_by_role("button", name="Append to the current data").click()
    expect(page.locator(".note")).to_contain_text(f"Updated to {len(second_export):,} cases")
    page.get_by_role("link", name="Hot spots").click()
    expect(fortnight_cases).to_have_text(format_cases_after(second_export, "2021-04-18"))

    page.get_by_role("link", name="Data", exact=True).click()
    page.get_by_role("button", name="Restore").click()
    expect(page.locator(".versions li")).to_have_count(3)
    expect(report).to_contain_text(f"{len(first_export):,} cases in 2 areas")
    page.get_by_text("Change files or columns").click()
    expect(get_select(page, "Cases: Date")).to_have_value("fell_ill (dates)")
    upload_files(page, {"week 15.csv": cases[cases["fell_ill"] <= "2021-04-18"].to_csv(index=False)})
    expect(get_select(page, "Cases: File")).to_have_value("week 15.csv")
    page.get_by_role("button", name="Save and show the map").click()
    expect(page.locator(".decision")).to_contain_text("cases are dated 2021-04-18, and were dated 2021-04-25.")
    page.get_by_role("link", name="Cancel").click()
    expect(page.locator(".versions li").nth(1)).to_contain_text("to 2021-05-02. Appended week 17.csv.")
    assert list((tmp_path / "drafts").glob("*/*")) == []  # a late request can recreate an empty directory
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("h1")).to_have_text("Demo epidemic")
    assert list((tmp_path / "datasets").iterdir()) == []


def test_mapping_error_is_correctable_in_form_and_toml_editor(page, server):
    header = "code,sex," + ",".join(f"3/{day}/21" for day in range(10, 22))
    running_totals = ",".join(map(str, range(10, 130, 10)))
    rows = [f"{code},{sex},{running_totals}" for code in "AB" for sex in "FM"]
    files = {"totals.csv": "\n".join([header, *rows]), "areas.geojson": build_square_boundaries("AB")}
    open_new_draft(page, server)
    upload_files(page, files | {"broken.xlsx": "x"})
    expect(page.get_by_role("alert")).to_contain_text("may be running totals")
    expect(page.locator(".note")).to_contain_text("broken.xlsx cannot be read")
    page.get_by_role("button", name="Save and show the map").click()
    expect(page.locator(".note")).to_contain_text("Nothing was saved")
    select_option(page, "Cases: Counts are", "Running totals")
    expect(page.locator(".report")).to_contain_text("480 cases in 2 areas")
    expect(page.locator("[data-features]")).to_have_attribute("data-features", "2")

    page.get_by_text("More").first.click()
    select_option(page, "Cases: Only rows where", "sex")
    page.get_by_placeholder("is one of").first.fill("F")
    page.keyboard.press("Enter")
    expect(page.locator(".report")).to_contain_text("240 cases in 2 areas")

    page.get_by_text("Edit as a dataset file").click()
    editor = page.get_by_label("Dataset file", exact=True)
    editor.fill(editor.input_value() + '\n[merge]\nA = ["B"]\n')
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("[data-features]")).to_have_attribute("data-features", "1")
    editor.fill(editor.input_value().replace("totals.csv", "../../demo/cases.csv"))
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("not one of the uploaded files")


def test_superseded_response_does_not_lose_its_change(page, server):
    name_input = page.get_by_role("textbox", name="Name", exact=True)

    def rename_during_request(action, dataset_name):
        route = delay_request(page, "data-form.children", action)
        delayed_response = route.fetch()
        with page.expect_response(lambda response: dataset_name in (response.request.post_data or "")):
            name_input.fill(dataset_name)
            page.keyboard.press("Tab")
        route.fulfill(response=delayed_response)

    open_new_draft(page, server)
    upload_files(page, {"cases.csv": simulate_town().to_csv(index=False)})
    expect(page.locator(".report")).to_contain_text("cases, from 1 Mar 2021")
    rename_during_request(lambda: upload_files(page, {"wards.geojson": build_square_boundaries("AB")}), "Town fever")
    expect(get_select(page, "Boundaries: File")).to_have_value("wards.geojson")
    expect(page.locator(".report")).to_contain_text("cases in 2 areas")
    expect(name_input).to_have_value("Town fever")
    rename_during_request(lambda: select_option(page, "Cases: Layout", "A column per date"), "Town cough")
    expect(get_select(page, "Cases: Date")).to_have_count(0)


@pytest.mark.slow
def test_pages_say_that_a_half_written_file_is_held_until_it_is_accepted(tmp_path):
    spec_path = write_dataset(tmp_path / "flu", {"cases.csv": SECOND_EXPORT}, cases=COUNTS, public=True)
    with run_preloaded_server(spec_path, home=tmp_path / "home") as server:
        client = Client(server.url)
        spec_path.with_name("cases.csv").write_text(FIRST_EXPORT)
        assert "these are the previous data" in client.fetch_page("/").text
        assert "looks incomplete" in client.get("/briefing/slides").text
        data_page = client.fetch_page("/data").text
        assert "cases are dated 2021-03-02, and were dated 2021-03-08." in data_page
        held_files = {"dataset": "flu", "source_digest": re.search(r'"source_digest":"(\w+)"', data_page)[1]}
        client.fetch_updates("data-held-go.href", {"held-decision": {"confirm": 1}, "data-held": held_files})
        assert "previous data" not in client.fetch_page("/").text
