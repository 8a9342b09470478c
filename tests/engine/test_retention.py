"""A guard on how much the engine keeps of the project's own samples."""

import pytest

from compactlab import Compactor, Policy
from support.histories import request_by_request, sample, text_of, user


# The share of each sample's probes that a quarter of its tokens keeps, turn by turn.
@pytest.mark.parametrize(
    ("name", "mode", "least"),
    [
        ("support_en", "summary", 0.55),
        ("support_zh", "summary", 0.35),
        ("tools_en", "hybrid", 0.8),
        ("planning_en", "hybrid", 0.9),
    ],
)
def test_retention_on_the_samples(name, mode, least):
    record = sample(name)
    budget = Compactor().full_tokens(record["messages"]).history // 4
    compactor = Compactor(Policy(mode=mode, history_tokens=budget, keep_recent=4))
    *_, (_, last) = request_by_request(compactor, record["messages"])
    kept = []
    for probe in record["probes"]:
        seen = text_of(compactor.build([*record["messages"], user(probe["question"])], last.state).messages)
        kept.append(any(answer in seen for answer in probe["answers"]))
        assert kept[-1] or not any(old in seen for old in probe["outdated"]), probe["question"]
    assert sum(kept) / len(kept) >= least
