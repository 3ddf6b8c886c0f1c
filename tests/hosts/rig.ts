// A scratch repository in which `claude` and `codex` are the real clients, and their model is a script.
import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { stringify } from "smol-toml";
import { expect, onTestFinished } from "vitest";
import { type CallOptions, Sandbox } from "../support/sandbox.js";
import { clientPath, HOSTS, type Host, installClients } from "./clients.js";
import { type ModelRequest, type Script, startModel } from "./model.js";

export class Rig extends Sandbox {
  requests: ModelRequest[] = [];
  url = "";

  static async create(script: Script) {
    await installClients();
    const rig = new Rig();
    ({ url: rig.url, requests: rig.requests } = await startModel(script));
    for (const host of HOSTS) symlinkSync(clientPath(host), rig.path(`../bin/${host}`));
    mkdirSync(rig.path("../tmp"), { mode: 0o700 });
    rig.configureCodex();
    return rig;
  }

  configureCodex(settings: object = {}) {
    const off = (...names: string[]) => Object.fromEntries(names.map((name) => [name, false]));
    const provider = {
      name: "scripted",
      base_url: `${this.url}/v1`,
      env_key: "SCRIPTED_API_KEY",
      wire_api: "responses",
    };
    const config = {
      model: "scripted-model",
      model_provider: "scripted",
      model_providers: { scripted: { ...provider, request_max_retries: 0, stream_max_retries: 0 } },
      check_for_update_on_startup: false,
      web_search: "disabled",
      analytics: { enabled: false },
      feedback: { enabled: false },
      otel: { metrics_exporter: "none" },
      features: off(
        "apps",
        "plugins",
        "remote_plugin",
        "daemon_auto_start",
        "daemon_updates",
        "in_app_updates",
        "api_key_model_discovery",
      ),
      // The scratch folder is under /tmp, which the sandbox would otherwise leave writable. TMPDIR stands in for it.
      sandbox_workspace_write: { exclude_slash_tmp: true },
      ...settings,
    };
    this.write("../home/.codex/config.toml", stringify(config));
  }

  override env(options: CallOptions = {}) {
    const clients = {
      ANTHROPIC_BASE_URL: this.url,
      ANTHROPIC_API_KEY: "dummy",
      SCRIPTED_API_KEY: "dummy",
      CLAUDE_CONFIG_DIR: this.path("../home/.claude"),
      CODEX_HOME: this.path("../home/.codex"),
      TMPDIR: this.path("../tmp"),
      CLAUDE_CODE_TMPDIR: this.path("../tmp"),
      XDG_RUNTIME_DIR: this.path("../tmp"),
      CLAUDE_CODE_MAX_RETRIES: "0",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_AUTOUPDATER: "1",
      // Whatever these settings miss ends at the scripted server.
      HTTPS_PROXY: this.url,
      HTTP_PROXY: this.url,
      NO_PROXY: "127.0.0.1",
    };
    return super.env({ ...options, env: { ...clients, ...options.env } });
  }

  /** `loopx run --json`, without blocking the server, which is in this process. */
  async drive(args: string[], options?: CallOptions) {
    const { status, stdout, stderr } = await this.start(["--json", "run", ...args], options).done;
    expect(stdout, stderr).toMatch(/^\{.*\}\n$/);
    const told = this.requests.map(({ results }) => results.at(-1) ?? "").join("\n");
    return { status, stderr, body: JSON.parse(stdout), transcript: `${stdout}${stderr}\n${told}` };
  }

  /** Runs a client by itself, as a user would, and gives what it printed. It must exit 0. */
  client(host: Host, args: string[], prompt: string) {
    return new Promise<string>((resolve, reject) => {
      const options = { cwd: this.dir, env: this.env(), timeout: 120_000 };
      const child = execFile(clientPath(host), args, options, (error, stdout) =>
        error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
      );
      child.stdin?.end(prompt);
      onTestFinished(() => void child.kill());
    });
  }

  /** The prompt of each conversation, with whatever the client added to it. */
  get prompts() {
    return this.requests.filter(({ replies }) => replies === 0).map(({ context }) => context);
  }

  /** What the tools of the latest conversation gave back. */
  get results() {
    return this.requests.at(-1)?.results ?? [];
  }
}
