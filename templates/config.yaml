# compactkit's settings. After an edit, run `compactkit sync`.
# To install compactkit, run `pipx install SOURCE` with the path or git URL of its source.
version: 3

# Remove an agent, and `sync` takes its entries out.
# prettier-ignore
agents: []

# The context size at which each agent compacts, 100k or more. With none given, no window is changed.
windows:
  # claude: 200k

# A subagent's own window: for one of ours (log-reader, test-runner, code-searcher) or one of yours.
# `off` leaves out one of ours, and `subagents: off` all of them.
subagents:
  # test-runner: 200k

# The brief, which is put back after each compaction.
# budget: 27000             # characters, from 1000 to 100000, where the agent can take that many
# history: off              # leave out the earlier conversation; `user` keeps your side
# include: [docs/PLAN.md]   # up to 50 files of this repository to send with it

# quiet: true               # hide the lines that say what was restored or pinned
# compact_early: 120k       # Claude Code: compact when a turn ends above this size; or: manual
# instant: true             # compact with no summary and no wait; no real API has seen it yet
# local: true               # for you alone: `sync` moves this setup to .compactkit-local/
# ignore: [rules-cut]       # findings that `compactkit doctor` leaves out, by id

# What a bare `compactkit launch` starts.
# launch:
#   layout: panes           # or: windows
#   agents:
#     - {agent: claude, name: api, window: 300k}
#     - {agent: codex}
