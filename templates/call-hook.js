// compactkit wrote this file, and `compactkit sync` keeps it up to date unless you edit it.
import { execFile } from "node:child_process";

const SETUP = {};
const MAX_REPLY_BYTES = 16 * 1024 * 1024;

// Gives an event to compactkit. Resolves to its JSON reply, or to {} if it is missing, slow or broken. Never rejects.
export function callHook(event, payload, cwd) {
  const [program, ...options] = hookCommand(event);
  const limits = { cwd, timeout: SETUP.seconds * 1000, maxBuffer: MAX_REPLY_BYTES, windowsHide: true };
  const printed = new Promise((resolve, reject) => {
    const child = execFile(program, options, limits, (error, output) => (error ? reject(error) : resolve(output)));
    child.stdin.on("error", () => {}); // a launcher that is gone reads nothing
    child.stdin.end(JSON.stringify(payload));
  });
  return printed.then((output) => ({ ...JSON.parse(output) })).catch(() => ({}));
}

function hookCommand(event) {
  if (process.platform !== "win32") return ["/bin/sh", "-c", SETUP.sh.replace("<event>", event)];
  const powershell = `${process.env.SystemRoot}/System32/WindowsPowerShell/v1.0/powershell.exe`;
  return [powershell, "-NoProfile", "-Command", SETUP.powershell.replace("<event>", event)];
}
