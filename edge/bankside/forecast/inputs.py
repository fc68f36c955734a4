"""What a model records about each of its gauges, learnt from the training history."""

import re
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bankside.forecast.readings import Grid, Series, by_step, usual_interval_s
from bankside.records.message import Record

Kind = Literal["level", "discharge", "weather", "rain_amount", "rain_counter"]
RAIN = ("rain_amount", "rain_counter")

_DISCHARGE = re.compile(r"discharge|abfluss|m3_?/?s|cfs|cumec|(^|_)(q|(in|out)?flow|release)(_|$)")
_WEATHER = re.compile(
    r"(^|_)(temp|temperature|snow|wind|pressure|hpa|humidity|sunshine|evap[a-z]*|pet|radiation|soil)(_|$)"
)
_RAIN = re.compile(r"(^|_)(rain|rainfall|precip|precipitation|niederschlag)(_|$)")
# A jump seen this often in training is something that the river does, not a fault.
_HABIT = 4
# A calm history must not make a fault of every rise in the first flood after it.
_LEAST_JUMP_M = 0.2
# A change is no surprise within this multiple of the change before it.
ACCELERATION = 3.0
# A lone spike ends at least this much nearer to where it began.
RETURN = 0.4


class Input(Record):
    """One gauge. Its limits apply to the readings after `to_stage`; its range, to the readings as sent."""

    name: str
    kind: Kind
    step_s: float
    """How often it reported in training."""
    usual_low: float
    usual_high: float
    median: float
    spread: float
    typical_change: float
    """Mean size of the change in a step."""
    doubt_rise: float
    """A sudden rise of this much waits for the next reading."""
    doubt_fall: float
    datum_step: float
    """A sudden step of this much between steady readings is a change of datum."""
    stuck_steps: int | None
    """No change for this long is a fault; None for a gauge that often stands still."""


def to_stage(value: np.ndarray, kind: Kind) -> np.ndarray:
    """Discharge grows about as the square of the stage, so its root moves as a level does."""
    return np.sign(value) * np.sqrt(np.abs(value)) if kind == "discharge" else value


def guess_kind(name: str, ordered: Series) -> Kind:
    kind, change = kind_by_name(name), np.diff(ordered.value)
    # Amounts fall as often as they rise; a counter falls only when it is reset.
    counts_up = (change > 0).sum() > 2 * (change < 0).sum() + 10
    return "rain_counter" if kind == "rain_amount" and counts_up else kind


def kind_by_name(name: str) -> Kind:
    words = re.sub(r"[^a-z0-9/]+", "_", name.lower().replace("³", "3"))
    if _RAIN.search(words):
        return "rain_amount"
    if _DISCHARGE.search(words):
        return "discharge"
    return "weather" if _WEATHER.search(words) else "level"


def surprises(value: np.ndarray) -> np.ndarray:
    """Readings (m,) -> the signed part (m,) of each change that the movement before it does not explain."""
    change, momentum = np.zeros(len(value)), np.zeros(len(value))
    change[1:] = value[1:] - value[:-1]
    momentum[1:] = np.abs(change[:-1])
    # Measured over two readings as well, so that the way down from a spike excuses nothing.
    momentum[3:] = np.minimum(momentum[3:], np.abs(value[2:-1] - value[:-3]))
    # In a flood one quiet step does not make the next change a surprise; a spike has only two lively ones.
    if len(value) > 6:
        lively = np.sort(sliding_window_view(np.abs(change[1:-1]), 5), axis=1)[:, 2]
        momentum[6:] = np.maximum(momentum[6:], 2 * lively)
    return np.sign(change) * np.maximum(np.abs(change) - ACCELERATION * momentum, 0)


def describe(name: str, kind: Kind, series: Series, grid: Grid, window: int) -> Input | None:
    """Learn a gauge's habits. None if it has too few readings or changes to learn anything from."""
    step, sent = by_step(series, grid, add_up=kind == "rain_amount")
    if kind == "level" and len(sent):
        possible = np.abs(sent - np.median(sent)) < max(50, 20 * np.ptp(np.quantile(sent, [0.25, 0.75])))
        step, sent = step[possible], sent[possible]
    if np.count_nonzero(np.diff(sent)) < 20:
        return None
    smooth = sent if kind in RAIN else np.median(sliding_window_view(sent, 5), axis=1)
    stage = to_stage(smooth, kind)
    changes = np.abs(np.diff(to_stage(sent, kind)))
    low, median, high = np.quantile(stage, [0.16, 0.5, 0.84])
    typical = float(np.minimum(changes, np.quantile(changes, 0.995)).mean() or changes.mean())
    rise, fall, datum = _jump_limits(
        step,
        to_stage(sent, kind),
        2 * float(np.quantile(changes, 0.99)) + typical,
        _LEAST_JUMP_M * (kind == "level"),
    )
    return Input(
        name=name,
        kind=kind,
        step_s=usual_interval_s(series),
        usual_low=smooth.min(),
        usual_high=smooth.max(),
        median=median,
        spread=max((high - low) / 2, stage.std() / 4, typical),
        typical_change=typical,
        doubt_rise=rise,
        doubt_fall=fall,
        datum_step=datum,
        stuck_steps=_stuck_limit(step, sent, window) if kind in ("level", "discharge") else None,
    )


def _jump_limits(
    step: np.ndarray, stage: np.ndarray, floor: float, least: float
) -> tuple[float, float, float]:
    """The rise and the fall worth doubting, and the step that the river itself never takes.

    Only spikes in the history bring a doubt below `least`, and nothing brings it far below `floor`.
    """
    gap = np.diff(step)
    surprise = (surprises(stage)[1:] / gap)[:-1]
    spike = np.abs(stage[2:] - stage[:-2]) < RETURN * np.abs(np.diff(stage)[:-1])
    # The jump with which a stuck gauge wakes says nothing about the river.
    still = np.convolve(np.diff(stage) == 0, np.ones(12))[: len(surprise)] == 12
    woke = np.r_[False, still[:-1]] & (still.mean() < 0.1)

    limits = []
    for size in (surprise, -surprise):
        real = np.sort(size[(size > 0) & ~spike & ~woke])
        ceiling = max(1.5 * real[-_HABIT:][0] if len(real) else 0.0, floor, least)
        candidates = np.geomspace(ceiling, floor / 2, 30)
        # Waiting on a real jump and believing a spike both cost its square.
        waited = np.where(spike, -2, 1) * np.minimum(size, ceiling) ** 2 * ~woke
        cost = [waited[size > limit].sum() for limit in candidates]
        limits.append((float(candidates[np.argmin(cost)]), ceiling))
    (rise, rise_ceiling), (fall, fall_ceiling) = limits
    return rise, fall, max(rise_ceiling, fall_ceiling)


def _stuck_limit(step: np.ndarray, value: np.ndarray, window: int) -> int | None:
    still_steps = np.diff(step[np.r_[True, np.diff(value) != 0]])
    limit = max(int(3 * np.quantile(still_steps, 0.995)), int(12 * np.median(np.diff(step))))
    rare = np.maximum(still_steps - limit, 0).sum() < 0.15 * still_steps.sum()
    return limit if rare and limit <= window else None
