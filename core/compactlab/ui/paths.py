"""The 0.2.0 notebook imports `app_folder` from here, so users' copies of it still do."""

from compactlab.ui.shared.paths import app_folder

__all__ = ["app_folder"]
