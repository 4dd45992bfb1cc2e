// compactkit's module for Claude Code. It compacts between turns: above `compact_early`, or on `compactkit compact`.
// With `instant`, it asks compactkit what to keep in place of a summary. `compactkit sync` wrote this file.

const POLL_MS = 1000;
const WARNING_SHARE = 0.9;
const KEEP_FILES_MS = 30 * 24 * 60 * 60 * 1000;
const FORMAT_VERSION = 1;
const memory = {
  isInteractive: false,
  printsLastResult: false,
  isDue: false,
  isWorking: false,
  hasWarned: false,
  tokens: 0,
  turns: 0,
  accepted: "",
  lastFault: "",
};

// Under managed settings, 2.1.358 keeps `session.compact`, `session.append` and `classic.*` from a user's module.
// The timer stands in for them there.
export function register(on) {
  on("session.start", async ($, event, next) => {
    memory.isInteractive = event.isInteractive;
    const result = await next(event);
    await guarded($, begin($));
    return result;
  });
  on("turn.start", ($, event, next) => {
    if (!event.agentId) {
      memory.isDue = false;
      memory.turns += 1;
    }
    return next(event);
  });
  on("session.append", { door: "tool-result" }, async ($, event, next) => {
    if (!event.agentId) await guarded($, measure($));
    return next(event);
  });
  on("turn.complete", async ($, event, next) => {
    const result = await next(event);
    // After Esc or an error the task is not finished, so that is no moment to compact.
    if (!event.agentId && event.reason === "answer") {
      await guarded($, endTurn($));
    }
    return result;
  });
  on("session.append", { door: "compaction" }, async ($, event, next) => {
    if (!event.agentId) await guarded($, noteCompaction($));
    return next(event);
  });
  on("session.compact", async ($, event, next) => {
    return (await guarded($, replaceSummary($, event))) ?? next(event);
  });
  on("session.end", async ($, event, next) => {
    memory.isDue = memory.hasWarned = false;
    memory.tokens = 0;
    if (!memory.printsLastResult) {
      await guarded($, dropRequest($, event.sessionId));
    }
    return next(event);
  });
}

// Returns nothing if the normal summary is to run.
async function replaceSummary($, event) {
  const { instant, folders } = await readOptions($);
  if (!instant) return undefined;
  if (event.trigger === "precompute") return { skip: "instant is on" };
  const { record, handles } = await askCompactkit($, event, folders);
  if (!record) return undefined;
  const kept = event.messages.filter(({ handle }) => handles.includes(handle));
  return { messages: [{ role: "user", text: record, toolUses: [] }, ...kept] };
}

