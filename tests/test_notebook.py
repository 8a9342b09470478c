from pathlib import Path

import nbformat
from IPython.lib.pretty import pretty
from nbclient import NotebookClient

from compactlab import Compactor, Conversation, Policy

NOTEBOOK = Path(__file__).parents[1] / "docs" / "notebook.ipynb"


def test_the_notebook_goes_from_a_log_to_a_policy(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)

    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    conversation, context, budget, found, front, frame, saved = (cell.outputs[-1] for cell in cells)
    assert "two address changes" in conversation.data["text/html"]
    assert "Compacted" in context.data["text/html"]
    assert all(figure.data["application/vnd.plotly.v1+json"]["data"] for figure in (budget, front))
    assert "Recommended" in found.data["text/html"]
    assert 'class="dataframe"' in frame.data["text/html"]
    assert Policy.load(tmp_path / "policy.json") == Policy.loads(saved.text) != Policy()


def test_markup_stays_text():
    markup = "<img src=x>\ud83d"
    messages = [{"role": role, "content": markup, "name": markup} for role in ("user", "assistant") * 3]
    odd = {"role": "user", "content": [{"type": markup}]}
    for shown in (Conversation([*messages, odd], markup, markup, notes=(markup,)), Compactor().compact(messages)):
        html = shown._repr_html_().encode()
        assert b"&lt;img src=x&gt;" in html
        assert b"<img" not in html


def test_a_long_history_shows_its_ends_and_counts_the_rest():
    messages = [{"role": ("user", "assistant")[at % 2], "content": f"Turn {at}."} for at in range(20_000)]
    for shown in (Conversation(messages), Compactor(Policy(mode="full")).build(messages)):
        html = shown._repr_html_()
        assert all(text in html for text in ("Turn 0.", "19,950 messages not shown", "#20000", "Turn 19999."))
        assert len(html) + len(pretty(shown)) < 30_000
