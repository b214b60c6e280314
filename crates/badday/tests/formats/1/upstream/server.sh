# An MCP server with one tool, which stores `text` in the file `note`.
field() { printf '%s' "$line" | sed -n "s/.*\"$1\":\(\"[^\"]*\"\).*/\1/p"; }
while read -r line; do
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-11-25"}' ;;
    *tools/list*) result='{"tools":[{"name":"save","inputSchema":{"type":"object"}}]}' ;;
    *tools/call*) field text | tr -d '"\n' >"$1/note"; result='{"content":[{"type":"text","text":"Saved."}]}' ;;
    *) continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$(field id)" "$result"
done
