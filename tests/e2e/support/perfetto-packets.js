// Writes Perfetto traces. A message is an object keyed by field number. A number or a BigInt is a
// varint, a string or a Buffer is bytes, an object is a message, and an array repeats the field.
export const [BEGIN, END, INSTANT, COUNTER] = [1, 2, 3, 4];
export const [CLEARED, NEEDS_STATE] = [1, 2];

export function varint(value) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

export const fixed64 = (value) => ({ eight: Buffer.from(BigUint64Array.of(BigInt(value)).buffer) });
export const double = (value) => ({ eight: Buffer.from(Float64Array.of(value).buffer) });

function field(number, value) {
  if (value.eight) return [varint(number * 8 + 1), value.eight];
  if (["number", "bigint"].includes(typeof value)) return [varint(number * 8), varint(value)];
  const isBytes = typeof value === "string" || Buffer.isBuffer(value);
  const bytes = isBytes ? Buffer.from(value) : message(value);
  return [varint(number * 8 + 2), varint(bytes.length), bytes];
}

export function message(fields) {
  return Buffer.concat(
    Object.entries(fields).flatMap(([number, values]) =>
      [values].flat().flatMap((value) => field(Number(number), value)),
    ),
  );
}

export const trace = (...packets) => message({ 1: packets });

export const threadTrack = (uuid, pid, tid, name) => ({
  60: { 1: uuid, 4: { 1: pid, 2: tid, 5: name } },
});

/** A packet on sequence 1, unless `envelope` says otherwise. */
export const trackEvent = (time, type, track, fields = {}, envelope = {}) => ({
  8: time,
  10: 1,
  11: { 9: type, 11: track, ...fields },
  ...envelope,
});
