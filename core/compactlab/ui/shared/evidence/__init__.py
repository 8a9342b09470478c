"""Choosing, paying for and showing runs. Compare and Optimize use all of it, and Tune the paying."""

from pathlib import Path

STYLE = Path(__file__).with_name("style.css")
