import { harmless } from "../../../capabilities/office/account.js";
import { serve } from "../../serve.js";
import { agenda, create, findEvent } from "./caldav.js";

void serve({
  command: { agenda: harmless(agenda) },
  effect: { create },
  readback: { create: harmless(findEvent) },
});
