// hex_md5, as RFC 1321 defines it. V8 has no digests, and a job must not reach Python.

const MD5_SHIFTS = [7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21];
let md5Sines;

function md5Padded(message) {
  const padded = new Uint8Array(Math.ceil((message.length + 9) / 64) * 64);
  padded.set(message);
  padded[message.length] = 0x80;
  const view = new DataView(padded.buffer);
  view.setBigUint64(padded.length - 8, BigInt(message.length) * 8n, true);
  return view;
}

function md5Block(state, view, start) {
  let [a, b, c, d] = state;
  for (let step = 0; step < 64; step++) {
    const round = step >> 4;
    const mixed = [(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)][round];
    const word = [step, 5 * step + 1, 3 * step + 5, 7 * step][round] % 16;
    const sum = (a + mixed + md5Sines[step] + view.getInt32(start + 4 * word, true)) | 0;
    const shift = MD5_SHIFTS[4 * round + (step % 4)];
    [a, d, c, b] = [d, c, b, (b + ((sum << shift) | (sum >>> (32 - shift)))) | 0];
  }
  [a, b, c, d].forEach((part, i) => (state[i] += part));
}

define(world, {
  hex_md5(text) {
    demand(arguments.length === 1 && typeof text === "string", "hex_md5 takes one string", 10261);
    md5Sines ??= Int32Array.from({ length: 64 }, (_, i) => Math.floor(Math.abs(Math.sin(i + 1)) * 2 ** 32));
    const view = md5Padded(encodeUtf8(text));
    const state = Int32Array.of(0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476);
    for (let start = 0; start < view.byteLength; start += 64) md5Block(state, view, start);
    return new Uint8Array(state.buffer).toHex();
  },
});
