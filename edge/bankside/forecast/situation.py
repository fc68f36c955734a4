"""A snapshot made whole and put on a common scale: what every kind of model starts from."""

from dataclasses import dataclass

import numpy as np

from bankside.forecast.cleaning import FAULTS
from bankside.forecast.datums import datum_offsets, learn_relations, mean_stages
from bankside.forecast.features import Snapshot, span_columns
from bankside.forecast.imputing import impute, learn_precision
from bankside.forecast.inputs import to_stage
from bankside.forecast.layout import Layout
from bankside.records.forecast import InputFault

_COVARIANCE_ROWS = 20_000


@dataclass(frozen=True)
class Situation:
    seen: Snapshot
    changes: np.ndarray  # (n, spans) standardised, with the unknown ones estimated
    coarse: np.ndarray  # (n, inputs, coarse spans) standardised, the latest first
    estimated: np.ndarray  # which of `coarse` were not read
    offsets: np.ndarray  # (n, inputs) of gauges that have plainly changed their datum
    heights: np.ndarray  # (n, inputs) where each gauge stands in its usual range, bounded
    faults: np.ndarray  # (n, inputs) index into FAULTS
    activity: np.ndarray  # (n,) how much the river is moving; about 1 on an ordinary day
    catch_up_m: np.ndarray  # (n,) the target's estimated change since its last trusted reading
    unknown_m2: np.ndarray  # (n, m) variance that the estimates add to the effect asked for


@dataclass(frozen=True)
class Scaling:
    """Learnt from the training history."""

    layout: Layout
    change_scale: np.ndarray  # (spans,)
    precision: np.ndarray  # (spans, spans)
    coarse_scale: np.ndarray  # (inputs, coarse spans)
    calm: np.ndarray  # () the median of the movement
    relations: np.ndarray  # between the gauges' mean stages

    @classmethod
    def learn(cls, layout: Layout, seen: Snapshot) -> "Scaling":
        change_scale = _root_mean_square(seen.changes)
        coarse = _coarsen(layout, np.nan_to_num(seen.changes))
        coarse_scale = _root_mean_square(coarse)
        movement = _movement(layout, coarse / coarse_scale)
        calm = np.array(max(np.median(movement), 0.05))
        rows = slice(None, None, 1 + len(movement) // _COVARIANCE_ROWS)
        precision = learn_precision(seen.changes[rows] / change_scale, 1 / (movement[rows] + calm))
        return cls(
            layout, change_scale, precision, coarse_scale, calm, learn_relations(mean_stages(layout, seen))
        )

    def situation(self, seen: Snapshot, effect: np.ndarray | None = None) -> Situation:
        """`effect` (spans, m) maps standardised changes to the metres whose uncertainty is wanted."""
        if effect is None:
            effect = np.zeros((len(self.change_scale), 0))
        changes, unknown_m2 = impute(seen.changes / self.change_scale, self.precision, effect)
        unscaled = changes * self.change_scale
        coarse = _coarsen(self.layout, unscaled) / self.coarse_scale
        overlap = self.unread_share(seen.age)
        offsets = datum_offsets(self.layout, seen, self.relations)
        moved = (seen.faults == 0) & (offsets != 0)
        return Situation(
            seen=seen,
            changes=changes,
            coarse=coarse,
            estimated=np.isnan(_coarsen(self.layout, seen.changes)),
            offsets=offsets,
            heights=_heights(self.layout, seen.stages - offsets),
            faults=np.where(moved, FAULTS.index(InputFault.DATUM_CHANGED), seen.faults),
            activity=(_movement(self.layout, coarse) / self.calm + 1) / 2,
            catch_up_m=(unscaled[:, : overlap.shape[1]] * overlap).sum(1),
            unknown_m2=unknown_m2,
        )

    def unread_share(self, age: np.ndarray) -> np.ndarray:
        """The share (n, target's spans) of each span that lies after a reading of that age (n,)."""
        lags = np.array(self.layout.target_lags)
        return np.clip((age[:, None] - lags[:-1]) / np.diff(lags), 0, 1)


def coarse_lags(layout: Layout) -> np.ndarray:
    """About every other lag: enough for what is not linear."""
    return np.array([0, 1, *layout.lags[2::2]])


def _coarsen(layout: Layout, changes: np.ndarray) -> np.ndarray:
    lags = coarse_lags(layout)
    parts = [
        np.add.reduceat(changes[:, columns][:, : edges[-1]], edges[:-1], axis=1)
        for index, columns in enumerate(span_columns(layout))
        for edges in [np.searchsorted(layout.lags_of(index), lags)]
    ]
    return np.stack(parts, axis=1)


def _heights(layout: Layout, stages: np.ndarray) -> np.ndarray:
    """A gauge without a stage is taken to stand as high as the target."""
    low, high, median, spread = np.transpose(
        [
            (*to_stage(np.array([g.usual_low, g.usual_high]), g.kind), g.median, g.spread)
            for g in layout.inputs
        ]
    )
    heights = np.arcsinh((np.clip(stages, low, high) - median) / spread).round(7)
    return np.where(np.isnan(heights), np.nan_to_num(heights[:, :1]), heights)


def _movement(layout: Layout, coarse: np.ndarray) -> np.ndarray:
    """Over about the longest horizon; the target counts as much as all gauges together."""
    recent = coarse[:, :, coarse_lags(layout)[1:] <= max(layout.horizons[-1], 4)] ** 2
    return np.sqrt((recent.mean((1, 2)) + recent[:, 0].mean(1)) / 2)


def _root_mean_square(values: np.ndarray) -> np.ndarray:
    rms = np.sqrt(np.nansum(values**2, 0) / np.maximum(np.isfinite(values).sum(0), 1))
    return np.where(rms > 0, rms, 1.0)
