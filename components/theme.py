"""Colour tokens and fonts, shared by the stylesheet, the map and the charts."""

# The (light theme, dark theme) values of each token.
TOKENS = {
    "page": ("#f4f5f7", "#0e1218"),
    "surface": ("#ffffff", "#171c25"),
    "raised": ("#f1f3f6", "#212835"),
    "line": ("#dfe3e9", "#2b3442"),
    "text": ("#18202c", "#e9edf3"),
    "muted": ("#5a6576", "#9ba7b9"),
    "accent": ("#0b6e85", "#56c4dc"),
    "notice": ("#fdf1d2", "#3b2f10"),
    "notice-text": ("#6b4a00", "#f3cf7a"),
    "water": ("#d9e5ec", "#0b1016"),
    "land": ("#eceeef", "#141a22"),
    "region": ("#fdfdfb", "#1d2530"),
    "border": ("#c9cfd6", "#364252"),
    "none": ("#c3c8cf", "#4a5464"),
    # Sequential scale. Lightness is monotonic, for colour-blind users, and the top class has the most contrast.
    "heat-0": ("#f7dc8b", "#7a54a3"),
    "heat-1": ("#f9bb4f", "#b04a94"),
    "heat-2": ("#f28334", "#e25670"),
    "heat-3": ("#d94433", "#f88545"),
    "heat-4": ("#a11a4b", "#fcbb42"),
    "heat-5": ("#561353", "#fbee95"),
    "urgent": ("#b3163f", "#f9526f"),
    "warm": ("#f39a38", "#f7b052"),
    "cool": ("#5b9bc9", "#4d86b8"),
    "violet": ("#6a51c7", "#b0a0fb"),
    # Diverging scale, from negative through zero to positive.
    "miss-0": ("#2166ac", "#7dbdf0"),
    "miss-1": ("#92c0de", "#3f6f9c"),
    "miss-2": ("#eee9df", "#333b47"),
    "miss-3": ("#f4a582", "#a85a43"),
    "miss-4": ("#b2182b", "#fa9470"),
}
# Categorical palette: colour-blind safe, and legible in both themes.
CATEGORY_COLOURS = [
    "#4477aa",
    "#ee7733",
    "#44aa99",
    "#cc3355",
    "#ddcc66",
    "#aa4499",
    "#88ccee",
    "#117733",
    "#8877dd",
    "#997744",
]
TOKENS |= {f"kind-{index}": (colour, colour) for index, colour in enumerate(CATEGORY_COLOURS)}

# Plotly cannot read CSS variables, so these are mid-tones that are legible in both themes.
HOT = "#e8643c"
BACKGROUND = "#4a90c2"
NEUTRAL = "#8793a4"
MODEL = "#9a6be0"
AMBER = "#f0b03c"
DIVERGING = [(0, "#2f74ad"), (0.42, "rgba(74,144,194,0.2)"), (0.58, "rgba(240,150,70,0.2)"), (0.8, HOT), (1, "#c2203f")]
SEQUENTIAL = [(0, "rgba(135,147,164,0.12)"), (0.35, AMBER), (0.7, HOT), (1, "#b3163f")]

FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"

_TEAL_SHADES = [
    "#e6f7fb",
    "#cdeef5",
    "#9fdeeb",
    "#56c4dc",
    "#35b3cf",
    "#1797b4",
    "#0b6e85",
    "#0c7c96",
    "#0b6e85",
    "#074656",
]
_DARK_SHADE_TOKENS = ["text", "muted", "muted", "muted", "border", "line", "raised", "surface", "page", "water"]
MANTINE = {
    "fontFamily": FONT,
    "primaryColor": "teal",
    "defaultRadius": "md",
    "cursorType": "pointer",
    # Otherwise the options of a closed dropdown are rendered again on every update.
    "components": {"Combobox": {"defaultProps": {"keepMounted": False}}},
    "colors": {"teal": _TEAL_SHADES, "dark": [TOKENS[name][1] for name in _DARK_SHADE_TOKENS]},
}


def build_stylesheet() -> str:
    """Return the CSS that defines the font and every token as a variable, for both themes."""
    light_variables = "".join(f"--{token}:{light};" for token, (light, _) in TOKENS.items())
    dark_variables = "".join(f"--{token}:{dark};" for token, (_, dark) in TOKENS.items())
    return f":root{{--font:{FONT};{light_variables}}}:root[data-mantine-color-scheme=dark]{{{dark_variables}}}"


def get_colour(token: str, *, is_dark: bool = False) -> str:
    """Return the hex colour of `token` in the light theme, or in the dark theme if `is_dark`."""
    light, dark = TOKENS[token]
    return dark if is_dark else light


def format_css_colour(token: str) -> str:
    """Return the CSS expression that resolves to `token` in the active theme."""
    return f"var(--{token})"
