"""The real app, plus a route, a callback and a page whose author declared no role."""

import json

import dash

from epicarta import app
from epicarta.data.storage.catalog import set_served_datasets
from epicarta.pages.common.definition import AnalystPage
from epicarta.server.listener import create_listener


def raise_key_error(cell):
    """Fail with the value of `cell` in the exception's message."""
    raise KeyError(cell)


def register_probe_handlers(dash_app):
    """Add an undecorated route and an undecorated callback to `dash_app`."""
    dash_app.server.add_url_rule("/new.csv", "new", lambda: "SECRET")
    dash_app.callback(dash.Output("new", "children"), dash.Input("cell", "data"))(raise_key_error)


PROBE_PAGE = AnalystPage(
    path="/new",
    title="New",
    order=2000,
    build_body=lambda dataset_name, query: [dash.html.P("SECRET")],
    register_handlers=register_probe_handlers,
)


def serve_with_probes(dataset_file):
    """Serve `dataset_file`. Print the URL, and then a JSON line with every route and page path."""
    set_served_datasets([str(dataset_file)])
    app.PAGES = [*app.PAGES, PROBE_PAGE]
    flask_app = app.prepare_app("127.0.0.1").server
    listener = create_listener(flask_app, "127.0.0.1", 0)
    rules = flask_app.url_map.iter_rules()
    routes = [(method, rule.rule) for rule in rules for method in rule.methods - {"HEAD", "OPTIONS"}]
    page_paths = [page["path"] for page in dash.page_registry.values()]
    print(listener.url)
    print(json.dumps({"routes": routes, "page_paths": page_paths}), flush=True)
    listener.serve_forever()
