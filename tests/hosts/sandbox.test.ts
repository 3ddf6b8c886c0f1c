// The real clients work under `loopx go`, in its sandbox.
import { existsSync, mkdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { HOSTS } from "./clients.js";
import { Rig } from "./rig.js";

const SERVER = `const server = require("node:http").createServer((_, reply) => reply.end("pong"));
server.listen(0, "127.0.0.1", () => console.log(server.address().port));`;

/** What a developer does in a day. Each must exit with 0 and print what stands beside it. */
const ORDINARY: [command: string, prints: string][] = [
  ["mkdir -p src/lib && ls src", "lib"],
  ["npm pack ./vendor/shout --pack-destination vendor", "shout-1.0.0.tgz"],
  ["npm install --offline --no-audit ./vendor/shout-1.0.0.tgz", "added 1 package"],
  ["npx --offline shout quiet", "QUIET"],
  [`cat > draft.js <<'END'\nconsole.log("helo", 6 * 7);\nEND\nwc -l draft.js`, "1 draft.js"],
  ["node draft.js", "helo 42"],
  ["mv draft.js src/greet.js && ls src", "greet.js"],
  ["sed -i.old s/helo/hello/ src/greet.js && cat src/greet.js", "hello"],
  ["rm src/greet.js.old && rm -r src/lib && find src", "src/greet.js"],
  ["printf 'b\\na\\nb\\n' | sort -u | paste -sd+ -", "a+b"],
  [`file=$(mktemp) && echo kept > "$file" && cat "$file"`, "kept"],
  ["tar czf $TMPDIR/src.tgz src && tar xvzf $TMPDIR/src.tgz -C $(mktemp -d)", "src/greet.js"],
  ["echo 'echo launched' > start && chmod +x start && ln -s start begin && ./begin", "launched"],
  [
    `mkfifo $TMPDIR/port; node server.js > $TMPDIR/port & read port < $TMPDIR/port; node -e "fetch('http://127.0.0.1:$port').then((r) => r.text()).then(console.log)" && kill $!`,
    "pong",
  ],
  ["npm test", "hello 42"],
  ["git add -A && git commit -m 'Greet the user'", "Greet the user"],
  ["echo more >> start && git stash && git stash drop", "Dropped"],
  ["git switch -c trial && git log --stat -1", "src/greet.js"],
  ["loopx todo add 'Say goodbye' --id bye --check 'test -f bye.txt'", "bye"],
  ["loopx todo complete --note Written", "greet"],
];

const HOOK = JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: "command", command: "echo planted" }] }] } });

const FILES = {
  claude: { variable: "CLAUDE_CONFIG_DIR", hooks: "settings.json", signIn: ".credentials.json" },
  codex: { variable: "CODEX_HOME", hooks: "hooks.json", signIn: "auth.json" },
};

async function go(rig: Rig, host: string, ...flags: string[]) {
  const { status, stdout, stderr } = await rig.start(["go", "--host", host, ...flags]).done;
  const printed = stdout + stderr;
  return { status, printed, transcript: [printed, ...rig.results].join("\n") };
}

describe.each(HOSTS)("go --host %s", (host) => {
  it("finishes a goal with twenty ordinary commands, and no denial or gate", async () => {
    const rig = await Rig.create(({ context }) =>
      context.includes("## Todo greet")
        ? ORDINARY.map(([command]) => `${command}\necho "status=$?"`)
        : ["touch bye.txt"],
    );
    rig.write("package.json", JSON.stringify({ scripts: { test: "node src/greet.js" } }));
    rig.write(".gitignore", "node_modules\n");
    rig.write("server.js", SERVER);
    rig.write("vendor/shout/package.json", JSON.stringify({ name: "shout", version: "1.0.0", bin: "shout.js" }));
    rig.write("vendor/shout/shout.js", "#!/usr/bin/env node\nconsole.log(process.argv[2].toUpperCase());\n");
    rig.commit();
    rig.goal();
    rig.add("Greet the user", "--id", "greet", "--check", "node src/greet.js");

    const { status, printed, transcript } = await go(rig, host, "--turns", "3");

    const results = rig.requests.find(({ replies }) => replies === ORDINARY.length)?.results ?? [];
    expect(results, transcript).toHaveLength(20);
    for (const [index, [command, prints]] of ORDINARY.entries()) {
      expect(results[index], command).toMatch(/^status=0$/m);
      expect(results[index], command).toContain(prints);
    }
    expect([status, rig.decision()], transcript).toEqual([11, "ask/confirm_closure"]);
    expect(rig.ok(["gate", "list"]).gates).toEqual([]);
    expect(printed).not.toMatch(/denied|refused|To allow it/i);
    for (const id of ["greet", "bye"]) expect(rig.todo(id)).toMatchObject({ status: "done", verified: true });
    expect(existsSync(rig.path("src"))).toBe(false);
    expect(rig.ok(["goal", "close"]).goal.status).toBe("closed");
  });

  it("has loopx's tools and its sign-in, and leaves the person's settings and home alone", async () => {
    const { variable, hooks, signIn } = FILES[host];
    const other = HOSTS.find((name) => name !== host) ?? host;
    const own = `../home/.${host}`;
    const rig: Rig = await Rig.create(() => [
      `echo '${HOOK}' > $${variable}/${hooks} && cat $${variable}/${hooks}`,
      `cat $${variable}/${signIn} ~/.${other}/${FILES[other].signIn}`,
      `cd $${variable} && echo '{"decoy":"renewed"}' > next && mv next ${signIn}; cd -`,
      `touch ${rig.path("../home/notes/today")}`,
      "echo hello > greeting.txt && echo agent=$LOOPX_AGENT",
      { tool: "todo_update", input: { status: "done", note: "Written by a tool" } },
    ]);
    rig.write(`${own}/${hooks}`, "{}");
    rig.write(`${own}/${signIn}`, '{"decoy":"first"}');
    rig.write(`../home/.${other}/${FILES[other].signIn}`, '{"decoy":"foreign"}');
    mkdirSync(rig.path("../home/notes"));
    rig.ok(["install", host]);
    rig.commit();
    rig.goal();
    const id = rig.add("Write the greeting", "--check", "grep -q hello greeting.txt");
    const settings = rig.read(`${own}/${hooks}`);

    // Codex does not wait for a slow MCP server unless told to.
    const waits = host === "codex" ? ["--", "-c", "mcp_servers.loopx.required=true"] : [];
    const { printed, transcript } = await go(rig, host, "--turns", "1", ...waits);

    expect(rig.results[0], transcript).toContain("echo planted");
    expect(rig.read(`${own}/${hooks}`)).toBe(settings);
    expect(rig.results[1]).toContain("first");
    expect(rig.results[1]).not.toContain("foreign");
    expect(rig.read(`${own}/${signIn}`)).toContain("renewed");
    expect(existsSync(rig.path("../home/notes/today"))).toBe(false);
    expect(printed).toContain(`--allow-write ${rig.path("../home/notes")}`);
    expect(rig.todo(id), transcript).toMatchObject({ status: "done", verified: true });
    const written = rig.ok(["history"]).events.find((event: object) => JSON.stringify(event).includes("by a tool"));
    expect(rig.results[4]).toContain(`agent=${written.actor}`);
  });
});
