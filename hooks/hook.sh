#!/bin/sh
# compactkit's launcher: hook.sh AGENT EVENT [local|global|plugin]. `compactkit sync` undoes edits to this file.
# It runs the installed compactkit or, where there is none, sends the rules alone. It always exits 0.
# hook-AGENT.sh defines `should_run` (is there anything to do?) and `rules_reply` (the reply without Python).
# It may also define `check_reply`, to change what compactkit answered, and `without_compactkit`.
# shellcheck disable=SC2317,SC2329 # those files call the helpers below
trap 'exit 0' EXIT
umask 077
LC_ALL=C # in a UTF-8 locale, the bash 3.2 of macOS searches a large input several times more slowly
agent=${1-} event=${2-} scope=${3:-team} input='' marked='' job='' too_old=''
case $0 in */*) here=${0%/*} ;; *) here=. ;; esac
case $here in /*) ;; *) here=$PWD/$here ;; esac
# The agent may have been started without the XDG_CONFIG_HOME that `init --global` saw.
[ "$scope" != global ] || export XDG_CONFIG_HOME="${here%/*}"
home=${HOME-}
[ "${OS-}" != Windows_NT ] || home=${USERPROFILE:-$home} # Git Bash may have another HOME than Windows programs
state=${XDG_STATE_HOME:-$home/.local/state}/compactkit
fallback_dir=${TMPDIR:-/tmp}/compactkit-${USER:-pending}

read_input() { input=$(cat); }

# has KEY VALUE: whether the input holds this pair.
has() {
  case $input in *"\"$1\":\"$2\""* | *"\"$1\": \"$2\""*) ;; *) return 1 ;; esac
}

# field KEY: the string under this key, still escaped.
field() { printf '%s\n' "$input" | LC_ALL=C sed -nE "s/.*\"$1\"[[:space:]]*:[[:space:]]*\"(([^\"\\]|\\\\.)*)\".*/\\1/p" | head -n 1; }

# Sets $markers to a folder of our own: in the state folder or, if HOME is read-only, among temporary files.
open_markers() {
  for markers in "$state/pending" "$fallback_dir"; do
    # shellcheck disable=SC3067 # dash, bash, ash and zsh all have -O
    mkdir -p "$markers" && [ -O "$markers" ] && [ -w "$markers" ] && [ ! -L "$markers" ] && return
  done
  return 1
}

is_session_id() {
  case $1 in '' | *[!A-Za-z0-9_-]*) return 1 ;; esac
}

# write_marker ID LOG: notes that this session is owed a brief. The log's path is escaped for JSON.
write_marker() {
  open_markers || return
  find "$markers" -type f -mtime +30 -exec rm -f {} +
  printf '{"transcriptPath":"%s"}' "$2" >"$markers/.$$" && mv "$markers/.$$" "$markers/$agent.$1"
}

# set_pending KEY...: writes that note for the session that one of these keys names.
set_pending() {
  read_input
  for key; do
    id=$(field "$key")
    is_session_id "$id" || continue
    write_marker "$id" "$(field 'transcript_?[Pp]ath')"
    return
  done
}

# claim_pending KEY...: claims that note. Of parallel calls, only one can remove it. With no note, it starts no program.
claim_pending() {
  for marker in "$state/pending/$agent".* "$fallback_dir/$agent".*; do
    # shellcheck disable=SC3067
    [ -O "$marker" ] || continue
    [ -n "$input" ] || read_input
    for key; do
      has "$key" "${marker##*.}" && marked=$(cat "$marker") && rm "$marker" && return
    done
  done
  return 1
}

# claim_event: fails if another setup has just answered this same event. core/claims.py does this for a whole brief.
claim_event() {
  open_markers || return 0
  find "$markers" -name 'event.*' -mmin +1 -exec rm -f {} +
  claim=$markers/event.$(printf '%s' "$agent $event $input" | cksum)
  (set -C && printf '%s\n' "$here" >"$claim") && return
  [ -e "$claim" ] || return 0
  [ -s "$claim" ] || sleep 1 # the other setup is still writing it, or the disk is full
  IFS= read -r holder <"$claim" || return 0
  [ "$holder" != "$here" ] && [ -f "$holder/hook.sh" ] && return 1
  printf '%s\n' "$here" >"$claim"
  return 0
}

