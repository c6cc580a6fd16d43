"""The shared view of a driver-traits fit.

The forests use only the covariates and the dominance statuses, both of which viewers may see, so no figure is rounded.
"""

from dataclasses import dataclass

from epicarta.data.dataset import Dataset
from epicarta.models.driver_traits.results import TOP_COVARIATE_COUNT, BaseFit, Fit
from epicarta.models.driver_traits.settings import Thresholds

SHARED_IMPORTANCE_COLUMNS = ["importance", "top_30_share", "permutation", "difference_sd"]
SHARED_ROC_COLUMNS = ["false_positive_rate", "true_positive_rate"]
SHARED_CONFUSION_COLUMNS = ["called_dominant", "called_follower"]


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """What a viewer may see of a `Fit`: the figures that the traits tab plots."""


def redact_result(result: Fit, _dataset: Dataset, _thresholds: Thresholds) -> SharedFit:
    """Return the shared view of `result`."""
    return SharedFit(
        importance=result.importance[SHARED_IMPORTANCE_COLUMNS].head(TOP_COVARIATE_COUNT),
        auc=result.auc,
        auc_sd=result.auc_sd,
        null_aucs=result.null_aucs,
        p_value=result.p_value,
        roc=result.roc[SHARED_ROC_COLUMNS],
        cutoff=result.cutoff,
        confusion=result.confusion[SHARED_CONFUSION_COLUMNS],
        tree_count=result.tree_count,
    )
