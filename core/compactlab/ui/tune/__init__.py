"""The parts of the Tune page. `budget` and `figure` need no Streamlit, so notebooks use them too."""

from pathlib import Path

STYLE = Path(__file__).with_name("style.css")
