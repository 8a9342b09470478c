"""What hybrid mode brings back for a question."""

import re

from compactlab import Compactor, Policy
from support.histories import assistant, step, talk, towers, user


def test_hybrid_recalls_a_text_that_is_asked_for_again_whole():
    letter = (
        "Dear landlord,\n\n" + " ".join(f"Point {n} concerns the boiler." for n in range(35)) + "\n\nYours,\nA tenant"
    )
    messages = [
        *talk("Write a letter to my landlord about the boiler.", letter),
        *towers("en", 60),
        user("Show me the landlord letter again."),
    ]
    assert letter in Compactor(Policy(mode="hybrid", history_tokens=600)).build(messages).messages[-1]["content"]


def test_recall_brings_the_identifiers_that_a_large_result_had_squeezed_out_of_the_summary():
    vouchers = [{"voucher": f"VC-{7310 + n}", "note": "issued at the front desk"} for n in range(90)]
    manual = "\n".join(f"Clause {n} of the terms covers delays and damage." for n in range(60))
    messages = [user("Use up my vouchers."), *step(1, "list_vouchers", {}, vouchers), assistant("You have some.")]
    messages += [user("What are the terms?"), *step(2, "get_terms", {}, manual)]
    compactor = Compactor(Policy(mode="hybrid", history_tokens=900, keep_recent=2))
    squeezed = compactor.compact(messages)
    messages += [assistant("They allow it."), *talk("Fine.", "Shall I go ahead?", "Yes.")]
    later = compactor.build(messages, squeezed.state)
    recalled = set(re.findall(r"VC-\d+", later.messages[-1]["content"]))
    assert recalled and recalled.isdisjoint(re.findall(r"VC-\d+", later.summary))
