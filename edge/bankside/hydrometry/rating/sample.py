"""Years of the camera's flows in the memory of a few months.

Only levels at which the river often stands are thinned, so every flood stays. What is kept of a level
takes over the weight of what is not, so shares of time stay too.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from bankside.hydrometry.rating.flows import CameraFlows

MOST_FLOWS = 12_000
BAND_M = 0.02
GOLDEN_RATIO = (1 + 5**0.5) / 2
LOT_S = 900.0


def sample_flows(
    batches: Iterable[CameraFlows], is_needed: Callable[[np.ndarray], np.ndarray]
) -> CameraFlows:
    """Flows at times that `is_needed` marks are all kept, beside at most `MOST_FLOWS` others."""
    needed, others, most_in_band = CameraFlows.empty(), CameraFlows.empty(), MOST_FLOWS
    for batch in batches:
        marked = is_needed(batch.time_s)
        needed, others = needed.joined(batch[marked]), others.joined(batch[~marked])
        if len(others) > MOST_FLOWS:
            others, most_in_band = _thinned(others, most_in_band)
    flows = needed.joined(others)
    return flows[np.argsort(flows.time_s, kind="stable")]


def _thinned(flows: CameraFlows, most_in_band: int) -> tuple[CameraFlows, int]:
    """The limit never rises again: that would favour the flows that come last."""
    _, band, counts = np.unique(flows.level_m // BAND_M, return_inverse=True, return_counts=True)
    while np.minimum(counts, most_in_band).sum() > MOST_FLOWS:
        most_in_band = most_in_band * 9 // 10
    # Lots drawn this way spread evenly over time, and are the same in every fit.
    order = np.argsort(band + flows.time_s / LOT_S * GOLDEN_RATIO % 1)
    rank = np.arange(len(flows)) - (np.cumsum(counts) - counts)[band[order]]
    kept = order[rank < most_in_band]
    weight = np.bincount(band, flows.weight) / np.minimum(counts, most_in_band)
    return replace(flows[kept], weight=weight[band[kept]]), most_in_band
