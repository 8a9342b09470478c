import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from compactlab import Conversation, InputError, Probe
from compactlab.lab import Caller, Grid, VendorCompaction, compare_summaries, estimate_grid, run_grid
from compactlab.lab.grid.result import NO_MODEL
from compactlab.models.calls import Endpoint
from compactlab.store import open_store
from support.summarizers import PASSWORD, support_chat

CHAT = Conversation(
    [{"role": "system", "content": "Be kind."}, *support_chat().messages],
    probes=(Probe("What is my order number?", ("ORD-48213",)), Probe("Which ticket?", ("TK-7001",))),
)
BLOCK = {"type": "compaction", "content": f"Order ORD-48213, password {PASSWORD}.", "signature": "signed"}
ITEM = {"type": "compaction", "id": "cmp_1", "encrypted_content": "sealed"}


class Vendors(BaseHTTPRequestHandler):
    """Both vendors' compaction, and answers that know only the order number."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path, body))
        usage, text = {"input_tokens": 500, "output_tokens": 20, "total_tokens": 520}, "ORD-48213"
        if self.path.endswith("/messages"):
            block, end = (BLOCK, "compaction") if "compaction" in body else ({"type": "text", "text": text}, "end_turn")
            reply = {"type": "message", "role": "assistant", "content": [block], "stop_reason": end}
        else:
            parts = [{"type": "output_text", "text": text, "annotations": []}]
            said = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": parts}
            reply = {"object": "response", "created_at": 1, "output": [ITEM if "compact" in self.path else said]}
        data = json.dumps({"id": "1", "model": body["model"], "usage": usage} | reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def vendors():
    with HTTPServer(("127.0.0.1", 0), Vendors) as server:
        server.calls, url = [], f"http://127.0.0.1:{server.server_port}"
        server.gpt = Endpoint(model="openai/gpt-5.4-mini", api_base=f"{url}/v1")
        server.claude = Endpoint(model="anthropic/claude-sonnet-5-5", api_base=url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_each_vendors_compaction_goes_back_in_its_own_form_and_only_to_its_own_models(vendors):
    arms = {"openai": VendorCompaction(vendors.gpt), "anthropic": VendorCompaction(vendors.claude)}
    grid = Grid([CHAT], arms, [vendors.gpt, vendors.claude], ["user"], controls=False)
    assert estimate_grid(grid).calls == 6 and not vendors.calls
    result = run_grid(grid, Caller(cache=open_store().replies, cap=5))
    gpt, claude = result.models
    verdicts = {(arm, model): [a.verdict for a in result.cell(arm, model)] for arm in arms for model in result.models}
    assert verdicts == {
        ("openai", gpt): ["right", "wrong"],
        ("openai", claude): ["unreadable"] * 2,
        ("anthropic", gpt): ["unreadable"] * 2,
        ("anthropic", claude): ["right", "dropped"],
    }
    assert result.readers["openai"] == f"Only OpenAI's models, so not {claude}"
    assert (result.calls, result.input_tokens, len(vendors.calls)) == (6, 3000, 6) and result.spent_on["summaries"]
    asked = next(body for path, body in vendors.calls if path.endswith("/responses"))
    assert (asked["input"][0], len(asked["input"]), asked["store"], asked["instructions"]) == (
        ITEM,
        2,
        False,
        "Be kind.",
    )
    asked = next(body for path, body in vendors.calls if path.endswith("/messages") and "compaction" not in body)
    assert asked["messages"][0] == {"role": "assistant", "content": [BLOCK]} and len(asked["messages"]) == 2
    assert run_grid(grid, Caller(cache=open_store().replies)).calls == 0


def test_anthropics_summary_is_examined_and_openais_cannot_be(vendors):
    arms = [VendorCompaction(vendors.claude), VendorCompaction(vendors.gpt)]
    claude, gpt = compare_summaries([CHAT], arms).rows()
    assert 0 < claude["own_kept"] == claude["kept"] < 1 and claude["secrets_leaked"] == 1
    assert gpt["kept"] is None and gpt["cost"] > 0
    with pytest.raises(InputError, match="no compaction of its own"):
        VendorCompaction("deepseek/deepseek-v4-pro")


def test_a_function_is_scored_and_cannot_change_the_conversation():
    def last_two(messages):
        del messages[:-2]
        return messages

    async def noting(messages):
        return [{"role": "user", "content": "The order is ORD-48213. It cost $12."}, *messages[-2:]]

    length = len(CHAT.messages)
    short, noted = compare_summaries([CHAT], [last_two, noting]).rows()
    assert (short["policy"], short["own_kept"], short["cost"]) == ("last_two", 0, None)
    assert noted["own_kept"] > 0 and noted["false_statements"] == 1
    result = run_grid(Grid([CHAT], {"mine": last_two, "all": list}, sources=["user"]))
    assert [result.share(name, NO_MODEL).rate for name in ("mine", "all")] == [0, 1] and len(CHAT.messages) == length


@pytest.mark.parametrize(
    ("function", "why"), [(lambda messages: "text", "list of chat dicts"), (lambda messages: {}["sk-1"], "KeyError")]
)
def test_a_broken_function_is_named_and_not_scored(function, why):
    result = compare_summaries([CHAT], {"mine": function})
    assert why in result.notes()[0] and "sk-1" not in str(result.notes()) and result.rows()[0]["kept"] is None


def test_the_docs_example_scores_langchains_middleware():
    from langchain_core.language_models import FakeListChatModel

    model = FakeListChatModel(responses=["The order is ORD-48213."])
    page = (Path(__file__).parents[2] / "docs/summaries.md").read_text("utf-8")
    example = re.search(r"(?s)```python\n(# my_bot.py.*?)```", page)[1]
    exec(example.replace('"openai:gpt-5.4-mini"', "model").replace("3000", "300"), names := {"model": model})
    (trial, _) = compare_summaries([CHAT], [names["compact"]]).trials
    assert trial.summary.text.endswith("ORD-48213.") and {fact.place for fact in trial.facts} == {"own", "lost"}
