import { existsSync, readFileSync } from "node:fs";
import { callHook } from "./call-hook.js";

const NAME = "compactkit";
const MARKER = "compactkit: restored after compaction";
const MAY_PIN = /(pin|forget) *[:：]/i;
const MAY_FORGET = /^[^a-z\n]*forget ?[:：]/im;
const LOCAL_RULES = new URL("../compactkit.local.md", import.meta.url);
const DEFAULT_RESERVE = 16384;
const NO_REPLY = "compactkit did not answer, so nothing was restored. Run `compactkit doctor`.";

export default function (pi) {
  restoreConversation(pi);
  markCommands(pi);
  applyWindow(pi);
  pi.on("before_agent_start", addLocalRules);
}

function restoreConversation(pi) {
  const tried = new Set();
  const warned = new Set();
  let pending = {}; // compactkit's reply at the start of the last compaction

  function warn(ctx, line) {
    if (line && !warned.has(line)) ctx.ui.notify(line, "warning");
    warned.add(line);
  }

  pi.on("input", async ({ text, source }, ctx) => {
    if (source === "extension") {
      pi.appendEntry(NAME, { notTyped: text }); // pi logs it like a prompt of the user's
    } else if (MAY_PIN.test(text)) {
      const reply = await ask("pin", { prompt: text }, ctx);
      warn(ctx, reply.systemMessage);
      show(ctx, reply);
    }
  });

  pi.on("session_before_compact", async (event, ctx) => {
    if (event.compactkitWasAsked) return; // by another setup's extension
    const { tokensBefore, settings, fileOps } = event.preparation;
    const projection = ctx.sessionManager.buildSessionProjection();
    const inContext = projection.entries.filter(({ messages }) => messages.length);
    const entries = inContext.map(({ sourceEntry }) => sourceEntry.id);
    const limit = ctx.model.contextWindow - settings.reserveTokens;
    // At an event of this name, the launcher says so if compactkit is missing.
    pending = await ask("mark", { entries, limit, tokens: tokensBefore, focus: event.customInstructions }, ctx);
    event.compactkitWasAsked = "record" in pending;
    if (!isOurs(pending.record)) return;
    const details = { readFiles: [...fileOps.read], modifiedFiles: [...fileOps.written, ...fileOps.edited] };
    return { compaction: { summary: pending.record, firstKeptEntryId: pending.first_kept, tokensBefore, details } };
  });

  pi.on("session_compact", ({ compactionEntry }, { ui }) => {
    // pi is about to draw the conversation anew, which would erase the line.
    if (compactionEntry.summary === pending.record) setTimeout(show, 0, { ui }, pending);
  });

  // The brief is logged as an entry that pi sends to no model. So it outlasts a restart, and follows its branch.
  async function briefFor(ctx) {
    const branch = ctx.sessionManager.getBranch();
    const position = branch.findLastIndex((entry) => entry.type === "compaction");
    const newest = branch.findLast((entry) => entry.type === "compaction" || forgets(entry) || briefIn(entry));
    if (briefIn(newest)) return briefIn(newest);
    if (tried.has(newest.id)) return undefined;
    tried.add(newest.id);
    const firstKept = branch.findIndex((entry) => entry.id === branch[position].firstKeptEntryId);
    const tailStart = firstKept < 0 ? position : firstKept;
    const lastDropped = branch[tailStart - 1];
    const reply = await ask("brief", { kept_after: lastDropped?.timestamp, why_not_instant: pending.why }, ctx);
    const problem = reply.systemMessage ?? pending.systemMessage ?? NO_REPLY;
    pending = {};
    if (!isOurs(reply.text)) return warn(ctx, problem);
    pi.appendEntry(NAME, { brief: reply.text });
    show(ctx, reply);
    return reply.text;
  }

  // pi logs a message as it was before an earlier extension changed or removed it. A brief must not bring that back.
  function logRewrites(messages, { sessionManager }) {
    const entries = sessionManager.buildSessionProjection().entries;
    const lastAnswer = entries.findLastIndex((entry) => entry.messages[0]?.role === "assistant");
    const unanswered = entries.slice(lastAnswer + 1);
    const logged = unanswered.map(({ sourceEntry }) => sourceEntry.data?.rewritten);
    for (const entry of unanswered) {
      const { id } = entry.sourceEntry;
      const [original] = entry.messages;
      if (!["user", "toolResult"].includes(original?.role) || logged.includes(id)) continue;
      const twins = messages.filter((each) => isSameMessage(each, original));
      if (twins.some((each) => textOf(each).includes(textOf(original)))) continue;
      const sent = { ...original, details: undefined, content: twins.map(textOf).join("\n") };
      pi.appendEntry(NAME, { rewritten: id, sent });
    }
  }

  pi.on("context", async ({ messages }, ctx) => {
    logRewrites(messages, ctx);
    const position = messages.findIndex((message) => message.role === "compactionSummary");
    if (position < 0 || isOurs(messages[position].summary)) return;
    if (messages.some((message) => message.isCompactkitBrief)) return; // from another setup's extension
    const text = await briefFor(ctx);
    if (!text) return;
    const { timestamp } = messages[position];
    const brief = { role: "user", content: [{ type: "text", text }], timestamp, isCompactkitBrief: true };
    return { messages: messages.toSpliced(position + 1, 0, brief) };
  });
}

