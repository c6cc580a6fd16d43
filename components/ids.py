"""The component ids that all pages have in common. The scripts in assets/js use the same strings."""

from enum import StrEnum


class Id(StrEnum):
    """Ids of components that occur once on a page."""

    # Stores
    PAGE = "page"  # the names of the analysis and the dataset
    QUERY = "query"  # the query of the URL that opened the page
    FIT_REQUEST = "fit-request"  # the request whose result is in the cache
    SHAPES = "shapes"  # the map's geometry for that result
    DEFAULTS = "defaults"  # the default of each live control for that result
    VIEW_STATE = "view-state"  # FIT_REQUEST and the live controls that differ from DEFAULTS, once the map is painted
    SELECTION = "selection"  # the key of the selected feature
    IGNORED_QUERY = "ignored-query"  # the query parameters that could not be used
    FIRST_TAB = "first-tab"  # the key of the default tab, which the URL omits
    TAB_VERSION = "tab-version"  # identifies the rendered tab, so that it is not rendered twice
    CARD_VERSION = "card-version"  # the same for the area card
    PREFETCH_STATUSES = "prefetch-statuses"  # the JobStatus of each analysis that the page prefetches
    SECONDARY_VERSION = "secondary-version"  # identifies the secondary results that the map was painted with
    REPAINT = "repaint"  # asks the browser to repaint after a secondary fit

    # Parts of a status card. A page with several cards gives each a prefix.
    JOB = "job"  # the request to run
    OUTCOME = "outcome"  # the output of the background callback
    OUTCOME_RELAY = "outcome-relay"  # a copy of OUTCOME, for callbacks that Dash must not block while the job runs
    STATUS = "status"
    MESSAGE = "message"
    PROGRESS = "progress"
    STEP = "step"
    CANCEL = "cancel"
    RETRY = "retry"

    # Elements
    MAIN = "main"
    IGNORED_LIST = "ignored-list"
    HEADLINE = "headline"
    DATE_LABEL = "date-label"
    FIT_CONTROLS = "fit-controls"
    TIME_CONTROLS = "time-controls"
    PLAY = "play"
    PLAY_INTERVAL = "play-interval"
    PANEL = "panel"
    CARD = "card"
    RANKING = "ranking"
    CAVEATS = "caveats"
    LIVE_CAVEATS = "live-caveats"  # the caveats that depend on live controls
    TABS = "tabs"
    TAB = "tab"
    TABLE = "table"
    MAP = "map"
    LEGEND = "legend"
    TILES = "tiles"
    STREETS = "streets"
    SEARCH = "search"


class Kind(StrEnum):
    """Families of components with pattern-matching ids."""

    SETTING = "setting"  # a field whose change needs a new fit
    SWITCH = "switch"  # the same, for a boolean
    LIVE = "live"  # a control that is applied to the cached result
    SLIDER = "slider"  # sets the live control of the same name
    STOPS = "stops"  # the values along that slider
    LINK = "link"  # a link to another page, which keeps the selected area and date

    def build_id(self, name: object) -> dict[str, object]:
        """Return the id of the member `name`, which may be a Dash wildcard."""
        return {"kind": self.value, "name": name}
