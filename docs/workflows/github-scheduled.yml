# One turn every half hour. Copy to .github/workflows/, and see docs/postgres.md for the settings.
name: loopx turn
on:
  schedule:
    - cron: "7,37 * * * *"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: loopx-turn
jobs:
  turn:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # loopx looks in the history for the commits that a todo builds on.
          fetch-depth: 0
          # The token would otherwise stay in .git/config, where the worker could read it.
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install
        env:
          LOOPX_GIT_URL: ${{ vars.LOOPX_GIT_URL }}
          LOOPX_SETUP: ${{ vars.LOOPX_SETUP }}
        run: |
          npm install --prefix "$HOME/loopx" --allow-git=root "${LOOPX_GIT_URL:?}"
          bash "$HOME/loopx/node_modules/loopx/docs/workflows/install.sh"
          printf '%s\n' "$HOME/loopx/node_modules/.bin" "$HOME/loopx/bin" >> "$GITHUB_PATH"
      - name: Take a turn and deliver it
        env:
          LOOPX_STORE: ${{ secrets.LOOPX_STORE }}
          LOOPX_STORE_PROJECT: ${{ vars.LOOPX_STORE_PROJECT }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          # For the pull request to start your other workflows by itself, give an app's token or your own.
          GITHUB_TOKEN: ${{ github.token }}
        run: bash "$HOME/loopx/node_modules/loopx/docs/workflows/job.sh" --sandbox --timeout 30m --host claude
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: loopx-${{ github.run_attempt }}
          path: .loopx/artifact/
          include-hidden-files: true
