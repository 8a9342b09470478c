"""A JSON record that is one question and its answer, perhaps after a history of such pairs, as in Alpaca."""

from compactlab.formats.json_values import Record, as_list, first

_QUESTIONS = ("instruction", "user", "human", "question", "query", "prompt", "user_message", "input")
_ANSWERS = ("assistant", "bot", "answer", "response", "completion", "reply", "output")


def exchange_turns(record: Record) -> list[Record]:
    """Empty if the record is no exchange."""
    questions = [record[key] for key in _QUESTIONS if isinstance(record.get(key), str)]
    answer = first(record, *_ANSWERS)
    if not questions or not isinstance(answer, str):
        return []
    # Beside a question, "user" is who asked it. Alpaca's "input" is the second half of its instruction.
    question = questions[-1]
    if "instruction" in record:
        question = "\n\n".join(filter(None, questions))
    history = [pair for pair in as_list(record.get("history")) if isinstance(pair, list) and len(pair) == 2]
    turns: list[Record] = [{"role": "system", "content": record.get("system")}]
    for asked, answered in history:
        turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
    when = first(record, "timestamp", "created_at")
    return [
        *turns,
        {"role": "user", "content": question, "timestamp": when},
        {"role": "assistant", "content": answer, "timestamp": when, "model": record.get("model")},
    ]
