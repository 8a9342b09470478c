import pytest

from compactlab import Conversation, Policy, Probe
from compactlab.lab import Caller, Grid, Model, optimize, replay, run_grid
from compactlab.models.calls import Endpoint
from compactlab.models.catalog import Prices
from support.browser import browser, page  # noqa: F401
from support.logs import order_chat, rounds
from support.scripted import ScriptedClient

MARKUP = '<img src="/planted.png"> ![x](/planted.png) </script><script>document.title="run"</script><a href="/a">a</a>'


@pytest.fixture
def results():
    messages = [*rounds((f"The code is {MARKUP}", "OK.")), *order_chat().messages]
    chat = Conversation(messages, MARKUP, probes=(Probe(f"{MARKUP[:24]}?", (MARKUP,), source=0),))
    model, short = Model(MARKUP, Endpoint(model="m"), Prices(1, 1)), Policy(mode="last_n", summary_prompt=MARKUP)
    return [
        run_grid(Grid([chat], {MARKUP: short}, [model]), Caller(ScriptedClient(reply=MARKUP[:44]))),
        replay([chat], short, [model]),
        optimize([chat], policies=[short, Policy(mode="full", summary_prompt=MARKUP)], model=model, objective="cost"),
    ]


def test_a_report_draws_its_charts_offline_and_keeps_markup_as_text(results, page, tmp_path):  # noqa: F811
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for result in results:
        (file := tmp_path / "report.html").write_text(result.to_html(MARKUP), encoding="utf-8")
        page.goto(file.as_uri())
        page.locator(".main-svg").first.wait_for()
        assert page.locator(".js-plotly-plot").count() == page.locator(".plotly-graph-div").count()
        assert page.title() == page.locator("h1").inner_text() == MARKUP
        assert page.locator("img, a").count() == 0
        assert "<img" not in result._repr_html_()
    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()] * 3
