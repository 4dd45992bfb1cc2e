# shellcheck shell=sh disable=SC2034,SC2154 # hook.sh sources this file and shares its variables
# From Cursor's documentation, untested.

due() {
  if [ "$event" = mark ]; then
    mark conversation_id
    return 0 # compactkit records the compaction for `report`
  fi
  take conversation_id
}

rules_reply() { [ "$event" != mark ] && text=$(rules json) && printf '{"additional_context":"%s"}' "$text"; }
