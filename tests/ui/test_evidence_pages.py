import pytest

from compactlab import Conversation, InputError, Probe
from compactlab.lab import GridResult, ReplayResult
from compactlab.lab.search.space import searched_settings
from compactlab.models.calls import Endpoint
from compactlab.models.catalog import Prices
from compactlab.ui.compare.probe_table import from_rows, to_row
from compactlab.ui.shared import jobs
from compactlab.ui.shared.working_policy import change_policy, working_policy
from support.logs import order_chat
from support.standins import Fail, StandIns
from support.tuning import no_samples, rounds


@pytest.fixture
def tab(store, open_page):
    """Opens a tab with two small conversations in place of the samples."""
    no_samples()
    store.conversations.add(order_chat(number, 10) for number in range(2))
    change_policy(history_tokens=250)

    def tab(page, name):
        store.settings.put(f"{page.lower()}_tab", name)
        return open_page(page)

    return tab


def button(at, label):
    return next(button for button in at.button if button.label == label)


def finish(at, *kinds):
    for kind in kinds:
        for job in jobs.running(kind):
            assert job.finished.wait(120)
    at.run()
    assert not at.exception
    return at


def shown(at):
    return "\n".join(element.proto.body for element in at.get("html"))


def test_with_no_model_the_reader_says_that_it_is_not_one(tab):
    page = shown(tab("Compare", "Ask"))
    assert "Built-in reader (not a model)" in page
    assert page.count('class="ev-answer"') == 2
    assert "My order number is ORD-48213." in page


def test_the_reader_says_whether_each_context_holds_the_accepted_answer(tab):
    change_policy(mode="last_n", last_n=3)
    compacted, full = shown(tab("Compare", "Ask")).split('class="ev-answer"')[1:]
    assert "Not in the context" in compacted and "The context holds the answer" in full


def test_asking_calls_only_on_the_button_and_outlives_the_session(tab, store):
    with StandIns(reply="It is ORD-48213.") as server, StandIns(reply=Fail(401)) as broken:
        store.models.add(server.endpoint("openai"), "Works")
        store.models.add(broken.endpoint("anthropic"), "Broken")
        change_policy(summarizer="builtin")
        at = finish(tab("Compare", "Ask"), "ask-estimate")
        assert any(text.value.startswith("4 calls") for text in at.markdown)
        assert not server.calls
        finish(button(at, "Ask").click().run(), "ask")
        assert len(server.calls) == 2
    page = shown(tab("Compare", "Ask"))
    assert (page.count("It is ORD-48213."), page.count(">Not scored<")) == (2, 2)


def test_ask_shows_the_summarys_cost_and_the_total(tab, store):
    with StandIns(reply="The order is ORD-48213.") as server:
        store.models.add(server.endpoint(), "Works", Prices(100, 100))
        at = finish(button(finish(tab("Compare", "Ask"), "ask-estimate"), "Ask").click().run(), "ask")
    said = "\n".join(caption.value for caption in at.caption).replace("\\", "")
    assert f"In total: {len(server.calls)} calls" in said and "for summaries" in said and "summary $" in shown(at)


def test_an_error_names_a_setting_as_the_screen_does():
    def fail(job):
        raise InputError("Raise history_tokens or lower `keep_recent` for my_model.")

    job = jobs.start("grid", "words", fail)
    assert job.finished.wait(30) and job.error == "Raise “History budget” or lower “Keep recent” for my_model."


def test_a_grid_stops_at_its_cap_and_resumes(tab, store):
    with StandIns(reply="ORD-48213") as server:
        store.models.add(server.endpoint(), "Dear", Prices(100, 1))
        change_policy(summarizer="builtin")
        at = tab("Compare", "Grid")
        finish(at.multiselect(key="grid-models").set_value([server.endpoint().model]).run(), "grid-estimate")
        finish(at.number_input(key="grid-cap").set_value(0.3).run(), "grid-estimate")
        assert any("more than the cap" in text.value for text in at.markdown)
        finish(button(at, "Run the grid").click().run(), "grid")
        (run,) = store.runs.all("grid")
        first = GridResult.from_json(store.runs.result(run.id))
        assert (first.stopped, first.calls) == ("cap", len(server.calls))
        assert 0 < first.spent <= 0.3
        finish(button(at, "Resume").click().run(), "grid")
    assert GridResult.from_json(store.runs.result(run.id)).errors.total() < first.errors.total()
    total = GridResult.from_json(store.runs.result(run.id))
    assert total.calls == len(server.calls) and total.spent > first.spent
    assert len({call.text for call in server.calls}) == len(server.calls)


def test_an_unpriced_model_runs_only_when_allowed(tab, store):
    with StandIns() as server:
        store.models.add(server.endpoint(model="openai/local"))
        at = tab("Compare", "Grid")
        finish(at.multiselect(key="grid-models").set_value(["openai/local"]).run(), "grid-estimate")
        assert button(at, "Run the grid").disabled
        assert not button(at.checkbox(key="grid-unpriced").check().run(), "Run the grid").disabled
    assert not server.calls


