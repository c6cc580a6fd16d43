"""A themed Matplotlib canvas for the static renderer.

Positions are complex numbers, in inches from the lower left corner of the image.
"""

import io
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from epicarta.components import theme
from epicarta.components.maps.layers import Emphasis

# Each glyph comes from the first of these that is installed and has it.
FONT_FAMILIES = (
    "Inter",
    "Segoe UI",
    "Roboto",
    "Arial",
    "Liberation Sans",
    "DejaVu Sans",
    "Noto Sans CJK TC",
    "Noto Sans CJK JP",
    "Microsoft JhengHei",
    "PingFang TC",
    "Malgun Gothic",
    "Nirmala UI",
    "Arial Unicode MS",
)
FONT_SIZE_PT = 16


class StaticCanvas:
    """A figure of `size_inches` at `dpi`, with one borderless axes whose unit is the inch."""

    def __init__(self, size_inches: tuple[float, float], dpi: int, *, is_dark: bool = False) -> None:
        self.width, self.height = size_inches
        self.is_dark = is_dark
        self.figure = Figure(size_inches, dpi, facecolor=self.get_colour("surface"))
        FigureCanvasAgg(self.figure)
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(0, self.height), autoscale_on=False)
        self.axes.set_axis_off()

    def get_colour(self, token: str) -> str:
        """Return the hex colour of `token` in this canvas's theme."""
        return theme.get_colour(token, is_dark=self.is_dark)

    def draw_text(self, position: complex, content: str, token: str, size: float = FONT_SIZE_PT, **style: Any) -> Text:
        """Draw `content` on one line at `position`, in the colour `token`, `size` points and `style`; return it."""
        style |= {"color": self.get_colour(token), "size": size, "family": find_installed_fonts(), "parse_math": False}
        return self.axes.text(position.real, position.imag, " ".join(content.split()), **style)

    def measure_text(self, text: Text) -> Bbox:
        """Return the bounding box of `text`, in inches."""
        return Bbox(text.get_window_extent().get_points() / self.figure.dpi)

    def build_feature_style(
        self, tokens: Sequence[str], emphasis: np.ndarray, line_width: float = 0.6
    ) -> dict[str, Any]:
        """Return the `PathCollection` style of features with the colours `tokens`, `emphasis` and `line_width`.

        It matches assets/js/map_styles.js.
        """
        fill_colours = to_rgba_array([self.get_colour(token) for token in tokens])
        fill_colours[:, 3] = np.select(
            [emphasis == Emphasis.FAINT, emphasis == Emphasis.TRANSLUCENT], [0.25, 0.55], 0.92
        )
        is_ringed = np.isin(emphasis, [Emphasis.RINGED, Emphasis.DASHED])
        line_styles = [(0, (2, 1.4)) if is_dashed else "solid" for is_dashed in emphasis == Emphasis.DASHED]
        return {
            "facecolors": fill_colours,
            "edgecolors": np.where(is_ringed, self.get_colour("text"), self.get_colour("border")),
            "linewidths": np.where(is_ringed, min(1 + 2 * line_width, 2), line_width),
            "linestyles": line_styles or "solid",
        }

    def encode_image(self, image_format: str) -> bytes:
        """Return the canvas as a file in `image_format`, such as "png" or "webp"."""
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format=image_format, pil_kwargs={"quality": 90, "method": 2})
        return buffer.getvalue()


@cache
def find_installed_fonts() -> list[str]:
    """Return those of `FONT_FAMILIES` that Matplotlib can load, in order."""
    return [name for name in FONT_FAMILIES if name in font_manager.get_font_names()]


def convert_to_xy(positions: Any) -> np.ndarray:
    """Return the complex `positions` of any shape as real coordinates of shape (..., 2)."""
    return np.stack([np.real(positions), np.imag(positions)], axis=-1)


def build_ellipse_path(centre: complex, major: float, minor: float, angle: float = 0) -> Path:
    """Return an ellipse at `centre` with the semi-axes `major` and `minor`, rotated by `angle` radians."""
    circle = Path.unit_circle()
    x, y = np.asarray(circle.vertices).T
    return Path(convert_to_xy(centre + (major * x + 1j * minor * y) * np.exp(1j * angle)), circle.codes)
