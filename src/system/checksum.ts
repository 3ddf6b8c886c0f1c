// JSON objects that hold their own checksum as their first key: {"sum":"0123abcd",…}
import { crc32 } from "node:zlib";

const OPENING = '{"sum":"';
const SUM_CHARS = 8;

/** The length of the part before the bytes that the sum covers. */
export const CHECKSUM_PREFIX_BYTES = OPENING.length + SUM_CHARS + 2;

/** A CRC in JavaScript loads sooner than zlib, but it wakes the optimizing compiler, which costs more. */
export function checksum(bytes: Uint8Array): string {
  return crc32(bytes).toString(16).padStart(SUM_CHARS, "0");
}

export function withChecksum(objectJson: string): { sum: string; bytes: Buffer } {
  const body = Buffer.from(objectJson.slice(1));
  const sum = checksum(body);
  return { sum, bytes: Buffer.concat([Buffer.from(`${OPENING}${sum}",`), body]) };
}

/** The sum that the bytes claim to have. */
export function claimedSum(bytes: Buffer): string {
  return bytes.toString("latin1", OPENING.length, OPENING.length + SUM_CHARS);
}

export function matchesChecksum(bytes: Buffer): boolean {
  const opening = `${OPENING}${checksum(bytes.subarray(CHECKSUM_PREFIX_BYTES))}",`;
  return bytes.length > CHECKSUM_PREFIX_BYTES && bytes.toString("latin1", 0, CHECKSUM_PREFIX_BYTES) === opening;
}

export function parseChecked<T>(bytes: Buffer): (T & { sum: string }) | undefined {
  return matchesChecksum(bytes) ? JSON.parse(bytes.toString()) : undefined;
}