const ask = (event, payload, { cwd, sessionManager }) =>
  callHook(event, { ...payload, cwd, log: sessionManager.getSessionFile() }, cwd);
const isOurs = (text) => typeof text === "string" && text.startsWith(MARKER);
const textOf = ({ content }) => (typeof content === "string" ? content : content.map(({ text }) => text).join("\n"));
const isSameMessage = (one, other) => ["role", "timestamp", "toolCallId"].every((key) => one[key] === other[key]);
const briefIn = (entry) => entry.customType === NAME && entry.data?.brief;
const typedIn = (message) => message.compactkitCommand?.replace(/^\S+/, "") ?? textOf(message);
const forgets = ({ message }) => message?.role === "user" && MAY_FORGET.test(typedIn(message));
const show = (ctx, { notice }) => notice && ctx.ui.notify(notice, "info");

// pi logs a prompt template like a typed prompt, though a repository may have written it. This adds what was typed.
function markCommands(pi) {
  let inputs = []; // those that have not become messages yet

  pi.on("input", ({ text }) => {
    const [firstWord] = text.split(/\s/, 1);
    const isCommand = pi.getCommands().some(({ name }) => firstWord === `/${name}`);
    inputs.push({ text, isCommand });
  });

  pi.on("message_end", ({ message }) => {
    if (message.role !== "user") return;
    const sent = textOf(message);
    // pi may add a paragraph about attached images.
    const plain = inputs.find(({ text }) => sent === text || sent.startsWith(`${text}\n\n`));
    const input = plain ?? inputs.find(({ isCommand }) => isCommand);
    inputs = inputs.filter((each) => each !== input);
    if (input?.isCommand) return { message: { ...message, compactkitCommand: input.text } };
  });

  pi.on("agent_end", (_event, ctx) => {
    if (!ctx.hasPendingMessages()) inputs = []; // the user may have taken some back
  });
}

// pi compacts a fixed number of tokens below the model's limit, and has no setting for a size. So this lowers the limit.
function applyWindow(pi) {
  const realLimits = new Map();

  function lowerLimit(_event, { model }) {
    const { compaction, compactkit } = pi.getSettings();
    const window = Number(process.env.COMPACTKIT_PI_WINDOW || compactkit?.window);
    const own = compaction?.modelOverrides?.[`${model?.provider}/${model?.id}`];
    const reserve = own?.reserveTokens ?? compaction?.reserveTokens ?? DEFAULT_RESERVE;
    const limit = window + reserve;
    if (!(window > 0 && limit < model?.contextWindow)) return;
    if (!realLimits.has(model)) realLimits.set(model, model.contextWindow);
    model.contextWindow = limit;
  }

  function restoreLimits() {
    for (const [model, limit] of realLimits) model.contextWindow = limit;
  }

  for (const event of ["session_start", "model_select", "turn_end"]) pi.on(event, lowerLimit);
  pi.on("session_shutdown", restoreLimits);
}

// pi has no instruction file for one user in one repository.
function addLocalRules({ systemPrompt }) {
  const rules = existsSync(LOCAL_RULES) ? readFileSync(LOCAL_RULES, "utf8").trim() : "";
  if (!systemPrompt.includes(rules)) return { systemPrompt: `${systemPrompt}\n\n${rules}` };
}
