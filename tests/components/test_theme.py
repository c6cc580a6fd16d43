import numpy as np
import pytest

from epicarta.components.maps.layers import HEAT_TOKENS
from epicarta.components.theme import get_colour

WCAG_AA_CONTRAST = 4.5


def compute_luminance(token, is_dark):
    """Return the relative luminance of `token`, as WCAG 2 defines it."""
    channels = np.array(list(bytes.fromhex(get_colour(token, is_dark=is_dark)[1:]))) / 255
    linear_channels = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear_channels @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize(("is_dark", "expected_sign"), [(False, -1), (True, 1)])
def test_heat_scale_is_monotonic_in_luminance(is_dark, expected_sign):
    luminances = [compute_luminance(token, is_dark) for token in HEAT_TOKENS]
    assert (expected_sign * np.diff(luminances) > 0).all()


@pytest.mark.parametrize("is_dark", [False, True])
@pytest.mark.parametrize(
    "tokens", [("muted", "page"), ("muted", "raised"), ("accent", "surface"), ("notice-text", "notice")]
)
def test_text_meets_wcag_contrast_ratio(tokens, is_dark):
    darker, lighter = sorted(compute_luminance(token, is_dark) for token in tokens)
    assert (lighter + 0.05) / (darker + 0.05) >= WCAG_AA_CONTRAST
