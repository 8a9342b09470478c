"""What the Compare and Optimize pages share."""

from pathlib import Path

STYLE = Path(__file__).with_name("style.css")