// Runs only the launcher of the setup that installed this copy: a global copy must not run a repository's.
async function askCompactkit($, event, folders) {
  const scope = $.plugin.name.match(/local|global/)?.[0] ?? "team";
  const { transcriptPath, promptId, platform } = await $.session.info();
  const { context } = await $.session.usage({ breakdown: "summary" });
  const { rawMaxTokens, totalTokens, categories } = context.breakdown;
  const agent = (await $.agent.list()).find(({ id }) => id === event.agentId);
  const sizes = event.agentId
    ? { window: agent?.contextWindowSize, total: agent?.tokenCount, tokens: agent?.tokenCount }
    : { window: rawMaxTokens, total: totalTokens, tokens: categories.find(({ id }) => id === "messages")?.tokens };
  const input = {
    ...sizes,
    session_id: await $.session.id(),
    agent_id: event.agentId,
    prompt_id: promptId,
    transcript_path: transcriptPath,
    cwd: await $.session.cwd(),
    permission_mode: (await $.state.get({ plugin: "engine", key: "mode" })).value,
    trigger: event.trigger,
    instructions: event.instructions,
    handles: event.messages.map(({ handle }) => handle),
  };
  const powershell = `${await $.env.get("SystemRoot")}/System32/WindowsPowerShell/v1.0/powershell.exe`;
  const launcher =
    platform === "windows"
      ? [powershell, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", `${folders[scope]}/hook.ps1`]
      : ["/bin/sh", `${folders[scope]}/hook.sh`];
  const env = { CLAUDE_CODE_SESSION_ID: input.session_id, CLAUDE_PROJECT_DIR: await $.session.root() };
  const done = await $.process.run([...launcher, "claude", "instant", scope], { env, stdin: JSON.stringify(input) });
  return JSON.parse(done.stdout || "{}");
}

async function begin($) {
  await lead($);
  $.clock.every(POLL_MS, () => guarded($, poll($)));
  memory.printsLastResult = !memory.isInteractive && (await printsJson($));
  if (memory.printsLastResult) {
    memory.isDue = await measure($);
    await startIfWanted($);
  }
  await removeOldFiles($);
}

// `--output-format json` prints only the last result, so a compaction after the answer would take the answer's place.
// Such a run compacts before its prompt instead. So does a run whose arguments cannot be read, as on Windows.
async function printsJson($) {
  const script = "cat /proc/$PPID/cmdline || ps -ww -o args= -p $PPID";
  const done = await $.process.run(["sh", "-c", script]).catch(() => undefined);
  return done?.exitCode !== 0 || /--output-format\Wjson/.test(done.stdout);
}

async function endTurn($) {
  const isAbove = await measure($);
  if (memory.printsLastResult) return;
  memory.isDue = isAbove;
  await startIfWanted($);
}

// Returns whether the context is above the size, and has been below it since the last compaction.
async function measure($) {
  const tokens = await readTokens($);
  const { size, quiet } = await readOptions($);
  if (typeof size !== "number" || !tokens || !(await isLeader($))) return false;
  const held = await stateFile($, "held");
  if (await $.fs.exists(held)) {
    if (tokens > size) return false;
    // Tools that run side by side each get here.
    await $.fs.remove(held).catch(() => {});
  }
  if (tokens >= size * WARNING_SHARE && !memory.hasWarned && !quiet) {
    memory.hasWarned = true;
    const plan = `It is compacted when a turn ends above ${thousands(size)}.`;
    $.ui.log(`The context has ${thousands(tokens)} tokens. ${plan}`);
  }
  return tokens > size;
}

// The count is absent from a compaction until the next response. Under managed settings that is its only sign.
async function readTokens($) {
  const { tokens } = (await $.session.usage()).context;
  const wasCompacted = memory.tokens && !tokens;
  memory.tokens = tokens;
  if (wasCompacted) await noteCompaction($);
  return tokens;
}

// The mark is a file, since each prompt in print mode is a new process.
async function noteCompaction($) {
  memory.isDue = memory.hasWarned = false;
  if (typeof (await readOptions($)).size !== "number") return;
  await writeState($, await stateFile($, "held"), {});
}

async function poll($) {
  const before = memory.tokens;
  if ((await readTokens($)) !== before) await measure($);
  if (!(await readRequest($)) && !memory.isDue) return;
  const { state } = await $.session.info();
  if (state?.status === "idle") await startIfWanted($);
}

// In print mode the compaction must be asked for before the turn's handler returns, and can run only after that.
async function startIfWanted($) {
  const request = await readRequest($);
  const { state } = await $.session.info();
  if (memory.isWorking || state?.status === "waiting") return;
  if (!request && !memory.isDue) return;
  memory.isWorking = true;
  const work = compactAndReply($, request).finally(() => {
    memory.isWorking = false;
  });
  $.session.waitUntil(guarded($, work));
}

async function compactAndReply($, request) {
  const turns = memory.turns;
  const failure = await compact($, request?.focus || undefined);
  memory.isDue = false;
  // A waiting prompt started first. The end of its turn is the next chance.
  if (failure && memory.turns > turns) return;
  if (failure) $.ui.log(`Did not compact: ${failure}`);
  else await noteCompaction($);
  // `report` knows an early compaction by this line. In print mode, the log names this plugin instead.
  if (!failure && memory.isInteractive) $.ui.log("Compacted early.");
  if (request) await finish($, request, failure ? "failed" : "done", failure);
}

// Returns why there was no compaction, or nothing if there was one.
async function compact($, focus) {
  try {
    // From a timer, `$.session.compact` would skip this module's own handler.
    if (memory.isInteractive && !(await readOptions($)).instant) {
      return (await $.session.compact({ instructions: focus })).skip;
    }
    // Print mode refuses `$.session.compact`, but runs a queued command before it exits.
    // The command has a text only if it fails.
    return (await $.command.run({ command: "compact", args: focus })).text;
  } catch (error) {
    return error.message;
  }
}

// The request that waits for this session, if any. The first reading tells the sender that it has arrived.
async function readRequest($) {
  const request = await readJson($, await stateFile($, "request"));
  if (!request || !(await isLeader($))) return undefined;
  if (request.version !== FORMAT_VERSION) {
    return finish($, request, "failed", "run `compactkit sync` to update it");
  }
  if (!memory.isWorking && !(Date.now() < request.expires_ms)) {
    return finish($, request, "expired");
  }
  if (memory.accepted !== request.id) {
    memory.accepted = request.id;
    await reply($, request, "accepted");
  }
  return request;
}

async function finish($, request, status, detail) {
  await reply($, request, status, detail);
  const path = await stateFile($, "request");
  const newest = await readJson($, path);
  if (newest && newest.id === request.id) await $.fs.remove(path);
}

async function reply($, request, status, detail) {
  const path = await stateFile($, "reply");
  await writeState($, path, { id: request.id, status, detail });
}

async function dropRequest($, session) {
  const path = `${await stateFolder($)}/${session}.request.json`;
  if ((await $.fs.exists(path)) && (await isLeader($))) await $.fs.remove(path);
}

// Each setup installs a copy of this module. They all read the same options, and only the last to start acts.
async function lead($) {
  await $.env.set("COMPACTKIT_EARLY_LEADER", $.plugin.root);
}

async function isLeader($) {
  const leader = await $.env.get("COMPACTKIT_EARLY_LEADER");
  if (leader === $.plugin.root) return true;
  // If that copy was uninstalled, this one takes over from the next call on.
  if (!(await $.fs.exists(`${leader}/hooks/hooks.json`))) await lead($);
  return false;
}

// The narrowest setup that has a value decides, as in compactkit's core/project.py.
async function readOptions($) {
  const start = await $.session.root();
  const marks = [".compactkit", ".compactkit-local", ".git"];
  const root = (await findAbove($, start, marks)) ?? start;
  const top = await findAbove($, root, [".git"]);
  const main = top && (await $.session.repo())?.root;
  const config =
    (await $.env.get("XDG_CONFIG_HOME")) || `${await homeFolder($)}/.config`;
  const folders = {
    global: `${config}/compactkit`,
    team: `${root}/.compactkit`,
    local: `${main ? main + root.slice(top.length) : root}/.compactkit-local`,
  };
  const merged = { folders };
  for (const folder of Object.values(folders)) {
    const options = await readJson($, `${folder}/options.json`);
    merged.size = options?.compact_early ?? merged.size;
    merged.instant = options?.instant ?? merged.instant;
    merged.quiet ||= options?.quiet;
  }
  return merged;
}

async function findAbove($, folder, names) {
  for (const name of names) {
    if (await $.fs.exists(`${folder}/${name}`)) return folder;
  }
  const parent = folder.replace(/[\\/][^\\/]*$/, "");
  return parent && parent !== folder ? findAbove($, parent, names) : undefined;
}

async function removeOldFiles($) {
  const folder = await stateFolder($);
  if (!(await $.fs.exists(folder))) return;
  for (const { name, mtimeMs } of await $.fs.list(folder)) {
    if (Date.now() - mtimeMs < KEEP_FILES_MS) continue;
    // Another session may have removed it first.
    await $.fs.remove(`${folder}/${name}`).catch(() => {});
  }
}

async function stateFile($, kind) {
  return `${await stateFolder($)}/${await $.session.id()}.${kind}.json`;
}

async function stateFolder($) {
  const state = await $.env.get("XDG_STATE_HOME");
  return `${state || `${await homeFolder($)}/.local/state`}/compactkit/compact`;
}

async function homeFolder($) {
  const isWindows = (await $.session.info()).platform === "windows";
  return (isWindows && (await $.env.get("USERPROFILE"))) || $.env.get("HOME");
}

async function readJson($, path) {
  if (!(await $.fs.exists(path))) return undefined;
  try {
    return JSON.parse((await $.fs.read(path)).trim() || "{}");
  } catch (error) {
    // Another copy of the module may have removed the file meanwhile.
    if (!(await $.fs.exists(path))) return undefined;
    throw new Error(`${path}: ${error.message}`, { cause: error });
  }
}

async function writeState($, path, facts) {
  await $.fs.write(path, JSON.stringify({ version: FORMAT_VERSION, ...facts }));
}

// A fault is shown once, and leaves Claude Code to compact at its window.
async function guarded($, work) {
  try {
    return await work;
  } catch (error) {
    if (error.message !== memory.lastFault) {
      $.ui.log(`Failed: ${error.message}. Run \`compactkit doctor\`.`);
    }
    memory.lastFault = error.message;
    return undefined;
  }
}

function thousands(tokens) {
  return `${Math.round(tokens / 1000)}k`;
}
