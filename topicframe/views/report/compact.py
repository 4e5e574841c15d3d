"""Values as the page holds them."""

from typing import Any

import numpy as np

Json = dict[str, Any]  # an object for the page's script


def short(values: np.ndarray, digits: int = 4) -> list[float | None]:
    """Numbers rounded to keep the file small, with None for NaN."""
    return [float(f"{value:.{digits}g}") if np.isfinite(value) else None for value in values.tolist()]


def as_text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    return f"{value:.15g}" if isinstance(value, float) else str(value)
