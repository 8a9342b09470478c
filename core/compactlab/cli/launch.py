"""Opens the app. Its network and privacy settings are in .streamlit/config.toml, so `streamlit run` has them too."""

import gc

from compactlab.ui.shared.paths import app_folder


def launch(port: int | None) -> None:
    from streamlit.web.cli import main as streamlit

    from compactlab.store import open_store

    open_store()  # An unusable data folder stops here, with its cause in the terminal.
    # This process is the app's own. At Python's usual 700, most moves of a slider walk every open conversation.
    gc.set_threshold(50_000)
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
