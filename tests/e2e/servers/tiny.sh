#!/bin/sh
# A server that costs one process and no more: the tool `work` answers, and `crash` exits.

reply() {
  id=${line#*:}
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%,*}" "$1"
}

schema='"inputSchema":{"type":"object"}'
while IFS= read -r line; do
  case $line in
    *'"name":"crash"'*) echo "last words" >&2 && exit 7 ;;
    *'"name":"work"'*) reply '{"content":[{"type":"text","text":"done"}]}' ;;
    *'"initialize"'*) reply '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}' ;;
    *'"tools/list"'*) reply '{"tools":[{"name":"work",'"$schema"'},{"name":"crash",'"$schema"'}]}' ;;
  esac
done
