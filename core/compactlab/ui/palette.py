"""The palette, which the app shares with reports and notebooks."""

from compactlab.palette import CHART_CONFIG, COLORS, SERIES, Thing, badge, base_layout, fill, tint

__all__ = ["CHART_CONFIG", "COLORS", "SERIES", "Thing", "badge", "base_layout", "fill", "tint"]
