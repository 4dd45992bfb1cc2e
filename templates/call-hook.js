// compactkit wrote this file, and `compactkit sync` keeps it up to date unless you edit it.
import { execFile } from "node:child_process";

const SETUP = {};

// Gives an event to compactkit. Resolves to its JSON reply, or to {} if it is missing, slow or broken. Never rejects.
export function callHook(event, payload, cwd) {
  const powershell = `${process.env.SystemRoot}/System32/WindowsPowerShell/v1.0/powershell.exe`;
  const [program, ...options] =
    process.platform === "win32"
      ? [powershell, "-NoProfile", "-Command", SETUP.powershell.replace("<event>", event)]
      : ["/bin/sh", "-c", SETUP.sh.replace("<event>", event)];
  const limits = { cwd, timeout: SETUP.seconds * 1000, maxBuffer: 16 << 20, windowsHide: true };
  return new Promise((resolve, reject) => {
    const child = execFile(program, options, limits, (error, output) => (error ? reject(error) : resolve(output)));
    child.stdin.on("error", () => {}); // a launcher that is gone reads nothing
    child.stdin.end(JSON.stringify(payload));
  })
    .then((output) => ({ ...JSON.parse(output) }))
    .catch(() => ({}));
}
