import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";
import { callHook } from "./call-hook.js";

const BRIEF_PART = "prt_compactkit";
const MAY_PIN = /(pin|forget) ?[:：]/i;
const MAY_FORGET = /forget ?[:：]/i;
const RULES_FILE = fileURLToPath(new URL("../compactkit.local.md", import.meta.url));
const NO_REPLY = "compactkit did not answer, so nothing was restored. Run `compactkit doctor`.";

const typed = (parts) => parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
const wordsOf = (part) => part.metadata?.compactkit?.command ?? part.text;
const mentions = (pattern, parts) => typed(parts).some((part) => pattern.test(wordsOf(part)));
const timeOf = (message) => new Date(message.info.time.created).toISOString();
const isSummary = ({ info }) => info.summary === true && info.finish && !info.error;

export const Compactkit = async ({ client, directory }) => {
  const briefs = new Map(); // by session, so that compactkit runs once for each compaction
  const compacting = new Set();
  const shown = new Set();

  function show(message, variant) {
    if (variant === "warning" && shown.has(message)) return;
    shown.add(message);
    client.tui.showToast({ body: { message, variant } }).catch(() => {});
  }

  async function ask(event, payload) {
    const reply = await callHook(event, { ...payload, cwd: directory }, directory);
    if (reply.notice) show(reply.notice, "info");
    if (reply.systemMessage) show(reply.systemMessage, "warning");
    else if (event === "brief" && !reply.text) show(NO_REPLY, "warning");
    return reply.text;
  }

  // The main session, if this one is a subagent's.
  async function parentOf(id) {
    const { data } = await client.session.get({ path: { id } });
    if (!data.parentID) return undefined;
    return (await parentOf(data.parentID)) ?? data.parentID;
  }

  // The times of the messages that an earlier plugin has changed. OpenCode stores only the originals.
  async function rewritten(id, messages) {
    const { data } = await client.session.messages({ path: { id } });
    const stored = data.flatMap((message) => message.parts);
    const originals = new Map(stored.map((part) => [part.id, part]));
    const isChanged = (part) => originals.has(part.id) && !keepsTexts(part, originals.get(part.id));
    return messages.filter((message) => message.parts.some(isChanged)).map(timeOf);
  }

  async function briefFor(session, summary, messages) {
    const prompts = messages.filter(({ info }) => info.role === "user");
    const forgets = prompts.filter(({ parts }) => mentions(MAY_FORGET, parts));
    const key = [summary, ...forgets].map(({ info }) => info.id).join();
    if (briefs.get(session)?.key !== key) {
      const text = await ask("brief", {
        session,
        key,
        parent: await parentOf(session),
        kept_since: messages.map(timeOf).toSorted()[0],
        rewritten: await rewritten(session, messages),
      });
      briefs.set(session, { key, text });
    }
    return briefs.get(session).text;
  }

  // Runs before each request, and on what is about to be summarised, which holds no summary.
  async function addBrief(_input, { messages }) {
    const session = messages[0]?.info.sessionID;
    if (compacting.delete(session)) {
      const times = await rewritten(session, messages);
      if (times.length) await ask("rewritten", { rewritten: times });
    }
    const summary = messages.find(isSummary);
    const request = messages.find(({ info }) => info.id === summary?.info.parentID);
    if (!request) return;
    if (request.parts.some((part) => part.id === BRIEF_PART)) return; // another setup's plugin came first
    const text = await briefFor(session, summary, messages);
    if (text) request.parts.push(addedPart(BRIEF_PART, request.info, text));
  }

  async function handlePrompt({ sessionID: session }, { message, parts }) {
    // `opencode run` puts quotes around a prompt. The terminal interface does not, and runs plugins in a worker.
    const quoted = typed(parts).filter((part) => part.text.startsWith('"'));
    if (!isMainThread) mark(quoted, { verbatim: true });

    const parent = await parentOf(session);
    if (parent) {
      const text = await ask("subagent", { parent, message: message.id });
      const lastId = `${parts.at(-1).id}0`; // parts are sorted by id
      if (text) parts.push(addedPart(lastId, message, text));
    } else if (mentions(MAY_PIN, parts)) {
      await ask("pin", { session, message: message.id, parts: typed(parts) });
    }
  }

  // An error in a hook would end the user's turn.
  const showError = (error) => show(`compactkit: ${error}`, "warning");
  const guarded = (hook) => (input, output) => hook(input, output).catch(showError);

  return {
    config: addLocalRules,
    "shell.env": addSessionId,
    "command.execute.before": guarded(markCommand),
    "chat.message": guarded(handlePrompt),
    "experimental.session.compacting": guarded(async ({ sessionID }) => compacting.add(sessionID)),
    "experimental.chat.messages.transform": guarded(addBrief),
  };
};

// OpenCode stores a command's template like a typed prompt, though a repository may have written it.
async function markCommand(input, { parts }) {
  mark(typed(parts), { command: `/${input.command} ${input.arguments}` });
}

async function addLocalRules(config) {
  config.instructions = [...(config.instructions ?? []), RULES_FILE];
}

async function addSessionId({ sessionID }, { env }) {
  if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
}

// A plugin that only adds to a text hides nothing.
function keepsTexts(part, original) {
  const texts = textsOf(part);
  return textsOf(original).every((text, index) => texts[index].includes(text));
}

function textsOf({ text, state }) {
  const texts = [text, JSON.stringify(state?.input), state?.output, state?.error];
  return texts.map((each) => each ?? "");
}

// OpenCode stores a part's metadata, and sends it to no model.
function mark(parts, facts) {
  for (const part of parts) {
    const compactkit = { ...part.metadata?.compactkit, ...facts };
    part.metadata = { ...part.metadata, compactkit };
  }
}

function addedPart(id, message, text) {
  return { id, sessionID: message.sessionID, messageID: message.id, type: "text", synthetic: true, text };
}
