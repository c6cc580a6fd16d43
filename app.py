"""Assemble the Dash app. `python app.py` serves it."""

import gc
import logging
import threading
import webbrowser
from collections.abc import Sequence
from datetime import date
from functools import cache

import dash
import dash_mantine_components as dmc
from threadpoolctl import threadpool_limits

from epicarta.components import theme
from epicarta.data.config import get_broker_url, get_public_url
from epicarta.data.errors import InputError
from epicarta.data.storage.catalog import get_served_datasets, load_served_dataset, set_served_datasets
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.pages.common.routing import register_pages
from epicarta.pages.registry import PAGES
from epicarta.pages.reports.briefing import generate_briefing
from epicarta.server import dash_adapter, middleware
from epicarta.server.auth import access, sign_in
from epicarta.server.auth.accounts import list_account_names
from epicarta.server.deletion import finish_deletions
from epicarta.server.hosting import SiteConfig, store_server_url
from epicarta.server.jobs.backend import get_job_queue
from epicarta.server.jobs.fork_server import get_fork_server
from epicarta.server.listener import create_listener
from epicarta.server.logs import configure_logging

REACT_VERSION = "19.2.4"  # Mantine 3 requires React 19


@cache
def create_app() -> dash.Dash:
    """Return the app with its pages, reports and middleware. Dash's registries are global, so a process has one."""
    site = SiteConfig.from_environment()
    dash_adapter.set_react_version(REACT_VERSION)
    app = dash.Dash(
        "epicarta",
        use_pages=True,
        pages_folder="",  # Dash's discovery would import each page a second time, under another module name
        assets_ignore="^wall",  # only the wall display loads wall.js and wall.css
        title="Epicarta",
        update_title="",
        include_pages_meta=False,
        suppress_callback_exceptions=True,
        requests_pathname_prefix=f"{site.url.path}/",
        health_endpoint="healthz",
        on_error=middleware.handle_callback_error,
    )
    head_html = f'<link rel="icon" href="{app.get_asset_url("icon.svg")}"><style>{theme.build_stylesheet()}</style>'
    app.index_string = app.index_string.replace("<html>", '<html lang="en">').replace("{%favicon%}", head_html)
    register_pages(app, PAGES)
    app.layout = dmc.MantineProvider(dash.page_container, theme=theme.MANTINE, defaultColorScheme="auto")
    app.server.register_blueprint(sign_in.routes)
    middleware.register_middleware(app, site)
    return app


def prepare_app(host: str | None = None) -> dash.Dash:
    """Configure this process to serve, and return the app for `host` (None if a WSGI server chooses the address).

    Raise `InputError` if other machines could reach a server that has neither accounts nor single sign-on.
    """
    site = SiteConfig.from_environment()
    is_local_only = site.is_local_only(host)
    has_accounts = bool(list_account_names())
    if not (is_local_only or has_accounts or site.user_header):
        raise InputError(
            "Others could reach this server, and it has no sign-in. Make an account first, with: "
            "epicarta account add NAME --role analyst"
        )
    configure_logging()
    if host is not None and not get_broker_url():  # a WSGI server may already have threads, or may fork this process
        get_fork_server().start_early()
    get_job_queue()  # report an unusable EPICARTA_BROKER at start-up
    try:
        finish_deletions()
    except InputError as error:
        logging.getLogger("epicarta").warning(error)
    if site.url.netloc:
        store_server_url(site.url.geturl())
    app = create_app()
    if is_local_only:
        middleware.restrict_to_local_hosts(app.server, host)
        if not has_accounts:
            access.enable_local_user(app.server)
    threadpool_limits(1)  # pages multiply small matrices, and idle BLAS threads spin; fits run in other processes
    gc.freeze()  # otherwise requests stall while the collector traverses every imported object
    return app


def serve_app(
    datasets: Sequence[str] = (), host: str = "127.0.0.1", port: int = 8050, *, open_browser: bool = False
) -> None:
    """Serve `datasets` (paths or stored names) on `host` and `port`, and open the URL if `open_browser`."""
    app = prepare_app(host)
    set_served_datasets(datasets)
    served_names = list(get_served_datasets())
    for name in served_names if datasets else served_names[:1]:
        load_served_dataset(name)  # report an invalid file at start-up
    listener = create_listener(app.server, host, port)
    if not get_public_url():
        store_server_url(listener.url)
    print(f"Epicarta is at {listener.url} (Ctrl+C stops it)", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[listener.url], daemon=True).start()
    listener.serve_forever()


def build_briefing(dataset: str, as_of: date | None = None, progress: ProgressCallback = ignore_progress) -> str:
    """Return the HTML briefing of `dataset` (a path or stored name) as of `as_of`, reporting its fits to `progress`."""
    set_served_datasets([dataset])
    dataset_name = next(iter(get_served_datasets()))
    load_served_dataset(dataset_name).select(as_of)  # raises InputError for a date outside the data
    with create_app().server.app_context():
        return generate_briefing(dataset_name, as_of, progress)


if __name__ == "__main__":
    serve_app()
