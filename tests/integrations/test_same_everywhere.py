"""What was tuned in the app is what ships."""

import json
from pathlib import Path

from click.testing import CliRunner
from playwright.sync_api import expect

from compactlab import Compactor, Conversation, Policy, load
from compactlab.cli.main import main
from compactlab.store import open_store
from compactlab.ui.shared.paths import app_folder
from compactlab.ui.shared.working_policy import change_policy
from support.browser import app, browser, download, navigate, page, visit  # noqa: F401
from support.proxy import deployment, running_proxy
from support.standins import MODELS, StandIns


def test_the_app_the_command_line_the_library_and_the_proxy_agree(app, page, tmp_path):  # noqa: F811
    sample = next(iter(load(app_folder() / "sample_sessions" / "support_zh.json")))
    messages = [*sample.messages, {"role": "user", "content": "我现在的收货地址是哪里？"}]
    Path("log.json").write_text(json.dumps({"messages": messages}))
    store = open_store()
    store.settings.put("chosen_conversation", store.conversations.add([Conversation(messages)]).ids[0])
    change_policy(mode="hybrid", history_tokens=1100, keep_recent=4, target_models=[MODELS["deepseek"]])

    visit(page, app.start().url)
    page.get_by_role("radio", name="Exact request").click()
    expect(page.get_by_text("This is the body of the request")).to_be_visible()
    in_the_app = json.loads(download(page, "Download").path().read_bytes())["messages"]
    navigate(page, "Export")
    exported = download(page, "Download policy.json").path()
    app.kill()
    assert 3 < len(in_the_app) < len(messages) / 2

    policy = Policy.load(exported)
    requests = [messages[: at + 1] for at, message in enumerate(messages) if message["role"] == "user"]
    compactor, state = Compactor(policy), None
    for request in requests:
        context = compactor.build(request, state)
        state = context.state
    assert context.messages == in_the_app
    with StandIns() as server, running_proxy(tmp_path, policy, [deployment("bot", server, "deepseek")]) as client:
        for request in requests:
            client().chat.completions.create(model="bot", messages=request)
    assert server.calls[-1].body["messages"] == in_the_app
    printed = CliRunner().invoke(main, ["compact", "log.json", "--policy", str(exported)]).stdout
    assert json.loads(printed)["messages"] == Compactor(policy).compact(messages).messages
