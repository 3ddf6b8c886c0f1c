/** What `loopx --help` prints: the commands that a newcomer needs, within 24 lines of 80 columns. */
export const SHORT_HELP = `Usage: loopx <command> [options]

Has an agent work on a goal while you are away, and proves what it did.

  go "GOAL"   Have an agent work on a goal until it is proved or needs you
  status      See what needs you, what is running and what was spent
  diff [ID]   See what the goal, a todo or a turn changed
  undo ID     Take back a todo or a turn, and keep all later work
  deliver     Bring the goal's branch up to date; --pr opens a pull request

  inbox       Answer the questions that wait for you
  stop        End the run and keep its work; "loopx go" goes on with it
  report      Read what was done, what is verified and what it cost
  dashboard   See all of this in a browser
  demo        Watch a scripted worker take a goal to its end, offline

A first night:
  loopx go "Clear the open bugs" --detach

More help:
  loopx help go      a command's flags, with examples
  loopx help --all   every command, the flags they share, and the exit codes
`;
