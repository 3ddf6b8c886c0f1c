// One Node process that runs many commands in turn. Most calls of the suite only fill or read a project,
// and starting Node costs several times what they do.
import { execFileSync, spawn } from "node:child_process";
import { closeSync, constants, fstatSync, mkdtempSync, openSync, read, readSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const SERVER = fileURLToPath(new URL("resident.cjs", import.meta.url));

/** Both ends of a pipe that blocks, which those of `spawn` do not. */
function pipeAt(path: string) {
  execFileSync("mkfifo", [path]);
  const both = openSync(path, constants.O_RDWR);
  const ends = { read: openSync(path, "r"), write: openSync(path, "w") };
  closeSync(both);
  return ends;
}

/** A file that the process writes to, and what was added since the last look. */
function outputAt(path: string) {
  const fd = openSync(path, "a+");
  let seen = 0;
  const take = () => {
    const added = Buffer.alloc(fstatSync(fd).size - seen);
    seen += readSync(fd, added, 0, added.length, seen);
    return added.toString();
  };
  return { fd, take };
}

/** The process ends when the pipe of requests closes, so it never outlives the tests. */
function start(bin: string, timeoutMs: number) {
  const folder = mkdtempSync(join(tmpdir(), "loopx-resident-"));
  const [requests, replies] = [pipeAt(join(folder, "requests")), pipeAt(join(folder, "replies"))];
  const [stdout, stderr] = [outputAt(join(folder, "stdout")), outputAt(join(folder, "stderr"))];
  rmSync(folder, { recursive: true });
  spawn(process.execPath, [SERVER, bin, String(timeoutMs)], {
    env: { LANG: "C.UTF-8" },
    stdio: ["ignore", stdout.fd, stderr.fd, requests.read, replies.write],
  }).unref();
  closeSync(requests.read);
  closeSync(replies.write);
  return { requests: requests.write, replies: replies.read, stdout, stderr };
}

type Resident = ReturnType<typeof start>;
type Options = { cwd: string; env: object; timeout: number };

/** The processes that wait for a command. There is a second only if two commands have overlapped. */
const idle: Resident[] = [];

function send(bin: string, args: string[], { cwd, env, timeout }: Options) {
  const resident = idle.pop() ?? start(bin, timeout);
  writeSync(resident.requests, `${JSON.stringify({ args, cwd, env })}\n`);
  return resident;
}

function resultOf(resident: Resident, [status, isLast = 1]: Buffer) {
  const { requests, replies, stdout, stderr } = resident;
  const result = { status: status ?? null, stdout: stdout.take(), stderr: stderr.take() };
  if (isLast) for (const fd of [requests, replies, stdout.fd, stderr.fd]) closeSync(fd);
  else idle.push(resident);
  return result;
}

/** Answers as `spawnSync` does. If the process dies, the status is null and the next call starts another. */
export function runResident(bin: string, args: string[], options: Options) {
  const resident = send(bin, args, options);
  const reply = Buffer.alloc(2);
  return resultOf(resident, reply.subarray(0, readSync(resident.replies, reply)));
}

/** The same without blocking, so that a server in this process can answer the command. */
export async function askResident(bin: string, args: string[], options: Options) {
  const resident = send(bin, args, options);
  const { buffer, bytesRead } = await promisify(read)(resident.replies, Buffer.alloc(2), 0, 2, null);
  return resultOf(resident, buffer.subarray(0, bytesRead));
}
