"""An MCP server that does one call at a time, and takes 10 ms over each."""

import json
import sys
import time

GREETING = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
TOOLS = {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]}

for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    result: object = GREETING if request["method"] == "initialize" else TOOLS
    if request["method"] == "tools/call":
        time.sleep(0.01)
        result = {"content": [{"type": "text", "text": request["params"]["arguments"]["text"]}]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
