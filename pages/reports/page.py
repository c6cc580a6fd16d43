"""The navigation link to the wall display, which a plain route serves."""

import dash

from epicarta.components.shell import WALL_PATH
from epicarta.pages.common.definition import PageDefinition
from epicarta.pages.reports import exports, wall


def register_routes(app: dash.Dash) -> None:
    """Add the routes of the exports and the wall to `app`."""
    app.server.register_blueprint(exports.routes)
    app.server.register_blueprint(wall.routes)


PAGE = PageDefinition(path=WALL_PATH, title="Briefing", order=900, register_handlers=register_routes)
