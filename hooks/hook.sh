#!/bin/sh
# compactkit's launcher: hook.sh AGENT EVENT [local|global|plugin]. `compactkit sync` undoes edits to this file.
# It finds the compactkit on this machine and gives it the agent's event. It always exits 0, so it blocks nothing.
# To install compactkit, run `pipx install SOURCE`, where SOURCE is the path or git URL of compactkit's source.
trap 'exit 0' EXIT
exec 2>/dev/null
umask 077
LC_ALL=C # in a UTF-8 locale, the bash 3.2 of macOS searches a large input several times more slowly
agent=${1-} event=${2-} scope=${3:-team} here=${0%/*} home=${HOME-}
[ "${OS-}" != Windows_NT ] || home=${USERPROFILE:-$home} # Git Bash may have another HOME than Windows programs
state=${XDG_STATE_HOME:-$home/.local/state}/compactkit

# A relative folder on PATH would let the repository supply a program.
IFS=: folders=''
for folder in $PATH; do case $folder in /*) folders=$folders:$folder ;; esac; done
PATH=${folders#:}
PATH=${PATH:-/usr/bin:/bin}

# A tool call matters only if a compaction left a marker for its session. VS Code's compactions leave none.
if [ "$event" = tool ] && [ "$agent" != vscode ]; then
  input='' is_marked=''
  for marker in "$state/pending/$agent".* "${TMPDIR:-/tmp}/compactkit-${USER:-pending}/pending/$agent".*; do
    [ -f "$marker" ] || continue
    [ -n "$input" ] || input=$(cat)
    case $input in *"\"${marker##*.}\""*) is_marked=yes ;; esac
  done
  [ -n "$is_marked" ] || exit
else
  input=$(cat)
fi

# The process that the agent started. Git Bash numbers processes differently from Windows.
read -r COMPACTKIT_SHELL <"/proc/$PPID/winpid" || COMPACTKIT_SHELL=$PPID
export COMPACTKIT_SHELL

# If the program succeeds, prints its reply and exits.
run() {
  reply=$(printf '%s' "$input" | "$@" "$agent" "$event" "$scope" "$here") || return
  [ -z "$reply" ] || printf '%s\n' "$reply"
  exit
}
run_with_any_python() {
  for folder in $PATH; do [ -x "$folder/python3" ] && run env COMPACTKIT_RUNTIME_ONLY=1 "$folder/python3" -I -S "$1"; done
}
# A record's lines are a format version, a Python and compactkit's entry script.
read_record() { { read -r _ && IFS='' read -r python && IFS='' read -r script; } <"$state/$1" && [ -f "$script" ]; }

[ "$scope" != plugin ] || run_with_any_python "$here/../cli/compactkit/runtime/start.py"
read_record interpreter && run "$python" -I -S "$script"
run compactkit hook
read_record interpreter && ! "$python" -I -S -c '' && run_with_any_python "$script"
read_record plugin && run env COMPACTKIT_RUNTIME_ONLY=1 "$python" -I -S "$script"

# Nothing ran. Tell the user at a compaction or a pin, and leave a trace for `compactkit doctor`.
case $agent.$event.$input in
"$agent".mark.* | opencode.brief.* | claude.brief.*'"compact"'* | codex.brief.*'"compact"'* | "$agent".pin.*[\"n\ ][Pp]in:*) ;;
gemini.brief.*'the additional context!"'*) [ -z "$(find "$state/not-started" -mmin -60)" ] || exit ;;
*) exit ;;
esac
mkdir -p "$state" && touch "$state/not-started"
line="compactkit is missing, too old or broken, so it cannot restore your words and pins after a compaction."
line="$line To install it, run 'pipx install --force SOURCE' with the path or git URL of its source."
case $agent in
copilot*) printf '{"type":"progress","message":"%s"}\n' "$line" ;;
cursor) printf '{"user_message":"%s"}\n' "$line" ;;
*) printf '{"systemMessage":"%s"}\n' "$line" ;;
esac
