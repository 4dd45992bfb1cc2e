# shellcheck shell=sh disable=SC2034,SC2154 # hook.sh sources this file and shares its variables
project=${COPILOT_PROJECT_DIR:-$PWD}

# Whether the main agent's last compaction in this log had no brief after it.
lacks_a_brief() {
  LC_ALL=C grep -aE '^\{"type":"(session\.compaction_start"|hook\.end".*compactkit: restored after compaction)' "$1" |
    LC_ALL=C grep -av '"agentId":' | tail -n 1 | LC_ALL=C grep -aq '^{"type":"session\.'
}

# A fork resumes a copy of its parent's log under a new id, for which `preCompact` left no marker.
mark_if_owed() {
  read_input
  has source resume || return
  id=$(field sessionId)
  log=${COPILOT_HOME:-${HOME-}/.copilot}/session-state/$id/events.jsonl
  is_session_id "$id" && lacks_a_brief "$log" || return
  record_plugin
  write_marker "$id" "$(printf '%s\n' "$log" | LC_ALL=C sed 's/["\\]/\\&/g')"
}

# Whether a tool's result could not hold all of the last brief. core/rest.py writes and removes this file.
owes_the_rest() {
  [ -n "$input" ] || read_input
  [ -f "$state/pending/rest.$(field sessionId)" ]
}

should_run() {
  case $event in
  start)
    mark_if_owed
    return 1
    ;;
  mark)
    record_plugin
    set_pending sessionId
    return 1
    ;;
  # VS Code runs some of these hooks too. It names the key session_id, and hook-vscode.sh serves it.
  prompt) claim_pending sessionId || owes_the_rest ;;
  *) claim_pending sessionId ;;
  esac
}

print_notice() { [ -z "$notice" ] || printf '{"type":"progress","message":"%s"}\n' "$notice"; }

rules_reply() {
  [ -n "$marked" ] || return
  rules_and_notice
  print_notice
  [ -z "$text" ] || printf '{"additionalContext":"%s"}' "$text"
}
