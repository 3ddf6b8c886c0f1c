import type { ProviderCall } from "../../kernel/model.js";
import { usageError } from "../../system/errors.js";
import { secretValues } from "../../system/secrets.js";
import type { Session } from "../core/session.js";

/** A provider's input goes into the journal as it is, since it has to be given again later. */
export function storedCall({ env }: Session, provider: string, input: ProviderCall["input"] = {}): ProviderCall {
  const text = JSON.stringify(input);
  if (secretValues(env).some((secret) => text.includes(secret))) {
    throw usageError(
      "--input holds the value of a secret variable, and would be stored. Let the extension read the variable itself.",
    );
  }
  return { provider, input };
}
