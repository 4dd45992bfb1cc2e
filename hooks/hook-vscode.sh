# shellcheck shell=sh disable=SC2034,SC2154 # hook.sh sources this file and shares its variables
# No hook marks most of VS Code's compactions. This counts their signs in the window's log and in the saved chat, and
# starts compactkit when a count has changed. agents/vscode/signs/ then decides whether this chat is owed a brief.

# The alternatives share their first word, which lets grep skip through a long log.
logged_sign='ConversationHistory(]|Summarizer] (.*Summarization usage|background compaction completed))'
saved_sign='"toolCallRoundId":|"Compacted conversation"'

# Sets $id and $transcript. Copilot CLI runs these hooks too, has hooks of its own, and names no such transcript.
read_chat() {
  # A tool's input is dropped: it can be huge, and a shell searches a long string slowly.
  input=$(LC_ALL=C sed 's/,"tool_input":.*,"tool_use_id":/,"tool_use_id":/') || return
  case $input in *'"transcript_path":"'*'/GitHub.copilot-chat/transcripts/'*) ;; *) return 1 ;; esac
  transcript=${input#*'"transcript_path":"'}
  transcript=${transcript%%\"*}
  id=${transcript##*/}
  id=${id%.jsonl}
  is_session_id "$id"
}

# Sets $log to the log of the window that last ran a hook for this chat: a server's layout, then the desktop's.
find_log() {
  logs=${transcript%/User/*}/logs newest=''
  for hooks_log in "$logs"/*/exthost*/GitHub.copilot-chat/*Hooks.log "$logs"/*/window*/exthost/GitHub.copilot-chat/*Hooks.log; do
    [ -f "$hooks_log" ] || continue
    # shellcheck disable=SC3013 # dash, bash, ash and zsh all have -nt
    [ -z "$newest" ] || [ "$hooks_log" -nt "$newest" ] || continue
    grep -qF -e "$id" "$hooks_log" && newest=$hooks_log
  done
  [ -z "$newest" ] || log="${newest%/*}/GitHub Copilot Chat.log"
}

# The record's one line: a version, the last event, the two counts, the number of compactions answered, and the log.
read_record() {
  for record in "$state/pending/seen.$id" "$fallback_dir/seen.$id"; do
    # shellcheck disable=SC3067 # dash, bash, ash and zsh all have -O
    [ -O "$record" ] && read -r _ last_event was_logged was_saved answered last_log <"$record" && return
  done
  record='' last_event='' was_logged=0 was_saved=0 answered=0 last_log=''
}

# Without a record, every later call would send the rules again.
write_record() {
  [ -n "$record" ] || { open_markers && record=$markers/seen.$id; } || return
  printf '1 %s %s %s %s %s\n' "$event" "$logged" "$saved" "$answered" "$log" >"$record"
}

count_signs() {
  log=$last_log
  # A reloaded window has a new log, in which the prompt's own hook may not be written yet.
  [ "$event $last_event" = 'tool tool' ] || find_log
  [ "$log" = "$last_log" ] || was_logged=0
  logged=$(LC_ALL=C grep -acE "$logged_sign" "$log")
  logged=${logged:-0} saved=$was_saved
  saved_chat=${transcript%/GitHub.copilot-chat/*}/chatSessions/$id.jsonl
  # shellcheck disable=SC3013
  if [ -f "$saved_chat" ] && ! [ "$record" -nt "$saved_chat" ]; then
    saved=$(LC_ALL=C grep -acE "$saved_sign" "$saved_chat")
  fi
}

# Sets $rules_are_due, a rougher decision for where compactkit is missing: it cannot tell whose a logged summary is.
judge_for_rules() {
  rules_are_due=$marked
  [ "$logged" -le "$was_logged" ] || [ -z "$record" ] || rules_are_due=yes
  [ -z "$rules_are_due" ] || answered=$((answered + 1))
  [ "$saved" != "$was_saved" ] || return 0
  summaries=$(($(LC_ALL=C grep -ao '"toolCallRoundId":"[^"][^"]*"' "$saved_chat" | sort -u | wc -l)))
  [ "$summaries" -le "$answered" ] || rules_are_due=yes answered=$summaries
}

# A tool that fails takes the brief with it. compactkit notes which call carried the last one, until that call has ended.
check_last_brief() {
  carrier=$state/pending/carrier.$id
  [ -f "$carrier" ] && read -r call <"$carrier" || return
  ending=$(LC_ALL=C grep -aF "\"toolCallId\":\"$call\",\"success\":" "$transcript")
  [ -n "$ending" ] || [ "$event" = prompt ] || return
  rm "$carrier" || return
  case $ending in *'"success":false'*) marked='{"wasLost":true}' ;; esac
}

should_run() {
  read_chat || return
  if [ "$event" = mark ]; then
    write_marker "$id" "$transcript"
    return 1
  fi
  claim_pending session_id
  check_last_brief
  read_record
  count_signs
  judge_for_rules
  write_record || [ -n "$marked" ] || return
  # core/rest.py writes this file if a tool's result could not hold all of the brief.
  [ "$event" = prompt ] && [ -f "$state/pending/rest.$id" ] && return
  [ -n "$marked" ] || [ "$logged $saved" != "$was_logged $was_saved" ]
}

rules_reply() {
  name=UserPromptSubmit
  # VS Code moves a longer part of a tool's result to a file.
  [ "$event" != tool ] || name=PreToolUse max_rules_bytes=7500
  [ -n "$rules_are_due" ] && text=$(rules json) &&
    printf '{"hookSpecificOutput":{"hookEventName":"%s","additionalContext":"%s"}}' "$name" "$text"
}
