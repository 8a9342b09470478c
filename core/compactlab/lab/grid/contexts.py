"""The contexts of one arm in one conversation, and the summaries in them."""

from compactlab.engine.context import Context
from compactlab.engine.policy import Policy
from compactlab.lab.arms import Arm
from compactlab.lab.paid.cancelling import check_running
from compactlab.lab.summaries.summary import Summary
from compactlab.lab.summaries.trying import Examiner, writes_freely
from compactlab.lab.turn_by_turn import Method, Moment, Walk
from compactlab.models.calls import Endpoint, Request


class Contexts:
    """For an outside arm, `policy` has the mode `full`."""

    def __init__(self, arm: Arm, policy: Policy, examiner: Examiner, method: Method, model: Endpoint | None):
        self._arm, self._examiner, self._model = arm, examiner, model
        self._conversation, self._stop = examiner.reference.conversation, examiner.caller.stop
        self.client = examiner.caller.about(self._conversation)
        self._compactor = examiner.shared.variant(policy, self.client)
        self.walk = Walk(self._compactor, self._conversation, method, model, self._stop, self._examine)
        self._written: dict[str, Summary] = {}
        self._quoted: Context | None = None

    @property
    def unreadable(self) -> str:
        """Why nothing can be scored, or ""."""
        if isinstance(self._arm, Policy):
            return ""
        if self._model is None:
            return "Its summary is encrypted, so only a model's answers can be graded." * self._arm.opaque
        return "" if self._arm.can_be_read_by(self._model) else f"{self._arm.readers} can read this summary."

    @property
    def summaries(self) -> list[Summary]:
        """All that were written so far, in order. Of the built-in summarizer's, which are only quotes, the last."""
        return [self._examiner.summary(self._arm, self._quoted)] if self._quoted else list(self._written.values())

    def at(self, moment: Moment) -> tuple[Context, Summary | None]:
        """With the summary in it, where that is more than quotes. Ask for moments in order."""
        if isinstance(self._arm, Policy):
            context = self.walk.at(moment)
        else:
            check_running(self._stop)
            upto, question = moment
            asked = [{"role": "user", "content": question}] if question else []
            messages = [*self._conversation.messages[:upto], *asked]
            context = self._arm.context(messages, self._conversation, self.client, self._compactor, self._model)
        return context, self._examine(context)

    def request(self, context: Context, model: Endpoint, max_tokens: int) -> Request:
        if isinstance(self._arm, Policy):
            return Request(model, context.messages, max_tokens)
        return self._arm.request(context, model, max_tokens)

    def _examine(self, context: Context) -> Summary | None:
        if not writes_freely(self._arm):
            self._quoted = context if context.summary else self._quoted
            return None
        text, _ = self._examiner.texts(self._arm, context)
        if text and text not in self._written:
            self._written[text] = self._examiner.summary(self._arm, context)
        return self._written.get(text)
