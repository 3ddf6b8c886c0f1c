// Sending one draft: to all of its recipients or to none.
import { Readable } from "node:stream";
import MailComposer from "nodemailer/lib/mail-composer";
import { encodeWord } from "nodemailer/lib/mime-funcs";
import SMTPConnection from "nodemailer/lib/smtp-connection";
import { requireOwnKey } from "../../account.js";
import { type Mail, mailSchema } from "../../outgoing.js";
import type { Reply, Request } from "../../protocol.js";
import { failure, inputAs } from "../../serve.js";
import { login, smtpOptions } from "./settings.js";

function compose({ from, to, cc, subject, body, message_id, in_reply_to }: Mail): Promise<Buffer> {
  const thread = { messageId: message_id, inReplyTo: in_reply_to, references: in_reply_to };
  // Text that looks like a MIME encoded word is encoded itself. A mail client would otherwise decode it, and show other
  // words than were approved.
  const literal = subject.includes("=?") ? encodeWord(subject, "B", 52) : subject;
  return new MailComposer({ from, to, cc, subject: literal, text: body, ...thread }).compile().build();
}

function deliver(mail: Mail, message: Buffer, onData: () => void): Promise<void> {
  const [connection, auth] = [new SMTPConnection(smtpOptions(process.env)), login(process.env)];
  const to = [...new Set([...mail.to, ...mail.cc, ...(mail.copy_to_self ? [mail.from] : [])])];
  // The connection records refused recipients here, and would still send to the others. The sender's own copy would
  // then suggest that the message had reached everyone.
  const envelope: { from: string; to: string[]; rejected?: string[] } = { from: mail.from, to };
  return new Promise<void>((resolve, reject) => {
    const data = new Readable({
      read() {
        if (envelope.rejected?.length) return reject(new Error(`The server refused ${envelope.rejected.join(", ")}.`));
        onData();
        this.push(message);
        this.push(null);
      },
    });
    const submit = (): void => connection.send(envelope, data, (error) => (error ? reject(error) : resolve()));
    connection.on("error", reject);
    connection.on("end", () => reject(new Error("The server closed the connection.")));
    connection.connect((error) => {
      if (error) reject(error);
      else if (connection.allowsAuth) connection.login(auth, (refused) => (refused ? reject(refused) : submit()));
      else submit();
    });
  }).finally(() => connection.close());
}

export async function send({ input, key }: Request): Promise<Reply> {
  let mayHaveGone = false;
  try {
    const mail = inputAs(mailSchema(), input);
    requireOwnKey(mail, key);
    await deliver(mail, await compose(mail), () => {
      mayHaveGone = true;
    });
    return { output: `The server accepted ${mail.message_id}.` };
  } catch (error) {
    // Once the text is on its way, only the server's own refusal shows that it did not go.
    const refused = ((error as { responseCode?: number }).responseCode ?? 0) >= 400;
    if (mayHaveGone && !refused) throw error;
    return failure(error);
  }
}
