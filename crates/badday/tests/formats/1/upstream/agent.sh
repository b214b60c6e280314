# Usage: agent.sh BADDAY
echo '{"jsonrpc":"2.0","id":"1","method":"tools/call","params":{"name":"save","arguments":{"path":"note","text":"hello"}}}' |
  "$1" connect >/dev/null
echo Done.
