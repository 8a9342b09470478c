"""Opens the app. Its network and privacy settings are in .streamlit/config.toml, so `streamlit run` has them too."""

import threading

from compactlab.models.tokenizers import DEFAULT_TOKENIZER, encoder
from compactlab.store import open_store
from compactlab.ui.paths import app_folder


def launch(port: int | None) -> None:
    threading.Thread(target=encoder, args=(DEFAULT_TOKENIZER,), daemon=True).start()
    open_store()  # An unusable data folder stops here, with its cause in the terminal.

    from streamlit.web.cli import main as streamlit

    threading.Thread(target=_warm_up, daemon=True).start()
    # As flags these also win over STREAMLIT_* variables that were set for some other app.
    flags = [
        "--server.address=127.0.0.1",
        "--server.allowedHosts=localhost",
        "--server.allowedHosts=127.0.0.1",
        "--browser.gatherUsageStats=false",
    ]
    if port is not None:
        flags.append(f"--server.port={port}")
    streamlit(["run", str(app_folder() / "app.py"), *flags], prog_name="streamlit")


def _warm_up() -> None:
    """Draws a small budget chart while the browser is still loading, which loads all that the first screen needs."""
    from compactlab import Compactor, Conversation, Policy
    from compactlab.ui.tune.figure import budget_figure

    messages = [{"role": role, "content": "Hello."} for role in ("user", "assistant") * 2]
    budget_figure(Policy(), Conversation(messages), Compactor().compact(messages)).to_json()
