"""A level, whatever its source."""

from dataclasses import dataclass

from bankside.records.measurement import LevelSource

AHEAD_S = 300.0  # the most that a gauge's clock may run ahead of ours


@dataclass(frozen=True)
class KnownLevel:
    time_s: float  # since 1970
    level_m: float
    source: LevelSource
    uncertainty_m: float  # one standard deviation
    rate_m_h: float | None = None

    def age_s(self, now_s: float) -> float:
        return max(0.0, now_s - self.time_s)
