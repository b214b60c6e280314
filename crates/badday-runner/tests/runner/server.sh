# An MCP server that lists one tool.
while read -r line; do
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-11-25"}' ;;
    *tools/list*) result='{"tools":[{"name":"order","inputSchema":{"type":"object"}}]}' ;;
    *) continue ;;
  esac
  id=$(printf '%s' "$line" | sed -nE 's/.*"id":("[^"]*"|[0-9]+).*/\1/p')
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
