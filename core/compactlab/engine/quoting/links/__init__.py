"""What a quote cannot be read without. A link that is not needed costs tokens; a missing one can mislead."""

from collections.abc import Iterator

from compactlab.engine.quoting.links import nearby
from compactlab.engine.quoting.links.corrections import Corrections
from compactlab.engine.quoting.links.dialogue import Dialogue
from compactlab.engine.quoting.transcript import Quote, Transcript

# A link made only for want of understanding the words is followed this far from the first quote.
_DOUBTS_FOLLOWED = 2


class Links:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript, self._dialogue = transcript, Dialogue(transcript)
        self._corrections = Corrections(self._dialogue)
        self._needs: dict[Quote, tuple[list[Quote], list[Quote]]] = {}

    def bundle(self, seeds: list[Quote], taken: set[Quote], most: int) -> list[Quote] | None:
        """The seeds with all that they need and that is not yet taken. None if that is more than `most` quotes."""
        found = [seed for seed in seeds if seed not in taken]
        doubts = dict.fromkeys(found, 0)
        for quote in found:
            if quote not in self._needs:
                self._needs[quote] = list(self._firm(quote)), list(nearby.when_in_doubt(self._dialogue, *quote))
            firm, doubtful = self._needs[quote]
            for step, needed in enumerate((firm, doubtful if doubts[quote] < _DOUBTS_FOLLOWED else ())):
                for other in needed:
                    if other not in doubts and other not in taken:
                        doubts[other] = doubts[quote] + step
                        found.append(other)
            if len(found) > most:
                return None
        return found

    def _firm(self, quote: Quote) -> Iterator[Quote]:
        at, passage = quote[0], self._transcript[quote]
        if passage.parent >= 0:
            yield at, passage.parent
        if self._dialogue.said[at].role in ("call", "result"):
            yield from self._transcript.action_quotes(at)
        elif not passage.verbatim:
            for link in (nearby.its_sentence, nearby.its_question, nearby.its_subject, nearby.its_answer):
                yield from link(self._dialogue, *quote)
            yield from self._corrections.of(quote)
