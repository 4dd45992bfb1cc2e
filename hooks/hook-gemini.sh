# shellcheck shell=sh disable=SC2034,SC2154 # hook.sh sources this file and shares its variables
acknowledgement='Got it. Thanks for the additional context!'

should_run() { read_input && has content "$acknowledgement" && ! is_old_release; }

# Before 0.42.0, Gemini CLI drops every tool call and result from a request that a hook has edited. The check is here
# because the reply without Python does that harm too. No input tells the release, so it is read from the package.
is_old_release() {
  program=$(running_program || command -v gemini) && program=$(real_path "$program") &&
    grep -qE '^  "version": "0\.([0-9]|[1-3][0-9]|4[01])\.' "${program%/*/*}/package.json"
}

# Prints the script in "node [OPTION]... SCRIPT", if our parent or grandparent was started so.
running_program() {
  grandparent=$(ps -o ppid= -p "$PPID")
  program=$(ps -ww -o args= -p "$PPID,${grandparent##* }" |
    sed -nE 's#^[^ ]+ (-[^ ]+ )*(.*/(gemini|gemini\.js|dist/index\.js))( .*)?$#\2#p')
  [ -f "$program" ] && printf '%s\n' "$program"
}

# real_path FILE: the path of an existing file, with every link followed. macOS has no `realpath` before version 13.
real_path() (
  step=$1
  while CDPATH='' cd -P "${step%/*}/" && step=${PWD%/}/${step##*/}; do
    [ -L "$step" ] || { printf '%s\n' "$step" && exit; }
    step=$(readlink "$step") || exit
    case $step in /*) ;; *) step=./$step ;; esac
  done
)

# Prints the request with the rules added to the summary. It finds two places in the JSON: where the request begins,
# and where the summary ends. A quote inside a string is escaped, so the text of a message cannot match either.
rules_reply() {
  text=$(rules json) && printf '%s' "$input" | text=$text said=$acknowledgement LC_ALL=C awk '{
    first = index($0, "\"llm_request\":{")
    summary = index($0, "\"},{\"role\":\"model\",\"content\":\"" ENVIRON["said"] "\"")
    if (!first || summary < first || $0 !~ /[}][}]$/) exit 1
    # The hook of another setup may have added its brief already.
    if (index(substr($0, first, summary - first), "\\n\\ncompactkit: restored after compaction\\nThis conversation was")) exit 1
    printf "{\"hookSpecificOutput\":{\"hookEventName\":\"BeforeModel\",%s\\n\\n%s%s}",
      substr($0, first, summary - first), ENVIRON["text"], substr($0, summary)
  }'
}
