import mimetypes

import dash
import pytest

from epicarta.server.hosting import SiteConfig
from epicarta.server.middleware import register_middleware


@pytest.mark.parametrize(
    ("extension", "expected_type"), [(".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml")]
)
def test_assets_have_correct_mime_type_when_system_maps_them_to_plain_text(tmp_path, extension, expected_type):
    (tmp_path / f"asset{extension}").touch()
    mimetypes.add_type("text/plain", extension)  # as the Windows registry can
    app = dash.Dash(__name__, assets_folder=str(tmp_path))
    register_middleware(app, SiteConfig.from_environment())
    with app.server.test_request_context():
        response = app.server.view_functions["_dash_assets.static"](f"asset{extension}")
    with response:
        assert response.mimetype == expected_type
    assert mimetypes.types_map[extension] == expected_type  # Dash reads this table for its own bundles
