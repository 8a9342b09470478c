"""Running one arm on one conversation."""

from collections.abc import Iterator
from dataclasses import dataclass

from compactlab.engine.audit import Holdings, visible_text
from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError
from compactlab.lab.arms import Arm
from compactlab.lab.paid.caller import Caller
from compactlab.lab.paid.cancelling import check_running
from compactlab.lab.paid.conversation_client import ConversationClient
from compactlab.lab.stats import Share
from compactlab.lab.summaries.judge import judge_summary
from compactlab.lab.summaries.reference import Reference, language_in
from compactlab.lab.summaries.summary import Summary
from compactlab.lab.summaries.trial import Place, PlacedFact, Trial
from compactlab.lab.turn_by_turn import without_models
from compactlab.models.calls import Endpoint

SENT_WHOLE = ("system", "pending", "kept")
_OPAQUE = "Its summary is encrypted, so only answers can be graded. Add it to a grid for that."
_NO_ROOM = "The budget left the model no room, so quotes were sent."


def writes_freely(arm: Arm) -> bool:
    """Whether its summaries are more than quotes, and so could be false."""
    return not isinstance(arm, Policy) or (arm.summarizes and arm.summarizer != "builtin")


@dataclass
class Examiner:
    """Examines the summaries of one conversation."""

    reference: Reference
    caller: Caller
    shared: Compactor
    """One for the whole run, so that every arm and every repeat gains from what the others have read."""
    judge: Endpoint | None = None

    def texts(self, arm: Arm, context: Context) -> tuple[str, str]:
        """The arm's own text, and the quotes that the engine added."""
        return self.reference.written(context, writes_freely(arm)) if isinstance(arm, Policy) else (context.summary, "")

    def summary(self, arm: Arm, context: Context) -> Summary:
        text, added = self.texts(arm, context)
        if not writes_freely(arm):
            return Summary(text)
        summary = self.reference.inspect(text, added, (call.reply.text for call in context.outcome.calls))
        if self.judge:
            # The engine shows a summarizer nothing past the cut, so a later change does not make it wrong.
            read = [at for at, fate in enumerate(context.fates) if fate not in SENT_WHOLE and fate != "condensed"]
            upto = max(read) + 1 if read and isinstance(arm, Policy) else len(context.fates)
            judge_summary(summary, self.reference, upto, self.judge, self.caller)
        return summary

    def trial(self, number: int, name: str, arm: Arm, repeats: int = 0) -> Trial:
        """One compaction of the whole conversation and then, for the decay, `repeats` compactions along it."""
        trial = Trial(number, name)
        try:
            self._fill_in(trial, arm)
            if trial.status == "written" and repeats:
                trial.decay = list(self._decay(arm, repeats))
        except CompactlabError as error:
            return Trial(number, name, "error", str(error))
        return trial

    def _fill_in(self, trial: Trial, arm: Arm) -> None:
        reference, length = self.reference, len(self.reference.conversation.messages)
        client = self.caller.about(reference.conversation)
        context = self._compact(arm, length, None, client)
        trial.cost, trial.seconds, trial.price_assumed = client.cost, client.seconds, client.price_assumed
        if not isinstance(arm, Policy) and arm.opaque:
            trial.status, trial.reason = "opaque", _OPAQUE
        elif context.outcome.status == "failed":
            assert isinstance(arm, Policy)
            # The whole history is sent after a failure. That is no merit, so only what a cut would leave counts.
            trial.status, trial.reason = "unusable", context.outcome.reason
            trial.summary = reference.inspect("", replies=(call.reply.text for call in context.outcome.calls))
            trial.facts = self._placed(self._compact(without_models(arm), length, None, client), "", "")
        elif all(fate in SENT_WHOLE for fate in context.fates) and not context.summary:
            trial.status, trial.reason = "short", context.outcome.reason or "It sent the conversation whole."
        else:
            summary = trial.summary = self.summary(arm, context)
            replaced = writes_freely(arm) and summary.added and not summary.text
            trial.status = "unusable" if replaced else "written"
            trial.reason = next(iter(context.outcome.warnings), _NO_ROOM) if replaced else ""
            sent = visible_text(context.messages)
            trial.facts, held = self._placed(context, self.texts(arm, context)[0], sent), Holdings(sent)
            changed = ((fact.text, fact.replaced_by) for _, fact in reference.all_facts if fact.replaced_by)
            trial.outdated = [old for old, new in changed if held.has(old) and not held.has(new)]
            if summary.text:
                trial.same_language = language_in(summary.text.splitlines()) == reference.language
            meter = self.shared.variant(arm if isinstance(arm, Policy) else Policy()).meter()
            trial.tokens, trial.context_tokens = meter.text(summary.text), context.tokens.total
            trial.exact = context.tokens.exact

    def _compact(self, arm: Arm, upto: int, before: Context | None, client: ConversationClient) -> Context:
        check_running(self.caller.stop)
        conversation = self.reference.conversation
        messages = conversation.messages[:upto]
        if not isinstance(arm, Policy):
            return arm.context(messages, conversation, client, self.shared.variant(Policy(mode="full")), before=before)
        state = before.state if before else None
        context = self.shared.variant(arm, client).compact(messages, state, tools=conversation.tools)
        if context.outcome.status == "failed" and (client.failure or not context.outcome.calls):
            raise client.failure or CompactlabError(context.outcome.reason)
        return context

    def _placed(self, context: Context, own: str, sent: str) -> list[PlacedFact]:
        messages = zip(self.reference.conversation.messages, context.fates, strict=False)
        recent = visible_text(message for message, fate in messages if fate in SENT_WHOLE)
        texts: dict[Place, Holdings] = {"recent": Holdings(recent), "own": Holdings(own), "guard": Holdings(sent)}
        return [
            PlacedFact(fact.text, fact.kind, index, next(places, "lost"))
            for index, fact in self.reference.facts
            if index < len(context.fates)
            for places in [(place for place, text in texts.items() if text.has(fact.text, fact.kind == "rule"))]
        ]

    def _decay(self, arm: Arm, repeats: int) -> Iterator[Share]:
        """It is empty for a conversation that is too short to be compacted that often."""
        messages = self.reference.conversation.messages
        roles = [message["role"] for message in messages]
        between = {("assistant", "user"), ("tool", "assistant")}
        ends = [at for at in range(1, len(roles)) if (roles[at - 1], roles[at]) in between]
        ends.append(len(messages))
        if len(ends) < repeats:
            return
        client, context, followed = self.caller.about(self.reference.conversation), None, None
        for step in range(1, repeats + 1):
            context = self._compact(arm, ends[len(ends) * step // repeats - 1], context, client)
            own = self.texts(arm, context)[0]
            if followed is None:
                followed = [fact for fact in self._placed(context, own, "") if fact.place != "recent"]
            held = Holdings("" if context.outcome.status == "failed" else own)
            yield Share(sum(held.has(fact.text, fact.kind == "rule") for fact in followed), len(followed))
