"""Timings at the paper's size: the metrics against NetworkX, the whole command, and the ablation against refitting."""

import networkx as nx
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import create_scratch_directory, measure_call, measure_command
from epicarta.data.load import load_dataset
from epicarta.models import flow_scenarios, flows
from epicarta.models.flows import neural
from epicarta.models.flows.metrics import compute_network_metrics
from epicarta.models.flows.scoring import refit_and_score
from epicarta.models.flows.split import TemporalSplit, sample_rows
from tests.support.cities import LINKED_COLUMNS, simulate_city
from tests.support.factories import write_dataset
from tests.support.servers import EPICARTA

PAPER_ROW_COUNT = 6_107_368
PAPER_EPOCH_COUNT = 5
NETWORKX_DAY_STRIDE = 3
STEP_MULTIPLIER = 5
SUBSET_COUNT = 8192


def compute_networkx_metrics(flow_table):
    """Compute four of the ten metrics with NetworkX, on one in `NETWORKX_DAY_STRIDE` days of `flow_table`."""
    for _, daily_flows in flow_table[flow_table["period"] % NETWORKX_DAY_STRIDE == 1].groupby("period"):
        graph = nx.from_pandas_edgelist(daily_flows)
        dict(nx.all_pairs_shortest_path_length(graph))
        nx.betweenness_centrality(graph)
        nx.closeness_centrality(graph)
        nx.clustering(graph)


def estimate_paper_training_seconds(panel, split):
    """Return the training time on the rows of `split` in `panel`, extrapolated to the paper's rows and epochs."""
    training_rows = sample_rows(split.training_rows)
    features = panel.build_lagged_features(training_rows, split.lag)
    labels = panel.get_labels(training_rows)
    sample_masks = neural.build_constant_sampler(np.ones(len(flows.FACTORS)))
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        seconds, _ = measure_call(
            lambda: neural.train_classifier(features, labels, sample_masks, rng, step_multiplier=STEP_MULTIPLIER)
        )
    seconds_per_row = seconds / (STEP_MULTIPLIER * neural.MAX_STEP_COUNT * neural.BATCH_SIZE)
    return seconds_per_row * PAPER_ROW_COUNT * PAPER_EPOCH_COUNT


cases = simulate_city().cases
dataset_path = write_dataset(create_scratch_directory(), {"cases.csv": cases}, cases=LINKED_COLUMNS)
result = flows.fit(load_dataset(dataset_path))
panel = result.panel
place_count = len(result.places)
print(f"{place_count:,} places, {panel.period_count} days, {len(cases):,} cases, {len(result.flows):,} flows")

metric_seconds, _ = measure_call(
    lambda: compute_network_metrics(result.flows, panel.period_count, place_count, panel.pairs), repeats=5
)
networkx_seconds = NETWORKX_DAY_STRIDE * measure_call(lambda: compute_networkx_metrics(result.flows))[0]
print(
    f"ten metrics: {metric_seconds:.2f} s against {networkx_seconds:.0f} s for four in NetworkX, "
    f"{networkx_seconds / metric_seconds:.0f}x"
)

settings = flow_scenarios.Settings(refits=0)
split = TemporalSplit.from_panel(panel, settings)
training_seconds = estimate_paper_training_seconds(panel, split)
command_seconds, peak_megabytes = measure_command(
    EPICARTA, "run", "flows", dataset_path, "--out", create_scratch_directory()
)
print(
    f"line list to forecast: {command_seconds:.1f} s and {peak_megabytes:.0f} MB "
    f"against {networkx_seconds:.0f} s + {training_seconds:.0f} s for five epochs of all rows, "
    f"{(networkx_seconds + training_seconds) / command_seconds:.0f}x"
)

correlation = flow_scenarios.run_ablation(panel, flow_scenarios.Settings(refits=20)).refit_correlation
ablation_seconds, _ = measure_call(lambda: flow_scenarios.run_ablation(panel, settings))
refit_seconds, _ = measure_call(lambda: refit_and_score(flows.Model.CNN, panel, split, settings), repeats=5)
print(
    f"{SUBSET_COUNT:,} scenarios: {ablation_seconds:.1f} s, "
    f"{SUBSET_COUNT * training_seconds / ablation_seconds:,.0f}x refitting on all rows, "
    f"{SUBSET_COUNT * refit_seconds / ablation_seconds:,.0f}x refitting on the rows at risk "
    f"({refit_seconds:.2f} s each); Spearman {correlation:.2f}"
)
