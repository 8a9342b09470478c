"""What makes the app's first screen come sooner. The app works without any of it, as under `streamlit run`."""

import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quick_start() -> Iterator[None]:
    """Goes around the imports that come just before the server starts."""
    gc.disable()  # Until the warm-up ends. Loading makes many objects and little garbage.
    _import_sqlite_utils()
    yield
    # Streamlit would read every installed package's metadata in search of components, and the app uses none of them.
    if manager := sys.modules.get("streamlit.components.v2.component_manager"):
        manager.BidiComponentManager.discover_and_register_components = lambda *_, **__: None
    threading.Thread(target=_warm_up, daemon=True).start()


def _import_sqlite_utils() -> None:
    """It imports pandas and numpy if it can, to know their types. That takes 0.4 s, and the store has no such value."""
    hidden = {"pandas", "numpy"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    import sqlite_utils  # noqa: F401

    for name in hidden:
        del sys.modules[name]


def _warm_up() -> None:
    """Loads what the first screen needs while the browser loads its own part."""
    from streamlit import runtime

    while not runtime.exists() or runtime.get_instance().state is runtime.RuntimeState.INITIAL:
        time.sleep(0.02)
    usual = sys.getswitchinterval()
    # The server has some sixty files to send meanwhile, and waits for its turn several times for each.
    sys.setswitchinterval(0.0005)
    try:
        from compactlab import Compactor, Policy
        from compactlab.ui.tune import controls, results  # noqa: F401
        from compactlab.ui.tune.budget import charted_models

        messages = [{"role": role, "content": "Hello."} for role in ("user", "assistant") * 2]
        for model in charted_models(Policy()):
            Compactor().compact(messages, model=model)
    finally:
        sys.setswitchinterval(usual)
        gc.freeze()
        gc.set_threshold(50_000)  # At the usual 700, a move of a slider sets off walks of every loaded conversation.
        gc.enable()
