"""Small builders of chat histories."""

import json
from pathlib import Path

SAMPLES = Path(__file__).parents[2] / "sample_sessions"


def user(text, **extra):
    return {"role": "user", "content": text, **extra}


def assistant(text, **extra):
    return {"role": "assistant", "content": text, **extra}


def system(text):
    return {"role": "system", "content": text}


def calling(*ids, name="look_up", arguments=None, **extra):
    function = {"name": name, "arguments": json.dumps(arguments or {"query": "stock"})}
    return assistant(None, tool_calls=[{"id": id_, "type": "function", "function": function} for id_ in ids], **extra)


def result(call_id, content):
    return {
        "role": "tool",
        "tool_call_id": call_id,
        "content": content if isinstance(content, str) else json.dumps(content),
    }


def talk(*texts):
    """The user and the assistant in turn."""
    return [(assistant if number % 2 else user)(text) for number, text in enumerate(texts)]


def numbered(count):
    return talk(*(f"Message {number} is about parcel PX-{1000 + number}." for number in range(count)))


def small_talk(rounds):
    lines = (
        "It has been a slow sort of day over here, to be honest, and I have not got much done at all.",
        "Some days are like that, and there is no harm in taking it easy once in a while when you can.",
    )
    return talk(*lines * rounds)


def sample(name):
    return json.loads((SAMPLES / f"{name}.json").read_text(encoding="utf-8"))


def text_of(messages):
    return "\n".join(json.dumps(message, ensure_ascii=False) for message in messages)


def turn_by_turn(compactor, messages, **options):
    """The context of each user turn, as production builds them."""
    state = None
    for stop, message in enumerate(messages, 1):
        if message["role"] == "user":
            context = compactor.build(messages[:stop], state, **options)
            state = json.loads(json.dumps(context.state))
            yield context


def request_by_request(compactor, messages, **options):
    """Each history and its context, for every user message and every finished tool step."""
    state = None
    for stop, message in enumerate(messages, 1):
        if message["role"] in ("user", "tool") and not (stop < len(messages) and messages[stop]["role"] == "tool"):
            context = compactor.build(messages[:stop], state, **options)
            state = json.loads(json.dumps(context.state))
            yield messages[:stop], context


def step(number, name, arguments, content):
    return [calling(f"call_{number}", name=name, arguments=arguments), result(f"call_{number}", content)]


FILLERS = {
    "en": ("How tall is tower {n}?", "Tower {n} stands {m} metres high, and it has a fine view over the harbour."),
    "zh": ("{n}号塔有多高？", "{n}号塔高{m}米，在塔顶可以看到整个港口的景色。"),
    "es": ("¿Cuánto mide la torre {n}?", "La torre {n} mide {m} metros y tiene buenas vistas del puerto."),
    "ru": ("Какой высоты башня {n}?", "Высота башни {n} составляет {m} метров, с неё хорошо виден порт."),
    "ja": ("{n}番の塔の高さは？", "{n}番の塔は{m}メートルで、港がよく見えます。"),
}


def towers(language, count):
    """Rounds of talk that are full of numbers, to compete for the room."""
    return talk(*(line.format(n=n + 101, m=n * 7 + 340) for n in range(count) for line in FILLERS[language]))
