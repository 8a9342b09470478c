import json
from collections import Counter

import pytest

from compactlab import Compactor, Conversation, InputError, Policy
from compactlab.engine.audit import audit, find_facts
from compactlab.lab import Caller, Grid, Model, Rehearsal, SummariesResult, compare_summaries, run_grid
from compactlab.lab.gate import check
from compactlab.lab.grid.result import NO_MODEL
from compactlab.models.calls import Endpoint, ModelError
from compactlab.models.catalog import Prices
from compactlab.store import open_store
from support.logs import chatter, rounds
from support.scripted import ScriptedClient
from support.summarizers import PASSWORD, by, support_chat, write

CHATS = [support_chat(number) for number in range(3)]


def compare(*writers, chats=CHATS, reply=write, **options):
    policies = {writer: by(writer) for writer in writers}
    return compare_summaries(chats, policies, caller=Caller(ScriptedClient(reply=reply)), **options)


def test_a_faithful_summarizer_ranks_above_an_empty_a_lying_and_a_leaking_one():
    result = compare("leaking", "empty", "faithful", "lying")
    assert [name for name in result.ranking() if name != "builtin"] == ["faithful", "empty", "lying", "leaking"]
    frame = result.to_frame()
    assert list(frame.policy) == ["leaking", "empty", "faithful", "lying"]
    assert list(frame.own_kept) == [1, 0, 1, 1] and list(frame.kept) == [1] * 4
    assert list(frame["rank"]) == [4, 2, 1, 3]
    assert list(frame.rules_kept) == [1, 0, 1, 1]
    assert list(frame.false_statements) == [0, 0, 0, 3] and list(frame.secrets_leaked) == [3, 0, 0, 0]
    assert result.of("lying")[0].summary.false[0].invented == ["$950"]
    assert PASSWORD not in json.dumps(result.to_json()) + result.to_html()
    assert SummariesResult.from_json(result.to_json()).rows() == result.rows()


def test_a_list_keeps_its_order_and_a_given_built_in_summary_is_the_control():
    policies = [by("faithful"), by("faithful").replace(summarizer="builtin"), by("faithful", summary_prompt="Short.")]
    result = compare_summaries(CHATS, policies, caller=Caller(ScriptedClient(reply=write)))
    assert list(result.policies.values()) == policies and len(result.rows()) == 3
    assert result.control == result.rows()[1]["policy"]


def test_facts_kept_is_the_figure_of_tune():
    policy, messages = by("empty", fact_guard=False), [*CHATS[0].messages, *rounds(("Call 555-0142.", "OK."))]
    client = ScriptedClient(reply=write)
    counts = Counter(fact.status for fact in audit(find_facts(messages), Compactor(policy, client).compact(messages)))
    (row,) = compare_summaries([Conversation(messages)], [policy], caller=Caller(client)).rows()
    assert 0 < row["facts_kept"] == counts["kept"] / (counts["kept"] + counts["lost"]) < 1


def test_quotes_or_a_whole_history_in_place_of_a_summary_are_not_the_models_work():
    endless, blank = compare("endless", "blank").rows()
    assert (endless["own_kept"], endless["kept"], endless["unusable"]) == (0, 1, 3)
    assert (blank["own_kept"], blank["kept"], blank["unusable"]) == (0, 0, 3)


def test_a_failed_call_is_not_scored_and_is_the_only_one_made_again():
    def flaky(request):
        return ModelError("Down.") if "ORD-48214" in str(request.messages) else write(request)

    first = compare("faithful", reply=flaky, repeats=0)
    assert first.unfinished and (first.rows()[0]["scored"], first.rows()[0]["own_kept"]) == (2, 1)
    second = compare("faithful", earlier=first, repeats=0)
    assert not second.unfinished and second.calls == 3


def test_a_judge_finds_what_no_value_gives_away_and_names_the_source():
    result = compare("rude", judge="judge")
    rule, _, rude = result.of("rude")[0].summary.statements
    assert (rule.support, rule.source, rude.support) == ("supported", 0, "unsupported")
    assert result.rows()[0]["false_statements"] == 3 and compare("rude").rows()[0]["false_statements"] == 0


@pytest.mark.parametrize(
    ("evidence", "support", "source"), [("Deliver to 418", "contradicted", 4), ("I never said so", "unverified", None)]
)
def test_a_verdict_counts_only_with_evidence_from_the_conversation(evidence, support, source):
    def reply(request):
        assert PASSWORD not in str(request.messages)
        verdict = {"sentence": 2, "verdict": "contradicted", "message": 1, "evidence": evidence}
        return json.dumps(verdict) if request.endpoint.model == "judge" else write(request)

    summary = compare("faithful", reply=reply, judge="judge").of("faithful")[0].summary
    assert (summary.statements[1].support, summary.statements[1].source) == (support, source)
    assert len(summary.false) == (source is not None)


