"""The parts of the Compare and Optimize pages."""

from pathlib import Path

STYLE = Path(__file__).with_name("style.css")
