#!/usr/bin/env bash
# Prepares a Debian or Ubuntu machine for job.sh: the sandbox, the agent host and the project's dependencies.
# Its argument, if any, is the npm package of another host than Claude Code.
# It runs on the default branch's files, so no code that a worker wrote runs outside the sandbox before it is merged.
set -euo pipefail
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

as_root apt-get update -qq
as_root apt-get install -qq --yes bubblewrap
# Ubuntu 24.04 keeps user namespaces from bubblewrap. A hosted runner is thrown away, so the rule is lifted there alone.
if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ]; then
  as_root sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
fi

# npm 12 runs a package's install script only if it is named.
host=${1:-@anthropic-ai/claude-code}
npm install --global --prefix "$HOME/loopx" --allow-scripts="$host" "$host"

if [ -n "${LOOPX_SETUP:-}" ]; then
  bash -ec "$LOOPX_SETUP"
elif [ -f package-lock.json ] || [ -f npm-shrinkwrap.json ]; then
  npm ci
else
  echo "There is no npm lock file. If the project has dependencies, set LOOPX_SETUP to the command that installs them."
fi
