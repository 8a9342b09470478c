"""One conversation in every format, and short ways to read and compare."""

import io
import json
import zipfile
from xml.sax.saxutils import escape

from compactlab.formats import read

QUESTION = "Where is parcel P-77? 包裹在哪里？"
ANSWER = "It is in Leeds, 明天送达."
EXCHANGE = [("user", QUESTION), ("assistant", ANSWER)]
MESSAGES = [{"role": role, "content": text} for role, text in EXCHANGE]


def node(parent, role, text, **fields):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}


def claude_line(uuid, parent, role, content, reply="", **fields):
    message = {"role": role, "content": content} | ({"id": reply} if reply else {})
    return {"type": role, "uuid": uuid, "parentUuid": parent, "sessionId": "Leeds", "message": message, **fields}


def codex_line(kind, **payload):
    return {"type": kind, "payload": payload}


def codex_said(role, text):
    part = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
    return codex_line("response_item", type="message", role=role, content=[part])


def libre(id, parent, text, by_user=False, **fields):
    return {"messageId": id, "parentMessageId": parent, "isCreatedByUser": by_user, "text": text, **fields}


def otlp(*spans):
    """Each span is a dict of attributes."""
    typed = [[{"key": key, "value": {"stringValue": value}} for key, value in span.items()] for span in spans]
    listed = [{"traceId": "Leeds", "spanId": f"s{n}", "attributes": pairs} for n, pairs in enumerate(typed)]
    return {"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]}


def otel_said(*exchange):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]} for role, text in exchange])


def workbook(**sheets):
    """An .xlsx file. A cell is text, a number, or (number, style) where style 1 is a date with its time."""

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
        number, style = value if isinstance(value, tuple) else (value, 0)
        return f'<c r="{place}" s="{style}"><v>{number}</v></c>'

    def sheet(rows):
        rows = rows if isinstance(rows, dict) else dict(enumerate(rows, 1))
        cells = {n: "".join(cell(f"{chr(65 + k)}{n}", value) for k, value in enumerate(rows[n])) for n in rows}
        body = "".join(f'<row r="{n}">{text}</row>' for n, text in cells.items())
        return f"<worksheet><sheetData>{body}</sheetData></worksheet>"

    base = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    link = '<Relationship Id="r{}" Type="' + base + '/{}" Target="{}"/>'
    links = "".join(link.format(n, "worksheet", f"worksheets/sheet{n}.xml") for n in range(len(sheets)))
    files = {
        "_rels/.rels": f"<Relationships>{link.format(0, 'officeDocument', 'xl/workbook.xml')}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{base}"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
    }
    return zipped(files | {f"xl/worksheets/sheet{n}.xml": sheet(rows) for n, rows in enumerate(sheets.values())})


# Where a format groups records by an id, the id is "Leeds", so that replacing that word gives a second conversation.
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
    "Langfuse observations": [
        {"trace_id": "Leeds", "type": "TOOL", "parent_observation_id": "a", "input": "hidden"},
        {"trace_id": "Leeds", "type": "GENERATION", "input": json.dumps(MESSAGES[:1]), "output": ANSWER},
    ],
    "OpenTelemetry GenAI spans": otlp(
        {"http.route": "hidden"},
        {"gen_ai.input.messages": otel_said(EXCHANGE[0]), "gen_ai.output.messages": otel_said(EXCHANGE[1])},
    ),
    "Claude Code session": [
        {"type": "file-history-snapshot", "snapshot": {"files": "hidden"}},
        claude_line("a", None, "user", "hidden", isMeta=True),
        claude_line("b", "a", "user", QUESTION),
        claude_line("c", "b", "assistant", [{"type": "thinking", "thinking": "hidden"}], "m1"),
        claude_line("d", "c", "assistant", [{"type": "text", "text": ANSWER}], "m1"),
    ],
    "Codex session": [
        codex_line("session_meta", id="Leeds"),
        codex_said("user", "<environment_context>hidden</environment_context>"),
        codex_said("user", QUESTION),
        codex_line("event_msg", type="user_message", message=QUESTION),
        codex_said("assistant", ANSWER),
    ],
    "Gemini CLI session": {
        "sessionId": "Leeds",
        "projectHash": "f0",
        "messages": [
            {"id": "a", "type": "user", "content": QUESTION},
            {"id": "b", "type": "info", "content": "hidden"},
            {"id": "c", "type": "gemini", "content": ANSWER, "thoughts": [{"subject": "hidden"}]},
        ],
    },
    "SWE-agent trajectory": {
        "trajectory": [{"response": ANSWER, "messages": MESSAGES[:1]}],
        "history": [message | {"agent": "main"} for message in MESSAGES],
    },
    "DeepSeek export": {
        "inserted_at": "2026-03-01T09:05:00+08:00",
        "mapping": {
            "root": {"message": None},
            "1": {"parent": "root", "message": {"fragments": [{"type": "REQUEST", "content": QUESTION}]}},
            "2": {"parent": "1", "message": {"fragments": [{"type": "RESPONSE", "content": "hidden"}]}},
            "3": {
                "parent": "1",
                "message": {
                    "fragments": [{"type": "THINK", "content": "hidden"}, {"type": "RESPONSE", "content": ANSWER}]
                },
            },
        },
    },
    "LibreChat export": {
        "conversationId": "Leeds",
        "messagesTree": [
            libre("a", "0", QUESTION, True, children=[libre("retry", "a", "hidden"), libre("b", "a", ANSWER)])
        ],
    },
    "Google ADK session": {
        "appName": "parcels",
        "events": [
            {"author": "user", "content": {"role": "user", "parts": [{"text": QUESTION}]}},
            {"author": "desk", "partial": True, "content": {"role": "model", "parts": [{"text": "hidden"}]}},
            {"author": "desk", "content": {"role": "model", "parts": [{"text": ANSWER}]}},
        ],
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
