import { MemoryStore } from "../../src/store/memory.js";
import { storeSuite } from "./suite.js";

storeSuite("memory", async () => {
  const store = new MemoryStore();
  return () => store;
});
