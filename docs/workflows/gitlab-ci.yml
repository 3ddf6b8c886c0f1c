# Copy to .gitlab-ci.yml and add a pipeline schedule. See docs/postgres.md for the variables.
# A schedule runs one worker, or three if it sets LOOPX_MATRIX to "true".
.loopx:
  image: node:22
  timeout: 45m
  variables:
    # loopx looks in the history for the commits that a todo builds on.
    GIT_DEPTH: "0"
  before_script:
    - npm install --prefix "$HOME/loopx" "${LOOPX_GIT_URL:?}"
    - export PATH="$HOME/loopx/node_modules/.bin:$PATH"
  script:
    # 10, 11 and 12 mean wait, ask and stop. They are not failures.
    - loopx run --once --timeout 30m -- ./agent.sh || case $? in 10 | 11 | 12) ;; *) exit 1 ;; esac
    - |
      git config user.name loopx
      git config user.email loopx@example.invalid
      git add --all
      git diff --cached --quiet || git commit --message "Take a loopx turn"
      # A merge keeps the commit that the evidence names; a rebase would replace it.
      for _ in 1 2 3 4 5; do
        git pull --no-rebase --no-edit origin "$CI_COMMIT_BRANCH" || break
        git push origin "HEAD:refs/heads/$CI_COMMIT_BRANCH" && exit 0
      done
      git push origin "HEAD:refs/heads/loopx-unmerged/$(git rev-parse --short HEAD)"
      exit 1

turn:
  extends: .loopx
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $LOOPX_MATRIX != "true"

workers:
  extends: .loopx
  parallel: 3
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $LOOPX_MATRIX == "true"
