"""Where the app's own files are."""

from functools import cache
from pathlib import Path


@cache
def app_folder() -> Path:
    """The folder of app.py, pages/ and sample_sessions/: inside the package in a wheel, above it in a checkout."""
    package = Path(__file__).resolve().parents[2]
    return package / "_app" if (package / "_app").is_dir() else package.parents[1]
