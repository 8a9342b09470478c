"""A stand-in provider in a process of its own, so that its work does not hold the client's interpreter lock."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Connection
from pathlib import Path

from compactlab.models.calls import Endpoint

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.standins import PROVIDERS, StandIns


def _serve(pipe: Connection, delay: float) -> None:
    with StandIns(delay=delay) as server:
        pipe.send({provider: server.endpoint(provider) for provider in PROVIDERS})
        pipe.recv()


@contextmanager
def endpoints(delay: float) -> Iterator[dict[str, Endpoint]]:
    """By provider. Each answers after `delay` seconds."""
    ours, theirs = Pipe()
    get_context("spawn").Process(target=_serve, args=(theirs, delay)).start()
    try:
        yield ours.recv()
    finally:
        ours.send("stop")
