"""A model on loopback whose answers a test chooses, one request at a time."""

import json
import queue
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from model_apis import Answer, Api, ParsedJson, Request, api_at


@dataclass
class Turn:
    """A request that an agent is waiting on."""

    request: Request
    answer: "queue.SimpleQueue[Answer]" = field(default_factory=queue.SimpleQueue)


class Model(ThreadingHTTPServer):
    """All conversations use one address, as they would with a real model. Their prompts differ."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.conversations: dict[str, queue.SimpleQueue[Turn]] = {}
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def new_prompt(self) -> str:
        prompt = f"Begin conversation number {len(self.conversations) + 1}."
        self.conversations[prompt] = queue.SimpleQueue()
        return prompt

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, format: str, *arguments: object) -> None:
        pass

    def do_POST(self) -> None:
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if not (api := api_at(self.path)):
            self.send_error(404)
            return
        body = json.loads(text)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            self._stream(api, body, re.search(r"Begin conversation number \d+\.", text))
        except ConnectionError:
            pass

    def _stream(self, api: Api, body: ParsedJson, prompt: re.Match[str] | None) -> None:
        turn = Turn(api.read(body))
        # A request without tools is the agent's own, such as one for the conversation's title.
        if prompt and turn.request.tools:
            self.server.conversations[prompt[0]].put(turn)
        else:
            turn.answer.put("A title")
        for event in api.write(turn.answer.get()):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        self.wfile.write(api.last_bytes)
