"""The pixels of a page's map, and its accessibility violations."""

from axe_playwright_python.sync_playwright import Axe

MAP_PIXELS_SCRIPT = "document.querySelector('.leaflet-overlay-pane canvas').toDataURL()"


def find_violations(page, **options):
    """Return the serious and critical violations that axe-core finds on `page` with `options`."""
    rules = Axe().run(page, options={"resultTypes": ["violations"]} | options).response["violations"]
    serious_rules = [rule for rule in rules if rule["impact"] in ("serious", "critical")]
    return [node["failureSummary"] + node["html"] for rule in serious_rules for node in rule["nodes"]]
