#!/usr/bin/env bash
# One CI job: a turn on the goal's branch, a push, and a pull request. The recipes beside this file run it from the
# installed package, in a checkout of the default branch. Its arguments are flags of `loopx run`.
# It pushes only to loopx/GOAL and loopx-unmerged/GOAL/*, and writes no token to a file, where the worker could read it.
set -euo pipefail
export FORGE_TOKEN=${GITHUB_TOKEN:-${GITLAB_TOKEN:?Set GITHUB_TOKEN or GITLAB_TOKEN.}}
base=${GITHUB_REF_NAME:-$CI_COMMIT_BRANCH}
artifact=.loopx/artifact

fail() { echo "$1" >&2 && exit 1; }
ask() { loopx gate ask --blocks-goal --id "unpushed-$(date +%s)-$RANDOM" "$1 Then answer."; }
# Prints a JavaScript expression, in which `it` is loopx's JSON on standard input, and shows loopx's error if there is one.
pick() { node -p "const it = JSON.parse(fs.readFileSync(0, 'utf8')); if (it.error) console.error(it.error.message); $1"; }
# The exit codes 10, 11 and 12 mean wait, ask and stop.
deciding() { "$@" || case $? in 10 | 11 | 12) ;; *) return 1 ;; esac }
decision() { GITHUB_STEP_SUMMARY='' deciding loopx quota should-run --json; }
# Hooks are off because a project may keep them among the files that the worker edits.
git() {
  # shellcheck disable=SC2016
  command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c user.name=loopx -c user.email=loopx@example.invalid \
    -c credential.helper= -c credential.helper='!f() { echo username=loopx; echo "password=$FORGE_TOKEN"; }; f' "$@"
}
# A merge keeps the commits that evidence names, and a rebase would replace them.
merge() { git merge --quiet --no-edit "$1" || { git merge --abort; return 1; }; }
fetch() { git fetch --quiet --prune origin '+refs/heads/*:refs/remotes/origin/*'; }
is_pushed() { git show-ref --quiet --verify "refs/remotes/origin/$branch"; }

push() {
  # Another job may push between the fetch and the push.
  for _ in 1 2 3 4 5; do
    fetch || continue
    if is_pushed; then merge "origin/$branch" || break; fi
    git push --quiet origin "HEAD:refs/heads/$branch" && return
  done
  return 1
}

# If the job fails between its turn and its push, the work is kept, a person is asked, and the todo is not done.
# shellcheck disable=SC2329
undelivered() {
  set +e
  local spare kept="No copy of the work could be kept."
  spare=$unmerged/$(git rev-parse --short HEAD)
  if git bundle create --quiet "$artifact/work.bundle" HEAD "^$start"; then
    kept="The work is only in its artifact, as work.bundle. Push that to $branch, or the next job starts again."
    git push --quiet origin "HEAD:refs/heads/$spare" && kept="The work is on $spare, and the next job goes on from it."
  fi
  ask "CI $job could not push${todo:+ the work of $todo} to $branch. $kept Let jobs push there, or merge the work if it conflicts."
  [ -z "$todo" ] || loopx todo reopen "$todo" --note "Its work did not reach $branch."
  exit 1
}

if [ -n "${GITLAB_CI:-}" ]; then
  job="job $CI_JOB_ID"
  # GitLab's runner leaves the job's token in the remote's address, or in a file that the settings include.
  git remote set-url origin "$CI_PROJECT_URL.git"
  rm -f "$CI_PROJECT_DIR.tmp/.gitlab-runner.ext.conf"
else
  job="run $GITHUB_RUN_ID"
fi

LOOPX_GOAL=$(decision | pick 'it.decision === "stop" ? (console.error(it.message), "") : it.goal_id')
[ -n "$LOOPX_GOAL" ] || exit 0
export LOOPX_GOAL
waiting=$(loopx gate list --json --limit 0 | pick 'it.gates.filter(({ id }) => id.startsWith("unpushed-")).map((gate) => gate.id + ": " + gate.question).join("\n")')
[ -z "$waiting" ] || fail "$waiting"
branch=$(loopx goal show --json | pick it.delivery_branch)
unmerged=loopx-unmerged/${branch#loopx/} start=$(git rev-parse HEAD) todo='' status=0
mkdir -p "$artifact"

fetch
if is_pushed; then
  git switch --quiet --detach "origin/$branch"
  merge "$start" || echo "$branch conflicts with $base, so this turn goes on without the latest commits of $base."
fi
spares=$(git for-each-ref --format='%(refname:lstrip=3)' "refs/remotes/origin/$unmerged/")
for spare in $spares; do
  merge "origin/$spare" || { ask "The work on $spare conflicts with $branch. Merge it there, or delete it."; exit 1; }
done

# A job that is cancelled ends its turn, and still pushes the work.
exec 3> >(trap '' INT TERM && tee "$artifact/run.log")
logger=$!
loopx run --once --json "$@" 2>&3 >"$artifact/run.json" 3>&- &
runner=$!
exec 3>&-
trap 'status=1; kill "$runner" 2>/dev/null || true' INT TERM
trap undelivered EXIT
# A signal ends a wait early.
while kill -0 "$runner" 2>/dev/null; do wait "$runner" || true; done
deciding wait "$runner" || status=1
wait "$logger" || true
todo=$(pick 'it.turns?.at(-1)?.turn.todo_id ?? ""' <"$artifact/run.json")
loopx logs >"$artifact/turn.log" 2>&1 || true

# Unfinished work is pushed too, so that the next job can go on from it. Files that a goal calls private stay here.
private=$({ loopx check --json --limit 0 || true; } | pick 'it.findings.filter(({ kind }) => kind === "private_file").map(({ path }) => path).join("\n")')
git add --all
[ -z "$private" ] || git --literal-pathspecs reset --quiet --pathspec-from-file=- <<<"$private"
git diff --cached --quiet || git commit --quiet --message "Take a turn on ${todo:-$LOOPX_GOAL}"
if [ "$(git rev-parse HEAD)" != "$start" ]; then push; fi
trap - EXIT
for spare in $spares; do git push --quiet origin --delete "$spare" || true; done

if ! git diff --quiet "$start...HEAD"; then
  loopx review-packet >"$artifact/review.md"
  node "$(dirname "$0")/pull-request.mjs" "$branch" "$base" "$(loopx goal show --json | pick it.goal.objective)" <"$artifact/review.md"
fi

# A job fails when no later one can go on without a person, unless only closing the goal is left.
stuck=$(decision | pick '(it.decision === "ask" && it.reason !== "confirm_closure") || /^git pull/.test(it.next) ? it.message : ""')
[ -z "$stuck" ] || fail "$stuck"
exit "$status"
