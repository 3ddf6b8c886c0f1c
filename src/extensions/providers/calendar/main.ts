import { useProxy } from "../../proxy.js";
import { serve } from "../../serve.js";
import { agenda, create, findEvent } from "./caldav.js";

void serve(
  {
    command: { agenda },
    effect: { create },
    readback: { create: findEvent },
  },
  useProxy,
);
