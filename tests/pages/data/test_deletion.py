from playwright.sync_api import expect

from epicarta.data.storage.versions import list_stored_datasets
from tests.support.deletion import MAPPING, MARKED_EXPORT, MARKER, find_marked_files
from tests.support.drafts import create_draft
from tests.support.servers import find_free_port, run_preloaded_server


def assert_draft_cannot_be_saved(page):
    expect(page.locator("h1")).to_have_text("Import a dataset")
    page.get_by_role("button", name="Save and show the map").click()
    expect(page.locator(".note")).to_contain_text("Nothing was saved")
    assert MARKER not in page.content()
    assert list_stored_datasets() == []


def test_deleted_dataset_does_not_return_after_back_or_restart(page, tmp_path, monkeypatch):
    monkeypatch.setenv("EPICARTA_HOME", str(tmp_path))
    name = create_draft({"cases.csv": MARKED_EXPORT}, MAPPING).save_version()
    port = find_free_port()
    with run_preloaded_server(home=tmp_path, port=port) as server:
        page.goto(f"{server.url}/data?dataset={name}")
        page.get_by_text("Change files or columns").click()
        expect(page.locator(".report")).to_contain_text("84 cases")
        draft_url = page.url
        page.get_by_role("link", name="Cancel").or_(page.get_by_role("button", name="Cancel")).click()
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Delete").click()
        expect(page.locator("h1")).to_have_text("Demo epidemic")
        assert find_marked_files(tmp_path) == []
        page.evaluate("history.go(-2)")
        assert_draft_cannot_be_saved(page)
        page.goto("about:blank")

    with run_preloaded_server(home=tmp_path, port=port):
        page.goto(draft_url)
        assert_draft_cannot_be_saved(page)
        page.goto("about:blank")
    assert find_marked_files(tmp_path) == []
