"""A prompt saved by Google AI Studio."""

from compactlab.formats.format_types import ExportFormat
from compactlab.formats.json_values import Record, as_dict, dicts, first
from compactlab.formats.messages.content import placeholder

_ATTACHMENTS = {
    "driveImage": "image",
    "driveDocument": "document",
    "driveAudio": "audio",
    "driveVideo": "video",
    "youtubeVideo": "video",
}


def _unpack(record: Record) -> Record:
    settings, system = as_dict(record.get("runSettings")), record.get("systemInstruction")
    contents: list[Record] = []
    chunks = dicts(as_dict(record["chunkedPrompt"]).get("chunks"))
    for chunk in chunks:
        if chunk.get("isThought"):
            continue
        role = chunk.get("role")
        # An attachment is a chunk of its own, ahead of the text that it was sent with.
        if not contents or contents[-1]["role"] != role:
            model = settings.get("model") if role == "model" else None
            contents.append({"role": role, "parts": [], "model": model, "timestamp": chunk.get("createTime")})
        contents[-1]["parts"] += _parts(chunk)
    thoughts = [chunk for chunk in chunks if chunk.get("isThought")]
    streamed = [part.get("text") for chunk in chunks if chunk.get("text") for part in dicts(chunk.get("parts"))]
    return {
        "contents": contents,
        "system": as_dict(system).get("text") or system or None,
        "left_out": thoughts + streamed,
    }


def _parts(chunk: Record) -> list[Record]:
    parts = [{"text": placeholder(kind)} for key, kind in _ATTACHMENTS.items() if key in chunk]
    if inline := first(chunk, "inlineImage", "inlineFile"):
        return [*parts, {"inlineData": inline}, {"text": chunk.get("text")}]
    # Where there is text, "parts" repeats it in the pieces in which it streamed.
    return parts + ([{"text": chunk["text"]}] if chunk.get("text") else dicts(chunk.get("parts")) or [chunk])


_NOISE = frozenset(["runSettings", "pendingInputs", "grounding"])
FORMAT = ExportFormat("Google AI Studio", lambda record: "chunkedPrompt" in record, _unpack, _NOISE)
