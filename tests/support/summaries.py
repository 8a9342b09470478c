"""What is sent of a few opening messages, at many budgets."""

from compactlab import Compactor, Policy
from support.histories import FILLERS, towers, user

BUDGETS = range(140, 620, 40)


def contexts(language, opening, **settings):
    """The text of the context at each budget, with enough later talk to push the opening into the summary."""
    messages = [*opening, *towers(language, 22), user(FILLERS[language][0].format(n=300))]
    for budget in BUDGETS:
        context = Compactor(Policy(history_tokens=budget, keep_recent=3, **settings)).build(messages)
        assert context.outcome.status == "compacted"
        yield "\n".join(str(message["content"]) for message in context.messages)
