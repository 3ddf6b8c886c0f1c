// The operations that the library offers. Each name here is a promise to programs.
export { backup, restore } from "./backup.js";
export { connect } from "./connect.js";
export { doctor } from "./doctor/doctor.js";
export { listEffects, reconcileEffect, runEffect } from "./effects.js";
export { answerGate, approveGate, askGate, listGates, rejectGate, withdrawGate } from "./gates.js";
export { abandonGoal, closeGoal, editGoal, listGoals, pauseGoal, resumeGoal, showGoal, startGoal } from "./goals.js";
export { evidenceLog, history } from "./history.js";
export { addMonitor, pollMonitors } from "./monitors.js";
export { checkFiles } from "./publish-check/check.js";
export { quotaStatus, setQuota, spendSlot } from "./quota.js";
export { refreshState } from "./refresh.js";
export { report, reviewPacket } from "./report/report.js";
export { addNote, listAgents, listNotes, registerAgent } from "./roster.js";
export { shouldRun } from "./should-run.js";
export { status } from "./status.js";
export { addTodo, cancelTodo, editTodo, explainTodo, listTodos, reopenTodo, showTodo, splitTodo } from "./todos.js";
export { claimTodo, releaseTodo, renewLease } from "./turns.js";
export { completeTodo, handOffTodo, updateTodo } from "./writeback.js";