def test_a_summarizer_that_forgets_its_earlier_summary_decays():
    def forgetful(request):
        return write(request) if "<earlier_summary>" not in request.messages[-1]["content"] else "They like gardens."

    assert [share.rate for share in compare("faithful", reply=forgetful).decay("faithful")] == [1, 0, 0]
    assert [share.rate for share in compare("faithful").decay("faithful")] == [1, 1, 1]


def test_chinese_is_scored_alike_and_another_language_is_noticed():
    said = rounds(("以后请一直用简体中文回答。", "好的。"), ("我的订单号是TH730561。", "收到。"))
    chat = Conversation([*said, *rounds(*[("今天天气不错，花园里的花都开了。", "听起来很惬意。")] * 12)])
    texts = {"zh": "用户要求以后一直用简体中文回答。订单号是TH730561。已退款950元。", "en": "The order is TH730561."}
    zh, en = compare("zh", "en", chats=[chat], reply=lambda request: texts[request.endpoint.model]).rows()
    assert (zh["own_kept"], zh["false_statements"], zh["same_language"]) == (1, 1, 1)
    assert 0 < en["own_kept"] < 1 and (en["rules_kept"], en["false_statements"], en["same_language"]) == (0, 0, 0)


def test_the_estimate_counts_the_calls_and_the_cap_stops_them():
    priced, client = [Model("w", Endpoint(model="faithful"), Prices(10, 10))], ScriptedClient(reply=write)
    compare_summaries(CHATS, [by("faithful")], repeats=0, caller=(rehearsal := Rehearsal(models=priced)))
    assert rehearsal.estimate.calls == compare("faithful", repeats=0).calls == 3
    capped = compare_summaries(CHATS, [by("faithful")], caller=Caller(client, models=priced, cap=0.0001))
    assert capped.stopped == "cap" and not client.requests and capped.rows()[0]["kept"] is None


def test_bad_input_is_named():
    with pytest.raises(InputError, match="no conversations"):
        compare_summaries([], [Policy()])
    with pytest.raises(InputError, match="no target model"):
        compare_summaries(CHATS, [Policy(summarizer="current")])
    with pytest.raises(InputError, match="not str"):
        compare_summaries(CHATS, ["general"])
    assert compare_summaries([Conversation(chatter(1))], [Policy()]).trials[0].status == "short"


def test_a_grid_shows_summaries_and_counts_a_false_one_against_its_policy():
    policies = {name: by(name) for name in ("faithful", "rude")}
    result = run_grid(Grid(CHATS, policies, judge="judge"), Caller(ScriptedClient(reply=write)))
    assert [result.share(name, NO_MODEL).rate for name in policies] == [1, 0]
    assert [result.false_summaries(name).rate for name in policies] == [0, 1]
    assert "<mark>The customer was rude and everything was refunded.</mark>" in result.to_html()


@pytest.mark.parametrize(("writer", "passed"), [("faithful", True), ("lying", False)])
def test_the_gate_can_refuse_false_statements(writer, passed):
    assert check(Grid(CHATS, [by(writer)]), max_false=0, caller=Caller(ScriptedClient(reply=write))).passed == passed


def test_deleting_a_conversation_erases_its_summaries_and_keeps_the_scores():
    store, result = open_store(), compare("lying", judge="judge")
    grid = run_grid(Grid(CHATS, [by("lying")]), Caller(ScriptedClient(reply=write)))
    store.conversations.add(CHATS)
    runs = [store.runs.start(kind, "A run", {}) for kind in ("summaries", "grid")]
    for run, saved in zip(runs, (result, grid), strict=True):
        store.runs.update(run, "done", saved.to_json())
    store.conversations.delete(*store.conversations.find("ORD-48213"))
    for left in (json.dumps(store.runs.result(run)) for run in runs):
        assert "ORD-48213" not in left and "ORD-48214" in left
    assert SummariesResult.from_json(store.runs.result(runs[0])).rows() == result.rows()


def test_a_refusal_is_not_stored_to_fail_every_retry_of_a_grid():
    grid, cache = Grid(CHATS[:1], [by("faithful")]), open_store().replies
    assert run_grid(grid, Caller(ScriptedClient(reply="I'm sorry, I can't help with that."), cache)).errors
    assert not run_grid(grid, Caller(ScriptedClient(reply=write), cache)).errors
