"""What a quote cannot be read without. A link that is not needed costs tokens; a missing one can mislead."""

from collections.abc import Iterator

from compactlab.engine.quoting.links import nearby, subjects
from compactlab.engine.quoting.links.corrections import Corrections
from compactlab.engine.quoting.links.dialogue import Dialogue
from compactlab.engine.quoting.transcript import Quote, Transcript

# Where more than this many hang together, the links have run on by chance through a history that repeats itself.
_MOST_COMPANIONS = 40


class Links:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript, self._dialogue = transcript, Dialogue(transcript)
        self._corrections = Corrections(self._dialogue)
        self._needs: dict[Quote, tuple[list[Quote], list[Quote]]] = {}

    def bundle(self, seeds: list[Quote], taken: set[Quote], most: float) -> list[Quote] | None:
        """The seeds with all that they need and that is not yet taken. None if that is more than `most` characters."""
        found = [seed for seed in seeds if seed not in taken]
        # What came only for want of understanding the words raises no more doubts, or the whole chat would follow.
        in_doubt = dict.fromkeys(found, False)
        for quote in found:
            if (most := most - len(self._transcript[quote].text)) < 0 or len(found) > len(seeds) + _MOST_COMPANIONS:
                return None
            if quote not in self._needs:
                self._needs[quote] = list(self._firm(quote)), list(nearby.when_in_doubt(self._dialogue, *quote))
            firm, doubtful = self._needs[quote]
            for other in firm if in_doubt[quote] else (*doubtful, *firm):
                if other not in in_doubt and other not in taken:
                    in_doubt[other] = other not in firm
                    found.append(other)
        return found

    def _firm(self, quote: Quote) -> Iterator[Quote]:
        at, passage = quote[0], self._transcript[quote]
        if passage.parent >= 0 and passage.parent not in self._dialogue.said[at].routine:
            yield at, passage.parent
        if self._dialogue.said[at].role in ("call", "result"):
            yield from self._transcript.action_quotes(at)
        elif not passage.verbatim:
            for link in (
                nearby.its_sentence,
                nearby.its_question,
                subjects.its_subject,
                nearby.its_cause,
                nearby.its_answer,
            ):
                yield from link(self._dialogue, *quote)
            yield from self._corrections.of(quote)
