import numpy as np
import pandas as pd

from epicarta.models.common.outputs import Outputs
from epicarta.models.disclosure import SUPPRESSED, Disclosure
from epicarta.models.disclosure.files import annotate_outputs


def test_files_distinguish_suppressed_from_unknown_counts():
    table = pd.DataFrame({"name": ["A", "B"], "cases": [SUPPRESSED, 10], "deaths": [SUPPRESSED, np.nan]}, ["a", "a"])
    outputs = Outputs("", ["A caveat."], {"areas": table}, {}, {"week": {"cases": SUPPRESSED, "deaths": 10.0}})
    annotated = annotate_outputs(outputs, Disclosure(public=False, min_count=10))
    assert annotated.tables["areas"].to_csv(index=False).splitlines() == [
        "name,cases,deaths,under_min_count,disclosure",
        "A,,,cases deaths,rounded to 5; under 10 suppressed",
        "B,10.0,,,rounded to 5; under 10 suppressed",
    ]
    assert annotated.diagnostics["week"] == {"cases": "under 10", "deaths": 10}
    assert annotated.caveats[0] == "Shared view: counts under 10 are suppressed, and the others are rounded to 5."
