// The operations that the library offers. Each name here is a promise to programs.

export { diff } from "./checkpoints/diff.js";
export { undo } from "./checkpoints/undo.js";
export { deliver } from "./deliver/deliver.js";
export { doctor } from "./doctor/doctor.js";
export { listEffects, reconcileEffect, runEffect } from "./effects/effects.js";
export { answerGate, approveGate, askGate, listGates, rejectGate, withdrawGate } from "./gates/gates.js";
export {
  abandonGoal,
  closeGoal,
  editGoal,
  listGoals,
  pauseGoal,
  resumeGoal,
  showGoal,
  startGoal,
} from "./goals/goals.js";
export { addNote, listNotes } from "./goals/notes.js";
export { quotaStatus, setQuota, spendSlot } from "./goals/quota.js";
export { addMonitor } from "./monitors/monitors.js";
export { pollMonitors } from "./monitors/poll.js";
export { applyPlan } from "./plans/apply.js";
export { exportPlan } from "./plans/export.js";
export { importWork } from "./plans/import.js";
export { backup, restore } from "./project/backup.js";
export { connect } from "./project/connect.js";
export { moveStore } from "./project/move.js";
export { checkFiles } from "./publish-check/check.js";
export { report, reviewPacket } from "./report/report.js";
export { workGraph } from "./status/graph.js";
export { evidenceLog, history } from "./status/history.js";
export { refreshState } from "./status/refresh.js";
export { shouldRun } from "./status/should-run.js";
export { status } from "./status/status.js";
export {
  addTodo,
  cancelTodo,
  editTodo,
  explainTodo,
  listTodos,
  reopenTodo,
  showTodo,
  splitTodo,
} from "./todos/todos.js";
export { listAgents, registerAgent } from "./turns/agents.js";
export { claimTodo, releaseTodo, renewLease } from "./turns/turns.js";
export { completeTodo, handOffTodo, updateTodo } from "./turns/writeback.js";
