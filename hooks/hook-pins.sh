# shellcheck shell=sh disable=SC2034,SC2154 # hook.sh sources this file and shares its variables
# What each hook-AGENT-pins.sh shares. The event `pin` acknowledges a prompt's pin lines, and `subagent` gives the pins
# to a subagent that is starting. That file defines `is_own_call`, `log_may_hold_pins` and `print_notice`.
agent=${agent%-pins} job=pins

# These match in JSON, so that Python starts only where core/brief/pins.py may find a line.
blanks='( |\\[nrt])*'
list_marker='(([-*]|•|\\u2022|([0-9]|[^ -~]|\\u....){1,8}[.)]) )?'
colon=' ?(:|：|\\uff1a)'
slash_command='(/[^ "]+ +)?'

prompt_has_pin_line() {
  case $input in *[Pp][Ii][Nn]* | *[Ff][Oo][Rr][Gg][Ee][Tt]*) ;; *) return 1 ;; esac
  line_start='("prompt": ?"'$blanks$slash_command'|\\n ?|</[a-z_-]+> *|<pasted_content[^>]*>)'
  printf '%s\n' "$input" | LC_ALL=C grep -aqiE "$line_start$list_marker(pin|unpin|forget)$colon"
}

# may_hold_pins LOG: fails only if that log was read and has no pin line. A handoff note lists pins under a heading.
may_hold_pins() {
  line_start='([">]'$blanks$slash_command'|\\n ?)'
  LC_ALL=C grep -aqiE "$line_start${list_marker}pin$colon|## Pinned by the user" "$1"
  [ $? != 1 ]
}

should_run() {
  read_input
  case $event in
  pin) prompt_has_pin_line && is_own_call ;;
  subagent) is_own_call && log_may_hold_pins ;;
  *) false ;;
  esac || return 1
  record_plugin
  return 0
}

# An older compactkit still puts pins in the brief, and only lacks these two events.
without_compactkit() {
  [ -z "$too_old" ] || return 1
  note_failure 'pins were not taken or passed on'
  [ "$event" = pin ] && claim_event || return 1
  text='' notice="compactkit: pins will not be restored, because compactkit is missing or failed."
  notice="$notice Install it, or run \`compactkit doctor\`."
  print_notice
}
