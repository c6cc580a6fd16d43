"""The HTTP routes of a draft, which bypass Dash: the streamed upload with its drop zone, and the base map."""

import flask
from dash import get_relative_path, html

from epicarta.components.upload import build_drop_zone
from epicarta.data import limits
from epicarta.data.errors import InputError
from epicarta.data.importing.drafts import Draft
from epicarta.pages.common.maps import build_base_map_response
from epicarta.pages.data.ids import DataId

routes = flask.Blueprint("drafts", __name__)


def build_draft_url(draft: Draft) -> str:
    """Return the URL to which the files of `draft` are uploaded."""
    return str(get_relative_path(f"/drafts/{draft.token}"))


def build_upload_zone(store_id: DataId, draft: Draft, title: str, hint: str) -> html.Div:
    """Return a drop zone with `title` and `hint` that uploads to `draft`, then sets the store `store_id`."""
    return build_drop_zone(store_id, build_draft_url(draft), limits.MAX_UPLOAD_BYTES, title, hint)


@routes.put("/drafts/<token>")
def upload_file(token: str) -> flask.Response:
    """Add the request body to the draft `token` under the query parameter `name`, and return the stored name."""
    request = flask.request
    file_name = request.args["name"]
    request.max_content_length = limits.MAX_UPLOAD_BYTES
    limits.check_upload_size(file_name, request.content_length or 0)
    return flask.Response(Draft(token).add_file(file_name, request.stream), mimetype="text/plain")


@routes.get("/drafts/<token>/map.json")
def serve_draft_base_map(token: str) -> flask.Response:
    """Return the base map of the draft `token`, or null if it was saved or became invalid after its preview."""
    try:
        return build_base_map_response(Draft(token).load_dataset())
    except InputError:
        return flask.jsonify(None)


@routes.errorhandler(InputError)
def handle_input_error(error: InputError) -> flask.Response:
    """Return the message of `error` with status 400."""
    return flask.Response(str(error), 400, mimetype="text/plain")


@routes.errorhandler(OSError)
def handle_storage_error(error: OSError) -> flask.Response:
    """Return the cause of `error` with status 507."""
    return flask.Response(f"The file could not be saved: {error.strerror}.", 507, mimetype="text/plain")
