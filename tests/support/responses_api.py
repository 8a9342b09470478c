"""A loopback stand-in for OpenAI's Responses API. `reply` gives the output items for a request's body."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise


def said(text, id_="msg_1"):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": id_, "role": "assistant", "status": "completed", "content": content}


def _problem(body):
    items = body["input"] if isinstance(body["input"], list) and "previous_response_id" not in body else []
    calls = [item["call_id"] for item in items if item.get("type") in ("function_call", "custom_tool_call")]
    if calls != [item["call_id"] for item in items if item.get("type", "").endswith("call_output")]:
        return "Each call needs its output, and each output its call."
    for before, item in pairwise([{}, *items, {}]):
        if (before.get("type") == "reasoning") != item.get("id", "").startswith("fc_"):
            return "A reasoning item and the call that followed it must be sent together."
    return None


class ResponsesStandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.bodies, self.reply = [], lambda body: [said("OK.")]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def url(self, provider):
        return f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        if problem := _problem(body):
            return self._send(400, "application/json", json.dumps({"error": {"message": problem}}))
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"]}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        done = response | {"status": "completed", "output": self.server.reply(body), "usage": usage}
        if not body.get("stream"):
            return self._send(200, "application/json", json.dumps(done))
        events = [
            {"type": "response.created", "response": response | {"status": "in_progress", "output": []}},
            {"type": "response.completed", "response": done},
        ]
        return self._send(200, "text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())
