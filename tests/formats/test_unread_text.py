"""Text that a reader does not take is reported, wherever in a file it stands."""

import json

import pytest

from compactlab.errors import InputError
from compactlab.formats import FORMAT_NAMES, Columns, read, to_record
from support.formats import ANSWER, EXAMPLES, EXCHANGE, MESSAGES, conversations, encoded, jsonl, only, said, workbook

PLANTED = ["The refund goes to another card", "退款请打到另一张卡"]
JSON_FORMATS = [name for name in FORMAT_NAMES if not isinstance(EXAMPLES[name], str)]
# What the example has under these keys is known to be no part of its conversation.
NOISE = {"OpenTelemetry GenAI spans": "resourceSpans", "SWE-agent trajectory": "trajectory"}


def is_imported_or_reported(data, planted, name=""):
    try:
        imported = read(encoded(data), name)
    except InputError:
        return True
    written = json.dumps([to_record(found) for found in imported.conversations], ensure_ascii=False)
    return planted in written or any(planted in problem.cause for problem in imported.problems)


def objects_on_the_way(value, noise):
    """Every object, but those that the example hides on purpose, which have no real text in or under them."""
    if isinstance(value, list):
        for item in value:
            yield from objects_on_the_way(item, noise)
    elif isinstance(value, dict) and any(word in json.dumps(value) for word in ("P-77", "in Leeds")):
        yield value
        yield from objects_on_the_way([item for key, item in value.items() if key != noise], noise)


@pytest.mark.parametrize("planted", PLANTED)
@pytest.mark.parametrize("name", [name for name in JSON_FORMATS if name != "OpenTelemetry GenAI spans"])
def test_text_in_any_object_of_any_json_format(name, planted):
    example = json.loads(json.dumps(EXAMPLES[name]))
    places = list(objects_on_the_way(example, NOISE.get(name)))
    assert places
    for place in places:
        for shape in (planted, [{"type": "aside", "text": planted}], json.dumps({"said": planted})):
            place["afterthought"] = shape
            assert is_imported_or_reported(example, planted), place
        del place["afterthought"]


@pytest.mark.parametrize("planted", PLANTED)
def test_text_in_spans(planted):
    """A span's other attributes belong to other conventions, so only those of GenAI count."""
    example = json.dumps(EXAMPLES["OpenTelemetry GenAI spans"])
    attribute = json.dumps({"key": "gen_ai.afterthought", "value": {"stringValue": planted}})
    assert is_imported_or_reported(example.replace('"attributes": [', f'"attributes": [{attribute}, '), planted)
    assert is_imported_or_reported(example.replace('\\"role\\"', f'\\"aside\\": \\"{planted}\\", \\"role\\"'), planted)


@pytest.mark.parametrize("planted", PLANTED)
@pytest.mark.parametrize(
    "layout",
    [
        "chat_id,role,content,afterthought\n1,user,Hi,\n1,bot,Yes,{}\n",
        "user,{}\nrole,content\nuser,Hi\nbot,Yes\n",
        "user,{}\nbot,Yes\nuser,Hi\n",
        "A call\n{}\nUser: Hi\nBot: Yes\n",
        "User: Hi\nBot: Yes\n\n---\n{}\n",
        '{{"remark": "{}", "data": [\n{{"messages": [{{"role": "user", "content": "Hi"}}]}}\n]}}',
        '{{"data": [\n{{"messages": [{{"role": "user", "content": "Hi"}}]}}\n], "remark": "{}"}}',
        '{{"role": "user", "content": "Hi", "text": "{}"}}',
        '{{"question": "Hi", "answer": "Yes", "follow_up": "{}"}}',
    ],
)
def test_text_in_tables_transcripts_and_wrappers(layout, planted):
    text = layout.format(planted)
    assert is_imported_or_reported(text, planted) or [problem.line for problem in read(encoded(text)).problems] == [1]


def test_text_in_a_workbook():
    rows = [["role", "content", "afterthought"], ["user", "Hi"], ["bot", "Yes", PLANTED[0]]]
    [problem] = read(workbook(Log=rows), "a.xlsx").problems
    assert (problem.file, problem.line, problem.field) == ("a.xlsx/Log", 3, "afterthought")


@pytest.mark.parametrize("name", ["Claude Code session", "Codex session"])
def test_a_new_kind_of_event_is_reported_only_if_it_holds_text(name):
    assert said(only(jsonl(*EXAMPLES[name], {"type": "heartbeat", "beat": 3}))) == EXCHANGE
    [problem] = read(jsonl(*EXAMPLES[name], {"type": "aside", "words": PLANTED[0]})).problems
    assert PLANTED[0] in problem.cause


def test_a_field_is_one_problem_and_can_be_given_up():
    data = jsonl(*[{"messages": MESSAGES, "review": {"remark": PLANTED[0]}}] * 3)
    [problem] = read(data, "a.jsonl").problems
    assert str(problem) == (
        f"a.jsonl, line 1: the text under 'review.remark' was not imported in 3 places, such as {PLANTED[0]!r}"
    )
    assert len(conversations(data, columns=Columns(ignored_fields=(problem.field,)))) == 3


def test_labels_and_repeats_are_not_reported():
    about = {"agent_name": "The Parcel Desk Team", "split": "train", "metadata": {"note": PLANTED[0]}, "last": ANSWER}
    assert said(only({"messages": MESSAGES, **about})) == EXCHANGE


@pytest.mark.parametrize(
    "likeness",
    [{"mapping": {"a": "b"}}, {"observations": []}, {"models": ["m"]}, {"trace_id": "t", "input": 1, "output": 2}],
)
def test_a_format_is_not_claimed_on_a_loose_likeness(likeness):
    assert only({"messages": MESSAGES, **likeness}).source == "OpenAI chat"


def test_messages_cut_off_from_the_active_branch_are_reported():
    example = json.loads(json.dumps(EXAMPLES["ChatGPT export"]))
    example["mapping"]["lost"] = example["mapping"]["b"] | {"parent": "missing"}
    assert is_imported_or_reported(json.dumps(example).replace("P-77", "P-78", 1).replace("P-77", PLANTED[0]), "refund")
