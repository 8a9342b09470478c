"""A grid while it runs: each model's count, and the answers that have come in."""

from collections import Counter

from compactlab.lab.grid.result import NO_MODEL, VERDICTS, GridResult
from compactlab.lab.naming import in_screen_words
from compactlab.text import shorten
from compactlab.ui.shared.evidence.displays import table
from compactlab.ui.shared.page_parts import section

_SHOWN = 8


def answers_so_far(result: GridResult) -> None:
    if result.models == [NO_MODEL]:
        return
    counts = Counter((answer.model, answer.verdict) for answer in result.answers)
    each = len(result.answers) // len(result.models)
    section("So far", "If you cancel, these answers are kept.")
    table(
        [
            {"Model": model, "Done": f"{each - counts[model, 'waiting']:,} of {each:,}"}
            | {"Right": f"{counts[model, 'right']:,}", "Not scored": f"{counts[model, 'error']:,}"}
            for model in result.models
        ]
    )
    table(
        [
            {
                "Question": shorten(result.questions[answer.question].probe.question, 70),
                "Policy": answer.policy,
                "Model": answer.model,
                "Answer": shorten(answer.text if answer.scored else in_screen_words(answer.text), 90),
                "Verdict": VERDICTS[answer.verdict] + ", cut off" * answer.cut_off,
            }
            for answer in [answer for answer in result.answers if answer.verdict != "waiting"][-_SHOWN:]
        ]
    )
