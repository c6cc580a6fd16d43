"""The route that answers each step of a live control. A Dash callback would double the time of a step."""

import flask
from plotly.io.json import to_json_plotly

from epicarta.data.errors import InputError
from epicarta.pages.common.query import find_invalid_fields, omit_keys
from epicarta.pages.common.views import get_page, load_view_model, parse_view
from epicarta.server.auth.access import allow_role, read_json_body
from epicarta.server.auth.accounts import Role

PAYLOAD_PATH = "/map-payload"
RESET_CONTENT = 205  # the browser then requests its fit again

routes = flask.Blueprint("payloads", __name__)


@routes.post(PAYLOAD_PATH)
@allow_role(Role.VIEWER)
def serve_map_payload() -> flask.Response:
    """Return the `MapPayload` of the view in the request's body, with the values that the browser writes to its URL."""
    values = read_json_body()
    try:
        view = parse_view(values)
        payload = get_page(view).build_payload(load_view_model(view))
    except InputError:
        return flask.Response(status=RESET_CONTENT)
    valid_values = omit_keys(values, find_invalid_fields(values, type(view.request.thresholds)))
    return flask.Response(to_json_plotly(payload.to_json() | {"view": valid_values}), mimetype="application/json")
