"""Each stored run's bill over all its attempts. It is written call by call, so a killed app loses none of it."""

from dataclasses import asdict

from compactlab.lab.paid.bill import Bill
from compactlab.store import open_store

_KIND = "bill"


def get(run: int) -> Bill | None:
    saved = open_store().results.get(_KIND, str(run))
    return Bill(**saved) if saved else None


def add(run: int, addition: Bill) -> None:
    store = open_store()
    with store.transaction(flush=False):
        bill = get(run) or Bill()
        bill.add_bill(addition)
        store.results.put(_KIND, str(run), asdict(bill))


def begin(run: int, so_far: Bill) -> None:
    """For a run that has its bill only in its result."""
    if get(run) is None:
        add(run, so_far)


def delete(run: int) -> None:
    open_store().results.delete(_KIND, str(run))
