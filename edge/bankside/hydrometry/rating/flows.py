"""Discharges in time: the camera's, and reference gaugings."""

from dataclasses import dataclass, fields, replace
from typing import TypeVar

import numpy as np

SomeFlows = TypeVar("SomeFlows", bound="Flows")


@dataclass(frozen=True)
class Flows:
    """Each array is (n,). Unknown is NaN."""

    time_s: np.ndarray  # since 1970
    level_m: np.ndarray
    discharge_m3_s: np.ndarray
    error: np.ndarray  # relative, one standard deviation
    area_m2: np.ndarray

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self: SomeFlows, index: np.ndarray) -> SomeFlows:
        return replace(self, **{field.name: getattr(self, field.name)[index] for field in fields(self)})

    def joined(self: SomeFlows, more: SomeFlows) -> SomeFlows:
        return type(self)(*map(np.append, vars(self).values(), vars(more).values()))

    @classmethod
    def empty(cls: type[SomeFlows]) -> SomeFlows:
        return cls(*np.empty((len(fields(cls)), 0)))


@dataclass(frozen=True)
class CameraFlows(Flows):
    """Good measurements in order of time, or their means over a few minutes each."""

    coefficient: np.ndarray  # the surface coefficient that they were made with
    weight: np.ndarray  # how many each stands for; above 1 only in a sample

    def with_coefficient(self, coefficient: np.ndarray) -> "CameraFlows":
        discharge_m3_s = self.discharge_m3_s * coefficient / self.coefficient
        return replace(self, discharge_m3_s=discharge_m3_s, coefficient=coefficient)
