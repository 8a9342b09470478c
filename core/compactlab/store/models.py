"""The user's models. Keys are never stored: an Endpoint only names a key's variable."""

from dataclasses import asdict, dataclass

from compactlab.errors import InputError
from compactlab.models.calls import Endpoint
from compactlab.models.catalog import Prices
from compactlab.store.packing import pack
from compactlab.store.table import Table

# What a provider adds to a prompt this small is its chat template, whatever the tokenizer.
_TINY_PROMPT = 50
# Below this, a template that was never measured would still move the scale by more than a few percent.
_TELLING_PROMPT = 400
# Every move of the scale changes the requests, which then miss the stored replies. So it moves only when it is off by
# more than this share, and stays for good after this many tokens.
_TOLERANCE = 0.05
_SETTLED = 30_000
# Policy allows no scale beyond this, and no tokenizer is so far off. The server cut the prompt or miscounted.
_MAX_SCALE = 4


@dataclass(frozen=True)
class SavedModel:
    label: str
    endpoint: Endpoint
    """Its `context_window`, if set, overrides the catalog's."""
    prices: Prices | None
    """If set, they override the catalog's."""
    counted: int
    """Our own count of the prompts for which the provider `reported` its count."""
    reported: int
    scale: float
    """The correction in force: reported tokens for each that we count."""


class Models(Table):
    """A model is known by its litellm name, which is also how a policy names it."""

    def all(self) -> list[SavedModel]:
        rows = self._rows("SELECT label, endpoint, prices, counted, reported, scale FROM models ORDER BY rowid")
        return [
            SavedModel(label, Endpoint(**endpoint), Prices(**prices) if prices else None, *usage)
            for label, endpoint, prices, *usage in rows
        ]

    def add(self, endpoint: Endpoint, label: str = "", prices: Prices | None = None) -> None:
        sql = "INSERT OR IGNORE INTO models (label, endpoint, prices, name) VALUES (?, ?, ?, ?)"
        if not self._change(sql, *_columns(endpoint, label, prices)):
            raise InputError(f"{endpoint.model} is one of your models already. Edit it, or use another name.")

    def update(self, endpoint: Endpoint, label: str = "", prices: Prices | None = None) -> None:
        sql = "UPDATE models SET label = ?, endpoint = ?, prices = ? WHERE name = ?"
        if not self._change(sql, *_columns(endpoint, label, prices)):
            raise InputError(f"{endpoint.model} is no longer one of your models.")

    def delete(self, name: str) -> None:
        self._change("DELETE FROM models WHERE name = ?", pack(name))

    def record_usage(self, name: str, counted: int, reported: int) -> None:
        """Notes the provider's count of a prompt beside ours, which must be uncorrected."""
        if counted <= _TINY_PROMPT and reported > 0:
            self._change("UPDATE models SET overhead = ? WHERE name = ?", max(0, reported - counted), pack(name))
        elif counted >= _TELLING_PROMPT:
            with self._write():
                self._change(
                    "UPDATE models SET counted = counted + ?, reported = reported + ? - overhead "
                    "WHERE name = ? AND ? - overhead BETWEEN ? AND ? AND counted < ?",
                    *(counted, reported, pack(name)),
                    *(reported, counted / _MAX_SCALE, counted * _MAX_SCALE, _SETTLED),
                )
                self._change(
                    "UPDATE models SET scale = round(1.0 * reported / counted, 2) "
                    "WHERE name = ? AND abs(reported / (scale * counted) - 1) > ?",
                    *(pack(name), _TOLERANCE),
                )

    def forget_usage(self, name: str) -> None:
        self._change("UPDATE models SET counted = 0, reported = 0, overhead = 0, scale = 1 WHERE name = ?", pack(name))


def _columns(endpoint: Endpoint, label: str, prices: Prices | None) -> tuple[bytes, ...]:
    values = (label.strip() or endpoint.model, endpoint.model_dump(), prices and asdict(prices), endpoint.model)
    return tuple(map(pack, values))
