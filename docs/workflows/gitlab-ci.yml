# Copy to .gitlab-ci.yml and add a pipeline schedule. See docs/postgres.md for the variables.
# A schedule runs one worker, or three if it sets LOOPX_MATRIX to "true".
.loopx:
  image: node:22
  timeout: 60m
  variables:
    # loopx looks in the history for the commits that a todo builds on.
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
  script:
    - npm install --prefix "$HOME/loopx" --allow-git=root "${LOOPX_GIT_URL:?}"
    - bash "$HOME/loopx/node_modules/loopx/docs/workflows/install.sh"
    - export PATH="$HOME/loopx/node_modules/.bin:$HOME/loopx/bin:$PATH"
    # In a container that may not create namespaces, this fails with no_sandbox before it claims a todo.
    - bash "$HOME/loopx/node_modules/loopx/docs/workflows/job.sh" --sandbox --timeout 30m --host claude
  artifacts:
    when: always
    paths: [.loopx/artifact/]

turn:
  extends: .loopx
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $LOOPX_MATRIX != "true"

workers:
  extends: .loopx
  parallel: 3
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $LOOPX_MATRIX == "true"
