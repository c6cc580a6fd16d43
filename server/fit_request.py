"""The typed form of a browser's request for a result."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from epicarta.models.common.settings import FitSettings, Options
from epicarta.models.disclosure.redaction import restrict_thresholds
from epicarta.models.registry import AnalysisSpec, get_analysis

JsonObject = Mapping[str, object]  # unparsed values from a store, a request body or a URL

SHARED_KEY = "shared"  # the query name of `is_shared`


@dataclass(frozen=True)
class FitRequest:
    """A result of `analysis` on the served `dataset`.

    `settings` identify the cached fit. `thresholds` are applied to it afterwards. `is_shared` asks for the shared view.
    `refinement` is passed to the analysis's `refine_result`. `parent` is the page's own request, if this one is for a
    secondary fit. A browser can set neither `refinement` nor `parent`.
    """

    analysis: str
    dataset: str
    settings: FitSettings
    thresholds: Options
    is_shared: bool = False
    refinement: Options | None = None
    parent: "FitRequest | None" = None

    @classmethod
    def from_json(cls, values: JsonObject) -> "FitRequest":
        """Parse the output of `to_json`. Raise `InputError` for invalid settings, and ignore invalid thresholds."""
        spec = get_analysis(str(values.get("analysis")))
        module = spec.load_module()
        return cls(
            analysis=spec.name,
            dataset=str(values.get("dataset")),
            settings=module.Settings.parse(values),
            thresholds=module.Thresholds.parse_leniently(values),
            is_shared=bool(values.get(SHARED_KEY)),
        )

    @classmethod
    def from_view(cls, values: JsonObject) -> "FitRequest":
        """Parse the `values` of a page or its URL, leaving out the settings that the page applies live."""
        live_settings = get_analysis(str(values.get("analysis"))).live_settings
        return cls.from_json({**values, **dict.fromkeys(live_settings)})

    @property
    def spec(self) -> AnalysisSpec:
        """The registry entry of the analysis."""
        return get_analysis(self.analysis)

    def restrict_thresholds(self, published: Options) -> "FitRequest":
        """Return the request with the closest thresholds that a viewer of the `published` ones may use."""
        return replace(self, thresholds=restrict_thresholds(self.spec, self.thresholds, published))

    def derive_request(self, analysis: str, settings: FitSettings) -> "FitRequest":
        """Return the request for a secondary fit of `analysis` with `settings`. Its thresholds are inherited."""
        thresholds = get_analysis(analysis).load_module().Thresholds.parse_leniently(self.thresholds.to_json())
        return FitRequest(analysis, self.dataset, settings, thresholds, self.is_shared, parent=self.parent or self)

    def to_json(self) -> dict[str, object]:
        """Return the names of the analysis and the dataset, and each value that differs from its default."""
        values = {"analysis": self.analysis, "dataset": self.dataset, **self.settings.to_json()}
        values |= self.thresholds.to_json()
        return values | {SHARED_KEY: True} if self.is_shared else values
