import { harmless } from "../../../capabilities/office/account.js";
import { serve } from "../../serve.js";
import { findSent, headers, inbox, read } from "./imap.js";
import { send } from "./smtp.js";

void serve({
  probe: { inbox: harmless(inbox) },
  command: { headers: harmless(headers), read: harmless(read) },
  effect: { send },
  readback: { send: harmless(findSent) },
});
