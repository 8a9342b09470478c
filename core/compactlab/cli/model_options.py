"""The commands' options that choose models and limit what they cost."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any

import click
from pydantic import ValidationError

from compactlab.cli.output import say
from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.lab.grid.run import run_grid
from compactlab.lab.grid.spec import Grid
from compactlab.lab.paid.caller import CONCURRENCY, Caller
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.lab.paid.model import Model
from compactlab.lab.summaries.trying import writes_freely
from compactlab.models.calls import Endpoint
from compactlab.models.catalog import Prices, prices_at
from compactlab.text import dollars

# A run that is estimated to cost more than this many dollars needs a cap.
_UNASKED = 1.0
_WRONG_URL = (
    "A model's URL looks like NAME@http://localhost:8000/v1. It may not hold a space, a password or a query. "
    "To use a key, set the model up on the app's Models page."
)


@dataclass(frozen=True)
class Asking:
    """The options that say which models answer, and what they may cost."""

    judge: str | None
    window: int | None
    price: tuple[float, float] | None
    cap: float | None
    concurrency: int
    models: tuple[str, ...] = ()
    most: int | None = None
    reply_tokens: int = 1000

    def model(self, text: str) -> Model:
        """One of the app's models by name or label, or a litellm name with an optional @URL."""
        saved = [model for model in _saved_models() if text in (model.label, model.endpoint.model)]
        name, *url = re.split(r"@(?=https?://)", text, maxsplit=1)
        try:
            model = saved[0] if saved else Model.of(Endpoint(model=name, api_base=url[0] if url else None))
        except ValidationError as error:
            # The text is not repeated, since its URL may hold a key.
            wrong_url = error.errors()[0]["loc"] == ("api_base",)
            raise InputError(
                _WRONG_URL if wrong_url else "A model needs a name, such as openai/gpt-5.4-mini."
            ) from None
        endpoint = model.endpoint.model_copy(update={"context_window": self.window or model.endpoint.context_window})
        return self._priced(Model(model.label, endpoint, model.prices))

    def _priced(self, model: Model) -> Model:
        # Not in place of a vendor's price: `--price 0 0` for a local model would lift the cap from a paid gateway.
        return Model(model.label, model.endpoint, Prices(*self.price)) if self.price and not model.prices else model

    def priced(self, endpoints: Sequence[Endpoint]) -> list[Model]:
        """These and the app's models, each with the best price that is known for it."""
        known = {(m.endpoint.model, m.endpoint.api_base): m for m in (*map(Model.of, endpoints), *_saved_models())}
        return list(map(self._priced, known.values()))

    def grid(self, conversations: Sequence[Conversation], policies: Any, **settings: Any) -> Grid:
        judge, models = self.model(self.judge) if self.judge else None, list(map(self.model, self.models))
        grid = Grid(
            conversations, policies, models, most=self.most, judge=judge, reply_tokens=self.reply_tokens, **settings
        )
        if judge and not models and not any(map(writes_freely, grid.arms.values())):
            raise InputError("--judge checks a model's answers and summaries, so it needs --model or a summarizer.")
        return grid

    def caller(self, grid: Grid, dry_run: bool = False) -> Caller:
        if not grid.is_paid:
            return self.caller_for([], lambda rehearsal: None, dry_run)
        return self.caller_for(grid.endpoints, lambda rehearsal: run_grid(grid, rehearsal), dry_run, paid=True)

    def caller_for(
        self, endpoints: Sequence[Endpoint], run: Callable[[Caller], object], dry_run: bool, paid: bool = False
    ) -> Caller:
        """Says what the run would cost first. Replies are stored, so a run that was killed goes on where it stopped."""
        if not (endpoints or paid or dry_run):
            return Caller()
        from compactlab.store import open_store

        models = self.priced(endpoints)
        run(rehearsal := Rehearsal(open_store().replies, models))
        say(f"Estimate: {rehearsal.estimate}", err=not dry_run)
        if rehearsal.estimate.cost > _UNASKED and self.cap is None and not dry_run:
            raise InputError(f"That is more than {dollars(_UNASKED)}. Allow it with --cap DOLLARS.")
        return Caller(cache=open_store().replies, models=models, cap=self.cap, concurrency=self.concurrency)


def paying_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as `asking`, along with its own --judge."""

    @click.option(
        "--window", type=click.IntRange(256), help="The context window in tokens, for models whose window is not known."
    )
    @click.option(
        "--price",
        type=(click.FloatRange(0), click.FloatRange(0)),
        metavar="IN OUT",
        help="The dollars for a million input and output tokens, for models whose price is not known.",
    )
    @click.option(
        "--cap",
        type=click.FloatRange(0),
        help="Spend at most this many dollars. It is required when the estimate is above $1.",
    )
    @click.option(
        "--concurrency",
        type=click.IntRange(1, 256),
        default=CONCURRENCY,
        show_default=True,
        help="How many calls each provider gets at once.",
    )
    @wraps(command)
    def with_asking(**options: Any) -> None:
        asking = Asking(**{field.name: options.pop(field.name) for field in fields(Asking) if field.name in options})
        if not all(map(math.isfinite, (asking.cap or 0, *(asking.price or ())))):
            raise InputError("--cap and --price take a number of dollars.")
        command(asking=asking, **options)

    return with_asking


def asking_options(command: Callable[..., None]) -> Callable[..., None]:
    """`paying_options`, and those for models that answer probes."""
    paying = paying_options(command)

    @click.option(
        "--model",
        "models",
        multiple=True,
        help="Ask this model. Give a litellm name, NAME@URL, or a model set up in the app. Repeat it for more models.",
    )
    @click.option(
        "--judge",
        help="This model grades the answers that do not match an accepted one word for word, "
        "and checks each sentence of a model's summaries.",
    )
    @click.option(
        "--most",
        type=click.IntRange(1),
        help="The most probes from each automatic source in one conversation. It is 50, or 10 with a model.",
    )
    @click.option(
        "--reply-tokens", type=click.IntRange(1), default=1000, show_default=True, help="The most tokens in an answer."
    )
    @wraps(paying)
    def with_models(**options: Any) -> None:
        paying(**options)

    return with_models


def _saved_models() -> list[Model]:
    # The store is imported where it is used: sqlite-utils loads pandas, which most runs would pay for in vain.
    from compactlab.store import data_folder, open_store

    saved = open_store().models.all() if data_folder().exists() else []
    return [Model(model.label, model.endpoint, prices_at(model.endpoint, model.prices)) for model in saved]
