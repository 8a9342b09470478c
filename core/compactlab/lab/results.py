"""What every result can do: become JSON and come back, and show as a table, a CSV file or HTML."""

import csv
import io
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from pydantic import TypeAdapter

from compactlab.errors import InputError
from compactlab.text import cost_text, printable

if TYPE_CHECKING:
    import pandas as pd

RESULT_VERSION = 1
Row = dict[str, Any]

# A spreadsheet runs a cell that starts with one of these, in either width, even after white space.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class View(Protocol):
    """Draws results. The package sets `Result.view`, so that results need not know of the code that draws them."""

    def page(self, result: "Result", title: str) -> str: ...

    def notebook_cell(self, result: "Result") -> str: ...


class Result:
    """The base of the dataclasses that runs return."""

    view: ClassVar[View]

    def headline(self) -> str:
        raise NotImplementedError

    def notes(self) -> list[str]:
        """What a reader should know before trusting the figures."""
        return []

    @property
    def unfinished(self) -> bool:
        """Whether running it again could fill in what is missing."""
        return False

    def overview(self) -> list[Row]:
        """A short table for people."""
        raise NotImplementedError

    def rows(self) -> list[Row]:
        """Everything, with figures as numbers."""
        raise NotImplementedError

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())

    def to_csv(self) -> bytes:
        """With a byte order mark, without which Excel garbles Chinese."""
        rows, text = self.rows(), io.StringIO()
        writer = csv.writer(text)
        writer.writerows(map(_cell, row) for row in [rows[0] if rows else (), *(row.values() for row in rows)])
        return text.getvalue().encode("utf-8-sig")

    def to_html(self, title: str = "") -> str:
        """One self-contained page."""
        return self.view.page(self, title)

    def to_json(self) -> dict[str, Any]:
        return {"version": RESULT_VERSION, **TypeAdapter(type(self)).dump_python(self, mode="json")}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        if saved.get("version") != RESULT_VERSION:
            raise InputError("This run was saved by a newer compactlab. Upgrade to open it.")
        result: Self = TypeAdapter(cls).validate_python(saved)
        return result

    def _repr_html_(self) -> str:
        return self.view.notebook_cell(self)


def rough_dollars(amount: float | None, assumed: bool = False) -> str:
    return cost_text(round(amount, 2) if amount and amount > 0.1 else amount, assumed)


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
