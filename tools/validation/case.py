"""What a comparison with a closed form consists of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cache_readers import Array

G = 9.81


@dataclass
class Series:
    """What slake gave at each `x`, and the closed form as a function of it."""

    label: str
    x: Any
    measured: Any
    exact: Callable[[Array], Any]

    def expected(self, x: Any) -> Array:
        """The closed form at each `x`, even where it is a constant."""
        return np.broadcast_to(self.exact(np.asarray(x, float)), np.shape(x))


@dataclass
class Case:
    """One plot, and one row of a table."""

    title: str
    formula: str
    axes: tuple[str, str]
    series: list[Series]
    bound: float
    from_zero: bool = False
    """For a curve that touches zero: errors are shares of its largest value, and not of the value at each point."""

    @property
    def error(self) -> float:
        """The worst at any point. It is not a number if any measurement is not."""
        errors = []
        for series in self.series:
            exact = series.expected(series.x)
            errors.append(np.max(abs(series.measured - exact) / (abs(exact).max() if self.from_zero else abs(exact))))
        return float(np.max(errors))

    @property
    def holds(self) -> bool:
        """Whether the error is within the bound."""
        return self.error <= self.bound
