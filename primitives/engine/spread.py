"""How a column's numbers are spread, kept as its distinct numbers and their counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import numpy.typing as npt

from harmolog.primitives.engine.rows import Mask

Numbers = npt.NDArray[np.float64]
# A number is on another scale if it lies so many times from the median, and so many usual distances in its logarithm.
_OTHER_SCALE, _DISTANCES, _FEWEST_NUMBERS = 7, 9, 5


@dataclass(frozen=True)
class Spread:
    numbers: Numbers
    """Finite, and in rising order."""
    counts: npt.NDArray[np.int64]

    @classmethod
    def of(cls, numbers: Numbers, counts: npt.NDArray[np.int64]) -> Self:
        known = np.isfinite(numbers) & (counts > 0)
        distinct, places = np.unique(numbers[known], return_inverse=True)
        return cls(distinct, np.bincount(places, counts[known], len(distinct)).astype(np.int64))

    def __add__(self, other: "Spread") -> "Spread":
        return Spread.of(np.append(self.numbers, other.numbers), np.append(self.counts, other.counts))

    @cached_property
    def _ranks(self) -> npt.NDArray[np.int64]:
        return np.cumsum(self.counts)

    def percentile(self, percent: float, *, lower: bool = False) -> np.float64:
        """Between the two nearest numbers, or the lower of them."""
        if not len(self.numbers):
            return np.float64("nan")
        place = (self._ranks[-1] - 1) * (percent / 100)
        below, above = self.numbers[np.searchsorted(self._ranks, [np.floor(place), np.ceil(place)], "right")]
        return np.float64(below if lower else below + (above - below) * (place % 1))

    def off_scale(self, numbers: Numbers) -> Mask:
        middle, farthest = self._scale
        far: Mask = np.abs(np.log(np.where(numbers > 0, numbers, np.nan)) - middle) > farthest
        return far

    @cached_property
    def _scale(self) -> tuple[float, float]:
        logarithms = Spread(np.log(self.numbers[self.numbers > 0]), self.counts[self.numbers > 0])
        if logarithms.counts.sum() < _FEWEST_NUMBERS:
            return 0, np.inf
        # The lower median is one of the numbers, so it never falls between two scales.
        middle = logarithms.percentile(50, lower=True)
        # Under half, so that the distance is that within one scale even where the two have as many numbers.
        usual = Spread.of(np.abs(logarithms.numbers - middle), logarithms.counts).percentile(40)
        return middle, max(np.log(_OTHER_SCALE), _DISTANCES * usual)
