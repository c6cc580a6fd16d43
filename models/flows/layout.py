"""Detect the communities of a network, and lay each one out as a disc."""

import numpy as np
import pandas as pd

from epicarta.models.flows.links import ENDPOINTS

LINKS_PER_NODE = 3  # community detection uses only each node's strongest links
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
OVERLAP_PENALTY = 1e6


def compute_layout(links: pd.DataFrame, node_keys: pd.Index) -> pd.DataFrame:
    """Return `community`, and `x` and `y` within ±1, for each of `node_keys`.

    `links` has `source`, `target` and `cases`, strongest first. Communities are numbered from 1 by descending size,
    and a node with no link is in community 0. Within a disc, node strength increases outwards.
    """
    node_count = len(node_keys)
    sources = links["source"].to_numpy()
    targets = links["target"].to_numpy()
    cases = links["cases"].to_numpy()
    strengths = np.bincount(sources, cases, node_count) + np.bincount(targets, cases, node_count)

    # Positions are complex numbers. Both the nodes of a disc and the candidate centres lie on a Fermat spiral.
    steps = np.arange(6 * node_count + 60)
    spiral = np.sqrt(steps) * np.exp(1j * GOLDEN_ANGLE * steps)
    candidates = 1.5 * spiral
    clearances = np.full(len(candidates), np.inf)  # from each candidate to the nearest disc
    positions = np.zeros(node_count, complex)
    communities = np.zeros(node_count, int)
    for community, members in enumerate(_detect_communities(links), 1):
        communities[members] = community
        radius = np.sqrt(len(members))
        has_positioned_target = (communities[targets] > 0) & (communities[targets] < community)
        is_outgoing = (communities[sources] == community) & has_positioned_target
        # Halfway between the origin and the weighted mean of the linked nodes that already have positions.
        preferred_centre = cases[is_outgoing] @ positions[targets[is_outgoing]] / (2 * cases[is_outgoing].sum() + 1e-9)
        overlaps = (radius + 1 - clearances).clip(0)
        costs = np.abs(candidates - preferred_centre) + np.abs(candidates.imag) + OVERLAP_PENALTY * overlaps
        centre = candidates[np.argmin(costs)]
        members_by_strength = np.array(members)[np.argsort(strengths[members])]
        positions[members_by_strength] = centre + spiral[: len(members)]
        clearances = np.minimum(clearances, np.abs(candidates - centre) - radius)

    x = positions.real - (positions.real.max() + positions.real.min()) / 2
    y = positions.imag - (positions.imag.max() + positions.imag.min()) / 2
    extent = max(x.max(), y.max(), 1)
    return pd.DataFrame({"community": communities, "x": x / extent, "y": y / extent}, node_keys)


def _detect_communities(links: pd.DataFrame) -> list[list[int]]:
    """Return the sorted node indices of each Louvain community, largest first."""
    import networkx as nx

    ranks = np.minimum(*(links.groupby(endpoint).cumcount() for endpoint in ENDPOINTS))
    strongest_links = links[ranks < LINKS_PER_NODE]
    graph = nx.Graph()
    # Reversed, so that the weight of the stronger direction overwrites that of the weaker.
    graph.add_weighted_edges_from(strongest_links[::-1].itertuples(index=False))
    communities = nx.community.louvain_communities(graph, seed=0)
    return sorted(map(sorted, communities), key=len, reverse=True)
