import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readObject } from '../src/agent/os/linux/bpf/loader/object.ts';
import { deepestChain, requireStackRoom } from './bpf-stack.ts';

const instruction = (opcode, target, source, offset, number) => {
  const bytes = Buffer.of(opcode, target | (source << 4), 0, 0, 0, 0, 0, 0);
  bytes.writeInt16LE(offset, 2);
  bytes.writeInt32LE(number, 4);
  return bytes;
};
const storeAt = (offset) => [instruction(0x7b, 10, 1, offset, 0)];
const addressOf = (offset) => [instruction(0xbf, 2, 10, 0, 0), instruction(0x07, 2, 0, 0, offset)];

/** Each function calls the next. */
function chainOf(...bodies) {
  let end = 0;
  const functions = bodies.map((body, at) => {
    const start = end;
    end += 8 * body.length;
    return { name: `f${at}`, start, end, calls: bodies[at + 1] ? [`f${at + 1}`] : [] };
  });
  return { name: 'f0', code: Buffer.concat(bodies.flat()), functions };
}

test('frames count in steps of 32 bytes, also one that is empty or reached only by address', () => {
  expect(deepestChain(chainOf(storeAt(-33), [], addressOf(-128)))).toEqual({
    bytes: 224,
    calls: 'f0 (64) > f1 (32) > f2 (128)',
  });
});

test('a chain that nears the limit fails the build, and the committed sensor does not', () => {
  expect(() => requireStackRoom([chainOf(storeAt(-192), storeAt(-200))])).toThrow(
    'f0 (192) > f1 (224) needs 416 bytes',
  );
  const { programs } = readObject(readFileSync('src/agent/os/linux/bpf/sensor.bpf.o'));
  expect(programs.map(({ name }) => name)).toContain('on_socket');
  expect(() => requireStackRoom(programs)).not.toThrow();
});
