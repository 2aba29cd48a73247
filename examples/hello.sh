#!/bin/sh
# A whole MCP server: one JSON-RPC message a line, on stdin and stdout.

# The string value of the key $1 in the current line, still escaped.
text_of() {
  printf '%s\n' "$line" | sed -n -E 's/.*"'"$1"'":"(([^"\\]|\\.)*)".*/\1/p'
}

reply() {
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"
}

while IFS= read -r line; do
  id=$(printf '%s\n' "$line" | sed -n 's/^{"id":\([0-9]*\).*/\1/p')
  case $line in
    *'"method":"tools/call"'*)
      who=$(text_of who)
      reply '{"content":[{"type":"text","text":"Hello, '"${who:-world}"'!"}]}' ;;
    *'"method":"initialize"'*)
      reply '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"hello","version":"1.0"}}' ;;
    *'"method":"tools/list"'*)
      reply '{"tools":[{"name":"greet","description":"Greet someone","inputSchema":{"type":"object","properties":{"who":{"type":"string"}}},"annotations":{"readOnlyHint":true}}]}' ;;
    *)
      [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"Method not found"}}\n' "$id" ;;
  esac
done
