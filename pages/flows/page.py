"""The definition of the flows page."""

from epicarta.components.shell import RankingText
from epicarta.models.common.outputs import format_excel_csv
from epicarta.pages.common.definition import AnalysisPage, ExportFile
from epicarta.pages.flows.controls import build_fit_layout, get_setting_fields
from epicarta.pages.flows.map import build_legend, build_payload
from epicarta.pages.flows.panel import build_panel, summarize_area
from epicarta.pages.flows.summary import KEY_FIGURES
from epicarta.pages.flows.tabs import TABS, build_table
from epicarta.pages.flows.view_model import Controls, FlowsViewModel

PAGE: AnalysisPage[FlowsViewModel] = AnalysisPage(
    path="/flows",
    title="Flows",
    order=40,
    prefetch_order=40,
    analysis="flows",
    question="Where does the disease move?",
    view_model=FlowsViewModel,
    key_figures=KEY_FIGURES,
    ranking=RankingText("Where it arrives", "By what the arcs bring in from elsewhere.", "Nothing arrives."),
    tabs=TABS,
    build_fit_layout=build_fit_layout,
    build_payload=build_payload,
    build_legend=build_legend,
    build_table=build_table,
    build_panel=build_panel,
    get_setting_fields=get_setting_fields,
    controls_type=Controls,
    preserved_controls=[*Controls.model_fields, "week", "extent"],
    export_files={
        "flows.csv": ExportFile(
            "Flows of all dates (CSV)", lambda view_model: format_excel_csv(view_model.network.to_edge_list())
        ),
        "flows.graphml": ExportFile("Network (GraphML)", lambda view_model: view_model.network.to_graphml()),
    },
    summarize_area=summarize_area,
    has_area_panel=False,
)
