"""The Chat page: recording a conversation under the working policy."""

from pathlib import Path

STYLE = Path(__file__).with_name("style.css")
