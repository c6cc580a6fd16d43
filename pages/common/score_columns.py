"""The table columns of the accuracy scores that the spatial prediction and the forecast both show."""

from epicarta.components.table import Column

METHOD_COLUMN = {"method": Column("")}
GROUP_COLUMN = {"group": Column("Group")}
ACCURACY_COLUMNS = {
    "rate_mae": Column("Mean error of rates", ".2f"),
    "rate_r2": Column("Rates: R²", ".2f"),
    "count_pcc": Column("Counts: PCC", ".2f"),
    "count_r2": Column("Counts: R²", ".2f"),
    "count_nrmse": Column("Counts: NRMSE", ".2f"),
}
