"""The profiles of the communities, the headline, the caveats and the tables of a topic analysis."""

import pandas as pd

from epicarta.models.common.outputs import Outputs
from epicarta.models.topics.analysis import BaseFit, Fit, classify, format_titles
from epicarta.models.topics.redaction import MIN_COMMUNITY_COUNT, SharedFit
from epicarta.models.topics.settings import Thresholds, get_resolution_index


def build_community_profiles(result: Fit | SharedFit, thresholds: Thresholds) -> pd.DataFrame:
    """Return one row for each community of `result` at the resolution of `thresholds`.

    The columns are its number of `areas`, its most frequent words as `title`, its mean incidence, its mean z-score of
    each topic, and `is_highest`.
    """
    labels = result.communities[get_resolution_index(thresholds.resolution)]
    communities = pd.Series(labels, result.shares.index, name="community")
    titles = format_titles(result.word_counts.groupby(communities).mean())
    profiles = pd.DataFrame({"areas": communities.value_counts(), "title": titles})
    incidence = result.summarize_incidence(thresholds.resolution)
    means = [incidence.drop(columns="is_highest"), result.z_scores.groupby(communities).mean(), incidence["is_highest"]]
    return profiles.join(means).sort_index().rename_axis("community")


def format_headline(profiles: pd.DataFrame) -> str:
    """Return the number of communities in `profiles` and the one with the highest incidence, as text."""
    if len(profiles) == 1:
        return "At this resolution, all areas are one community."
    count_sentence = f"The areas fall into {len(profiles)} communities."
    if profiles["is_highest"].any():
        title = profiles.at[profiles["is_highest"].idxmax(), "title"]
        return f"{count_sentence} Incidence is highest in the one marked by {title}."
    return f"{count_sentence} Their incidence hardly differs." if profiles["cases"].notna().all() else count_sentence


def build_caveats(result: BaseFit) -> list[str]:
    """Return the caveats of `result`."""
    caveats = ["Communities come from the areas’ features alone. A feature that goes with incidence need not cause it."]
    if excluded_count := len(result.area_names) - len(result.shares):
        caveats.append(f"Areas left out for lacking most features: {excluded_count:,}.")
    if isinstance(result, SharedFit):
        caveats.append(
            f"A community’s incidence is given as a class, from {MIN_COMMUNITY_COUNT} cases. The charts by fifths omit "
            "the areas whose counts are all suppressed."
        )
    return caveats


def outputs(result: Fit | SharedFit, thresholds: Thresholds) -> Outputs:
    """Return the text and the tables that `epicarta run topics` writes for `result` at `thresholds`."""
    table = classify(result, thresholds)
    profiles = build_community_profiles(result, thresholds)
    return Outputs(
        headline=format_headline(profiles),
        caveats=build_caveats(result),
        tables={"areas": table, "topics": result.word_probabilities, "communities": profiles},
        shapes={"areas": None},
        diagnostics={"topics": result.shares.shape[1], "perplexity": result.perplexity.to_dict()},
        seed=result.seed,
    )
