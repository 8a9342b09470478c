import subprocess
import sys

import plotly.graph_objects as go
import pytest

from compactlab import Compactor, Policy, load
from compactlab.engine.policy import MODES
from compactlab.engine.tokens import Meter
from compactlab.ui.shared.paths import app_folder
from compactlab.ui.tune.budget import recount
from compactlab.ui.tune.figure import budget_figure


def sample(name):
    return next(iter(load(app_folder() / "sample_sessions" / f"{name}.json")))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("question", [[], [{"role": "user", "content": "现在的收货地址是哪里？"}]])
def test_the_parts_add_up_to_each_models_own_count(mode, question):
    policy = Policy(mode=mode, history_tokens=1500)
    context = Compactor(policy).compact(sample("support_zh").messages + question, knowledge="七天无理由退货。")
    meter = Meter.for_models(policy, ["deepseek/deepseek-v4-flash"])
    tokens = recount(context, meter)
    assert tokens.total == meter.messages(context.messages)
    assert tokens.knowledge > 0
    assert min(tokens.recent, tokens.question, tokens.recalled) >= 0


def test_the_figure_is_valid_and_its_bars_are_the_contexts_tokens():
    policy, conversation = Policy(target_models=("gpt-4o",)), sample("tools_en")
    context = Compactor(policy).compact(conversation.messages, tools=conversation.tools)
    figure = go.Figure(budget_figure(policy, conversation, context).to_dict())
    bars = {trace.name: trace.x[0] for trace in figure.data if trace.showlegend}
    tokens = context.tokens
    assert bars == {
        "System": tokens.system,
        "Tools": tokens.tools,
        "Summary": tokens.summary,
        "Word for word": tokens.recent,
        "Headroom": 3000 - tokens.history,
        "Reply reserve": 1000,
    }
    assert sum(next(trace.x for trace in figure.data if trace.name == "Window")) == pytest.approx(1)


def test_a_huge_window_or_history_leaves_the_context_legible():
    policy, conversation = Policy(history_tokens=300, reply_tokens=0, mode="window"), sample("planning_en")
    context = Compactor(policy).compact(conversation.messages)
    figure = budget_figure(policy, conversation, context, ["gemini/gemini-2.5-pro", "<b>unknown"])
    assert context.tokens.total > figure.layout.xaxis.range[1] / 4
    assert figure.layout.yaxis.ticktext[1] == "&lt;b&gt;unknown"
    assert "Window unknown" in figure.to_json()


def test_the_figure_needs_no_streamlit():
    check = "import sys, compactlab.ui.tune.figure; sys.exit('streamlit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
