"""The definition of the data page."""

import dash
from dash.development.base_component import Component

from epicarta.data.importing.drafts import Draft
from epicarta.pages.common.definition import AnalystPage, Query
from epicarta.pages.data import dataset_view, held_update, import_view, preview
from epicarta.pages.data.ids import PATH
from epicarta.pages.data.routes import routes


def build_body(dataset_name: str, query: Query) -> list[Component]:
    """Return the import view if `query` names a draft, or else the view of the served dataset `dataset_name`.

    The draft that `query` names as cancelled is deleted.
    """
    if "draft" in query:
        return import_view.build_body(dataset_name, query["draft"], is_edit_requested="edit" in query)
    if "cancelled" in query:
        Draft(query["cancelled"]).delete_files()
    return dataset_view.build_body(dataset_name)


def register_callbacks(app: dash.Dash) -> None:
    """Add the page's callbacks and its routes to `app`."""
    app.server.register_blueprint(routes)
    import_view.register_callbacks(app)
    dataset_view.register_callbacks(app)
    held_update.register_callbacks(app)
    preview.register_callbacks(app)


PAGE = AnalystPage(
    path=PATH,
    title="Data",
    order=1000,
    build_body=build_body,
    is_about_dataset=lambda query: "draft" not in query,
    register_handlers=register_callbacks,
)
