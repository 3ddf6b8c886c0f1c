export { invocationOf, wantsJson, withPythonFields } from "../python-dialect/dialect.js";