def test_a_run_that_was_killed_can_be_resumed_renamed_and_deleted(tab, store):
    finish(button(tab("Compare", "Grid"), "Run the grid").click().run(), "grid")
    killed = store.runs.start("grid", "Killed", store.runs.all("grid")[0].spec)
    at = tab("Compare", "Grid")
    assert "did not finish" in at.info[0].value
    assert "Answers side by side" in shown(finish(button(at, "Resume").click().run(), "grid"))
    at.text_input(key=f"grid-name-{killed}").set_value("Friday").run()
    assert (store.runs.get(killed).name, store.runs.get(killed).status) == ("Friday", "done")
    button(at, "Delete this run").click().run()
    assert len(store.runs.all("grid")) == 1


def test_replay_calls_no_summarizer_unless_told_to(tab, store):
    with StandIns() as server:
        store.models.add(server.endpoint())
        assert working_policy().summarizer == "current"
        at = finish(button(tab("Optimize", "Replay"), "Replay").click().run(), "replay")
        assert "Cost of 1,000 conversations" in shown(at)
        assert not server.calls
        (trace, _) = ReplayResult.from_json(store.runs.result(1)).traces
        assert sum(turn.summary_cost for turn in trace.turns) > 0
        button(at, "New replay").click().run()
        finish(at.toggle(key="replay-paid").set_value(True).run(), "replay-estimate")
        finish(button(at, "Replay").click().run(), "replay")
        assert server.calls


def test_a_search_that_saves_nothing_is_not_shown_as_confirmed(tab, store):
    chats = [rounds(f"My order is ORD-4821{number}.") for number in range(3)]
    store.conversations.delete(*store.conversations.find())
    store.conversations.add(map(Conversation, chats))
    page = shown(finish(button(tab("Optimize", "Search"), "Find the best policy").click().run(), "search"))
    assert "Sending everything wins" in page and "onfirmed" not in page


def test_a_result_takes_the_place_of_the_form_which_comes_back_as_it_was(tab):
    at = tab("Compare", "Grid")
    at.multiselect(key="grid-conversations").set_value([2]).run()
    finish(button(at, "Run the grid").click().run(), "grid")
    assert not at.multiselect and "kept by Tune" in shown(at) and "fewer tokens than the full history" in shown(at)
    next(box for box in at.selectbox if box.label == "Policy").set_value("Plain window").run()
    assert '<b>50%</b><span class="cl-muted">kept by Plain window' in shown(at)
    assert button(at, "New grid").click().run().multiselect(key="grid-conversations").value == [2]
    assert "Answers side by side" in shown(button(at, "Back to the results").click().run())


def test_a_chat_that_continues_a_sample_is_not_counted_as_another_conversation(open_page, store):
    open_page("Export")
    samples = store.conversations.find()
    store.conversations.copy(samples[0])
    assert open_page("Optimize").multiselect[0].proto.placeholder == f"All conversations ({len(samples)})"


def test_a_policy_taken_from_a_search_can_be_undone(tab):
    change_policy(mode="last_n", last_n=7)
    at = finish(button(tab("Optimize", "Search"), "Find the best policy").click().run(), "search")
    own = {"summary_prompt": "Be brief.", "required_fields": [{"name": "Order", "pattern": "ORD-[0-9]+"}]}
    earlier = change_policy(summarizer={"model": "writer"}, trigger_rounds=9, **own)
    button(at.run(), "Use it on Tune").click().run()
    assert working_policy() == earlier.replace(**searched_settings(working_policy())) != earlier
    button(at.switch_page("pages/Optimize.py").run(), "Undo").click().run()
    assert working_policy() == earlier


def test_a_model_writes_probes_beside_the_users(tab, store):
    with StandIns(reply='{"question": "Where was it going at first?", "answer": "Lisbon"}') as server:
        store.models.add(server.endpoint())
        finish(button(tab("Compare", "Probes"), "Write probes").click().run(), "probes")
    assert [probe.origin for probe in store.conversations.get(1).probes] == ["user", "user", "model"]


def test_the_probe_table_changes_only_what_was_edited():
    odd = Probe("Which\0?", ("a|b", " c"), ("d",), 3, "model", upto=9)
    chat = Conversation(order_chat().messages, probes=(odd,))
    added = {"Question": " Where? ", "Accepted": "Porto｜Oporto", "Outdated": None, "Message": None}
    assert from_rows([to_row(odd), {}, added], chat) == [odd, Probe("Where?", ("Porto", "Oporto"), source=34)]
    (edited,) = from_rows([to_row(odd) | {"Outdated": ""}], chat)
    assert (edited.answers, edited.origin, edited.upto) == (("a|b", "c"), "user", 9)
    with pytest.raises(InputError, match="Row 2 needs"):
        from_rows([added, {"Question": "Half done"}], chat)


def test_a_policy_from_a_search_arrives_in_the_grids_form(tab, store):
    store.models.add(Endpoint(model="gpt-4o"))
    change_policy(summarizer="builtin")
    at = finish(button(tab("Optimize", "Search"), "Find the best policy").click().run(), "search")
    button(at, "Check with models").click().run()
    assert at.multiselect(key="grid-policies").value == ["From Optimize"]
