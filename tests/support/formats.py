"""One conversation in every format, and short ways to read and compare."""

import io
import json
import zipfile

from compactlab.formats import read

QUESTION = "Where is parcel P-77? 包裹在哪里？"
ANSWER = "It is in Leeds, 明天送达."
EXCHANGE = [("user", QUESTION), ("assistant", ANSWER)]
MESSAGES = [{"role": role, "content": text} for role, text in EXCHANGE]


def node(parent, role, text, **fields):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}


EXAMPLES = {
    "OpenAI chat": {"messages": MESSAGES},
    "OpenAI Responses": {
        "input": [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": QUESTION}]},
            {"type": "reasoning", "encrypted_content": "hidden"},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
        ]
    },
    "Anthropic Messages": {
        "messages": [
            MESSAGES[0],
            {
                "role": "assistant",
                "content": [{"type": "thinking", "thinking": "hidden"}, {"type": "text", "text": ANSWER}],
            },
        ]
    },
    "OpenTelemetry and AI SDK parts": [
        {"role": role, "parts": [{"type": "text", "content": text}]} for role, text in EXCHANGE
    ],
    "Gemini contents": {
        "contents": [
            {"role": "user", "parts": [{"text": QUESTION}]},
            {"role": "model", "parts": [{"text": "hidden", "thought": True}, {"text": ANSWER}]},
        ]
    },
    "ShareGPT": {"conversations": [{"from": "human", "value": QUESTION}, {"from": "gpt", "value": ANSWER}]},
    "LangChain messages": [
        {"type": "human", "data": {"content": QUESTION}},
        {"type": "ai", "data": {"content": ANSWER}},
    ],
    "ChatGPT export": {
        "current_node": "c",
        "mapping": {
            "root": {"message": None},
            "a": node("root", "user", "hidden", metadata={"is_visually_hidden_from_conversation": True}),
            "b": node("a", "user", QUESTION),
            "c": node("b", "assistant", ANSWER),
            "retry": node("b", "assistant", "hidden"),
        },
    },
    "Claude.ai export": {
        "current_leaf_message_uuid": "b",
        "chat_messages": [
            {"uuid": "a", "parent_message_uuid": "0", "sender": "human", "text": QUESTION, "content": []},
            {"uuid": "b", "parent_message_uuid": "a", "sender": "assistant", "text": ANSWER},
            {"uuid": "retry", "parent_message_uuid": "a", "sender": "assistant", "text": "hidden"},
        ],
    },
    "Open WebUI export": {
        "chat": {
            "history": {
                "currentId": "b",
                "messages": {
                    "a": {"parentId": None, **MESSAGES[0]},
                    "b": {
                        "parentId": "a",
                        "role": "assistant",
                        "content": f'<details type="reasoning" done="true">\n> hidden\n</details>\n{ANSWER}',
                    },
                    "retry": {"parentId": "a", "role": "assistant", "content": "hidden"},
                },
            }
        }
    },
    "Google AI Studio": {
        "systemInstruction": {},
        "chunkedPrompt": {
            "chunks": [
                {"role": "user", "text": QUESTION},
                {"role": "model", "text": "hidden", "isThought": True},
                {"role": "model", "text": ANSWER, "parts": [{"text": ANSWER[:4]}, {"text": ANSWER[4:]}]},
            ]
        },
    },
    "Langfuse trace": {
        "observations": [
            {"type": "SPAN", "input": "hidden"},
            {"type": "GENERATION", "input": json.dumps(MESSAGES[:1]), "output": json.dumps(MESSAGES[1])},
        ]
    },
    "CSV or TSV log": f'role,content\nuser,{QUESTION}\nassistant,"{ANSWER}"\n',
    "Plain transcript": f"User: {QUESTION}\nAssistant: {ANSWER}\n",
}


def encoded(value):
    if isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).encode()


def jsonl(*records):
    return b"".join(encoded(record) + b"\n" for record in records)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, value in files.items():
            archive.writestr(name, encoded(value))
    return buffer.getvalue()


def conversations(value, name="", **options):
    imported = read(encoded(value), name, **options)
    assert imported.problems == []
    return imported.conversations


def only(value, name="", **options):
    [conversation] = conversations(value, name, **options)
    return conversation


def said(conversation):
    return [(message["role"], message["content"]) for message in conversation.messages]