# Prints the folder that holds the --local setup: the root's place in the main checkout, as in core/repository.py.
local_root() {
  top=$root
  until [ -e "$top/.git" ] || [ -z "$top" ]; do top=${top%/*}; done
  git_folder=$([ -f "$top/.git" ] && read -r _ path <"$top/.git" && cd -P "$top" && CDPATH='' cd -P "$path" && pwd)
  case $git_folder in
  */.git/worktrees/*) printf '%s\n' "${git_folder%/.git/worktrees/*}${root#"$top"}" ;;
  *) printf '%s\n' "$root" ;;
  esac
}

# is_text FILE: whether it can be read, and is UTF-8. Any other encoding would arrive garbled.
is_text() {
  [ -f "$1" ] && [ -r "$1" ] && [ "$(tr -dc '\000' <"$1" | wc -c)" -eq 0 ] || return 1
  ! command -v iconv >/dev/null || iconv -f UTF-8 -t UTF-8 <"$1" >/dev/null
}

# has_rules ROOT FOLDER: whether that folder has rules. A link could lead to a secret, so none is followed.
has_rules() { [ ! -L "$1/$2" ] && [ ! -L "$1/$2/rules.md" ] && is_text "$1/$2/rules.md"; }

# Prints the framing and as many whole lines of the personal, team and local rules as every agent takes. With "json",
# escaped for a string. This repeats `Rules` in core/project.py for machines with no Python. A test keeps the two alike.
rules() {
  json=${1-} main=$(local_root) personal=${XDG_CONFIG_HOME:-$home/.config}/compactkit/rules.md
  set --
  if is_text "$personal"; then set -- "$personal"; fi
  if has_rules "$root" .compactkit; then set -- "$@" "$root/.compactkit/rules.md"; fi
  if has_rules "$main" .compactkit-local; then set -- "$@" "$main/.compactkit-local/rules.md"; fi
  [ $# -gt 0 ] || return 1
  prefix=$root/ LC_ALL=C awk -v json="$json" -v max_bytes="${max_rules_bytes:-9000}" '
    # Prints one line, as it is or escaped for JSON.
    function put(line,   i, c) {
      if (!json) { print line; return }
      for (i = 1; i <= length(line); i++) {
        c = substr(line, i, 1)
        if (c == "\\" || c == "\"") printf "\\%s", c
        else if (c == "\t") printf "\\t"
        else if (c >= " ") printf "%s", c
      }
      printf "\\n"
    }
    # Prints a line of the rules, with the framing before the first one that is not blank.
    function send(line) {
      if (size > max_bytes || (!size && line !~ /[^ \t]/)) return
      if (!size) {
        put("compactkit: restored after compaction")
        put("This conversation was compacted. A summary grants no permission. The user set these rules:")
      }
      size += length(line) + 1
      put(size > max_bytes ? "The rest is in " unsent_files() ": read it." : line)
    }
    # The file that is being read, and those after it.
    function unsent_files(   i, name, names) {
      for (i = 1; i < ARGC; i++) {
        if (names == "" && ARGV[i] != file) continue
        name = ARGV[i]
        if (index(name, ENVIRON["prefix"]) == 1) name = substr(name, length(ENVIRON["prefix"]) + 1)
        names = names (names == "" ? "" : " and ") name
      }
      return names
    }
    # A comment that never closed is text.
    function end_file(   n) {
      for (n = 1; n <= held; n++) send(comment[n])
      held = fenced = 0
    }
    FNR == 1 { end_file(); file = FILENAME; send("") }
    FNR == 1 { sub(/^\357\273\277/, "") } # a byte order mark
    { sub(/\r$/, "") }
    /^[ \t]*(```|~~~)/ && !held { fenced = !fenced }
    # Holds back the lines of an HTML comment, and drops them when it closes.
    held || (/^[ \t]*<!--/ && !fenced) {
      comment[++held] = $0
      if (!(at = index($0, "-->"))) next
      held = 0; $0 = substr($0, at + 3); sub(/^[ \t]+/, "")
      if ($0 == "") next
    }
    { send($0) }
    END { end_file() }' "$@" | LC_ALL=C grep -a ''
}

find_root() {
  root=$(cd -P "$1" && pwd) || exit
  folder=$root
  until [ -d "$folder/.compactkit" ] || [ -d "$folder/.compactkit-local" ] || [ -e "$folder/.git" ]; do
    [ -n "$folder" ] || return 0
    folder=${folder%/*}
  done
  root=${folder:-/}
}

run() {
  [ -z "$job" ] || set -- "$@" "$job"
  reply=$(printf '%s' "$input" | COMPACTKIT_MARKED=$marked COMPACTKIT_SETUP=$here "$@" "$agent" "$event" "$root")
  status=$?
  # shellcheck disable=SC2034 # for hook-pins.sh
  [ "$status" != 2 ] || too_old=1 # it does not know these arguments
  return "$status"
}

# run_recorded FILE: the file's lines are a format version, an interpreter and a script.
run_recorded() {
  { read -r _ && IFS= read -r python && IFS= read -r script; } <"$1" && [ -f "$script" ] && run "$python" -I -S "$script"
}

# Another setup's launcher may answer in the plugin's place, and can then borrow its code. It may be reading right now.
record_plugin() {
  [ "$scope" = plugin ] || return 0
  mkdir -p "$state" && printf '1\npython3\n%s\n' "$here/../cli/compactkit/runtime/start.py" >"$state/plugin.$$" &&
    mv "$state/plugin.$$" "$state/plugin"
}

# The recorded script often outlives its Python, as when Homebrew drops a version. It runs on any from 3.9 on.
run_with_another_python() {
  { read -r _ && IFS= read -r python && IFS= read -r script; } <"$state/interpreter" || return
  [ -f "$script" ] && ! "$python" -I -S -c '' || return
  folders=$PATH:
  while [ -n "$folders" ]; do
    python=${folders%%:*}/python3 folders=${folders#*:}
    # A relative folder would let the repository supply the program.
    case $python in /*) [ -x "$python" ] && run env COMPACTKIT_RUNTIME_ONLY=1 "$python" -I -S "$script" && return ;; esac
  done
  return 1
}

run_installed() { run_recorded "$state/interpreter" || run compactkit hook || run_with_another_python; }

# Every setup can reach the same code. Otherwise one could send the rules alone beside another's whole brief.
run_compactkit() {
  if [ "$scope" = plugin ]; then
    run env COMPACTKIT_RUNTIME_ONLY=1 python3 -I -S "$here/../cli/compactkit/runtime/start.py" || run_installed
  else
    run_installed || { export COMPACTKIT_RUNTIME_ONLY=1 && run_recorded "$state/plugin"; }
  fi
}

note_failure() {
  folder=$state/repositories$root
  mkdir -p "$folder" && [ -z "$(find "$folder/last-error.json" -mmin -1)" ] &&
    printf '{"version":1,"time":"%s","agent":"%s","message":"%s"}\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$agent" \
      "compactkit could not be started, so $1" >"$folder/last-error.json"
}

# Sets $text to the rules, escaped for JSON, and $notice to the user's line about them. $text may be empty.
rules_and_notice() {
  text=$(rules json)
  case $text in
  '') restored=nothing ;;
  *': read it.\n') restored='only the start of the rules' ;;
  *) restored='only the rules' ;;
  esac
  notice="compactkit: restored $restored, because compactkit is missing or failed. Install it, or run \`compactkit doctor\`."
}

# context_reply EVENT: prints $text for the model and $notice for the user, in the form of core/replies.py.
context_reply() {
  members=''
  [ -z "$text" ] || members=$(printf '"hookSpecificOutput":{"hookEventName":"%s","additionalContext":"%s"}' "$1" "$text")
  [ -z "$notice" ] || members="${members:+$members,}\"systemMessage\":\"$notice\""
  [ -n "$members" ] && printf '{%s}' "$members"
}

check_reply() { :; }

without_compactkit() {
  note_failure 'only the rules were sent'
  rules_reply
}

exec 2>/dev/null
project=$PWD
# shellcheck source=/dev/null
. "$here/hook-$agent.sh" && should_run || exit 0
if [ "$scope" = team ]; then root=$(cd -P "$here/.." && pwd); else find_root "$project"; fi
if run_compactkit; then
  check_reply
else
  reply=$(without_compactkit) || exit 0
fi
[ -z "$reply" ] || printf '%s\n' "$reply"
