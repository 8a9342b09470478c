"""The user's models. Keys are never stored: an Endpoint only names a key's variable."""

from dataclasses import asdict, dataclass
from itertools import count

from compactlab.errors import InputError
from compactlab.models.calls import Endpoint
from compactlab.models.prices import Prices
from compactlab.store.chats import MODEL_CHOICE, REMOVED_MODEL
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
    id: str
    """Its litellm name, with a number after it if another server had that name first. It never changes."""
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
    """A model is its litellm name and its server. The column `name` holds its id."""

    def all(self) -> list[SavedModel]:
        rows = self._rows("SELECT name, label, endpoint, prices, counted, reported, scale FROM models ORDER BY rowid")
        return [
            SavedModel(id, label, Endpoint(**endpoint), Prices(**prices) if prices else None, *usage)
            for id, label, endpoint, prices, *usage in rows
        ]

    def at(self, endpoint: Endpoint) -> SavedModel | None:
        """The model with this name at this server."""
        place = endpoint.model, endpoint.api_base
        return next((saved for saved in self.all() if (saved.endpoint.model, saved.endpoint.api_base) == place), None)

    def add(self, endpoint: Endpoint, label: str = "", prices: Prices | None = None) -> str:
        """Gives the new model's id."""
        with self._write():
            self._require_free(endpoint)
            taken = self._column("SELECT name FROM models")
            ids = (f"{endpoint.model} ({number})" if number > 1 else endpoint.model for number in count(1))
            id = next(id for id in ids if id not in taken)
            sql = "INSERT INTO models (label, endpoint, prices, name) VALUES (?, ?, ?, ?)"
            self._change(sql, *_columns(endpoint, label, prices), pack(id))
            return id

    def update(self, endpoint: Endpoint, label: str = "", prices: Prices | None = None, *, id: str = "") -> None:
        """Changes the model with this `id`, which is the endpoint's name unless it is given."""
        id = id or endpoint.model
        with self._write():
            self._require_free(endpoint, unless=id)
            if self.at(endpoint) is None:
                # Another server may count differently.
                self.forget_usage(id)
            sql = "UPDATE models SET label = ?, endpoint = ?, prices = ? WHERE name = ?"
            if not self._change(sql, *_columns(endpoint, label, prices), pack(id)):
                raise InputError(f"{endpoint.model} is no longer one of your models.")

    def delete(self, id: str) -> None:
        """Its chats are left without a model, so that they do not pass to one that later takes the same id."""
        with self._write():
            self._change("DELETE FROM models WHERE name = ?", pack(id))
            sql = "UPDATE results SET value = ? WHERE kind = ? AND value = ?"
            self._change(sql, pack(REMOVED_MODEL), MODEL_CHOICE, pack(id))

    def _require_free(self, endpoint: Endpoint, unless: str = "") -> None:
        if (saved := self.at(endpoint)) and saved.id != unless:
            where = f" at {endpoint.api_base}" if endpoint.api_base else ""
            raise InputError(f"{endpoint.model}{where} is one of your models already. Edit that one instead.")

    def record_usage(self, id: str, counted: int, reported: int) -> None:
        """Notes the provider's count of a prompt beside ours, which must be uncorrected."""
        if counted <= _TINY_PROMPT and reported > 0:
            self._change("UPDATE models SET overhead = ? WHERE name = ?", max(0, reported - counted), pack(id))
        elif counted >= _TELLING_PROMPT:
            with self._write():
                self._change(
                    "UPDATE models SET counted = counted + ?, reported = reported + ? - overhead "
                    "WHERE name = ? AND ? - overhead BETWEEN ? AND ? AND counted < ?",
                    *(counted, reported, pack(id)),
                    *(reported, counted / _MAX_SCALE, counted * _MAX_SCALE, _SETTLED),
                )
                self._change(
                    "UPDATE models SET scale = round(1.0 * reported / counted, 2) "
                    "WHERE name = ? AND abs(reported / (scale * counted) - 1) > ?",
                    *(pack(id), _TOLERANCE),
                )

    def forget_usage(self, id: str) -> None:
        self._change("UPDATE models SET counted = 0, reported = 0, overhead = 0, scale = 1 WHERE name = ?", pack(id))


def _columns(endpoint: Endpoint, label: str, prices: Prices | None) -> tuple[bytes, ...]:
    values = (label.strip() or endpoint.model, endpoint.model_dump(), prices and asdict(prices))
    return tuple(map(pack, values))
