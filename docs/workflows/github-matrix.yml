# Three workers every hour, each on a todo of its own. Copy to .github/workflows/, and see docs/postgres.md for the settings.
name: loopx workers
on:
  schedule:
    - cron: "7 * * * *"
  workflow_dispatch:
permissions:
  contents: write
concurrency: loopx-workers
env:
  LOOPX_STORE: ${{ secrets.LOOPX_STORE }}
  LOOPX_STORE_PROJECT: ${{ vars.LOOPX_STORE_PROJECT }}
jobs:
  turn:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        worker: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          # loopx looks in the history for the commits that a todo builds on.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install loopx
        env:
          LOOPX_GIT_URL: ${{ vars.LOOPX_GIT_URL }}
        run: |
          npm install --prefix "$RUNNER_TEMP/loopx" "${LOOPX_GIT_URL:?}"
          echo "$RUNNER_TEMP/loopx/node_modules/.bin" >> "$GITHUB_PATH"
      - name: Decide
        id: decide
        # 10, 11 and 12 mean wait, ask and stop. They are not failures.
        run: loopx quota should-run || case $? in 10 | 11 | 12) ;; *) exit 1 ;; esac
      - name: Take a turn
        if: steps.decide.outputs.should_run == 'true'
        run: loopx run --once --timeout 30m -- ./agent.sh || case $? in 10 | 11 | 12) ;; *) exit 1 ;; esac
      - name: Push the work
        if: steps.decide.outputs.should_run == 'true'
        run: |
          git config user.name loopx
          git config user.email loopx@example.invalid
          git add --all
          git diff --cached --quiet || git commit --message "Take a loopx turn"
          # A merge keeps the commit that the evidence names; a rebase would replace it.
          for _ in 1 2 3 4 5; do
            git pull --no-rebase --no-edit origin "$GITHUB_REF_NAME" || break
            git push origin "HEAD:$GITHUB_REF_NAME" && exit 0
          done
          git push origin "HEAD:refs/heads/loopx-unmerged/$(git rev-parse --short HEAD)"
          exit 1
