"""Writing chosen quotes out: in order, under their speakers, with every gap shown."""

import re
from collections import Counter
from collections.abc import Iterable

from compactlab.engine.quoting.reader import total_of
from compactlab.engine.quoting.transcript import GAP, Quote, Transcript


def written(transcript: Transcript, quotes: Iterable[Quote], numbers: int | None = None) -> str:
    """With `numbers`, the number of the message at position 0, each speaker gets their message's number."""
    said, colon = transcript.utterances, transcript.labels.colon
    chosen: dict[int, list[int]] = {}
    for at, place in sorted(quotes):
        chosen.setdefault(at, []).append(place)
        if (action := said[at].action) and action.result is not None:
            chosen.setdefault(action.at, [])
            chosen.setdefault(action.at + 1, [])
    speakers = {*transcript.labels.speakers.values(), *(said[at].speaker for at in chosen)}
    poses = re.compile(rf"\n(?=(?:{'|'.join(map(re.escape, sorted(speakers)))})[^:：\n]{{0,70}}[:：]|\[\d{{4}}-)")
    lines: list[str] = []
    day = last_speaker = ""
    for at in sorted(chosen):
        utterance = said[at]
        if utterance.day not in (day, ""):
            lines.append(f"[{(day := utterance.day)}]")
            last_speaker = ""
        speaker = utterance.speaker
        if utterance.role == "call" and utterance.action and utterance.action.repeats > 1:
            speaker += f" ×{utterance.action.repeats}"
        if numbers is not None and utterance.role != "result":
            speaker += f" #{numbers + utterance.position}"
        # A line that could pass for another speaker's is indented.
        text = poses.sub("\n ", excerpt(transcript, at, chosen[at]))
        if (utterance.partial or (at + 1 not in chosen and at + 1 < len(said))) and not text.endswith(GAP):
            text += f"\n{GAP}" if "\n" in text else f" {GAP}"
        if speaker == last_speaker and not utterance.action and lines[-1].endswith(f" {GAP}"):
            # The same speaker goes on after a gap, on a line of their own.
            lines[-1] = lines[-1].removesuffix(f" {GAP}")
            lines.append(f"{GAP} {text.removeprefix(GAP).lstrip(' ')}")
        else:
            lines.append(f"{speaker}{colon}{text}".rstrip())
        last_speaker = speaker
    return "\n".join(lines)


def excerpt(transcript: Transcript, at: int, places: Iterable[int]) -> str:
    """Some passages of one utterance. Code and data stay on their own lines."""
    passages = transcript.utterances[at].passages
    parts: list[str] = []
    following, on_own_line = 0, False
    for place in places:
        item = passages.items[place]
        starts_line = "\n" in item.joint and (item.verbatim or item.parent >= 0)
        if item.order != following:
            before = "" if not parts else "\n" if on_own_line else " "
            parts.append(before + GAP + ("\n" if starts_line or on_own_line else " "))
        elif parts:
            parts.append(item.joint)
        parts.append(item.text)
        following, on_own_line = item.order + 1, starts_line and item.verbatim and item.order > 0
    if following < total_of(passages):
        parts.append(("" if not parts else "\n" if on_own_line else " ") + GAP)
    return transcript.without_secrets("".join(parts), passages.secrets)


def calls_not_shown(transcript: Transcript, quotes: Iterable[Quote], positions: range, most: int) -> str:
    """A count of the calls that are missing, so that their absence is not taken to mean that none was made."""
    said = transcript.utterances
    shown = {action.at: action for at, _ in quotes if (action := said[at].action)}
    missing = Counter(action.tool for action in transcript.actions if said[action.at].position in positions)
    for action in shown.values():
        missing[action.tool] -= action.repeats
    counts = [f"{tool} ×{count}" for tool, count in (+missing).most_common()]
    listed = [*counts[:most], GAP] if len(counts) > most else counts
    return transcript.labels.calls_not_shown.format(", ".join(listed)) if counts else ""
