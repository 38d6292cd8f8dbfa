// Compiles the sensor. With --check, fails if the committed object is not what the source gives.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { SHARED_WITH_C } from '../src/agent/os/linux/bpf/constants.ts';
import { readObject } from '../src/agent/os/linux/bpf/loader/object.ts';
import { requireStackRoom } from './bpf-stack.ts';

const folder = resolve('src/agent/os/linux/bpf');
const committed = join(folder, 'sensor.bpf.o');
const scratch = mkdtempSync(join(tmpdir(), 'picket-bpf-'));
const fresh = join(scratch, 'sensor.bpf.o');

const constants = Object.entries(SHARED_WITH_C).flatMap(([group, values]) =>
  Object.entries(values).map(([name, value]) => `-D${group}_${name.toUpperCase()}=${value}`),
);

try {
  const reproducible = ['-fdebug-compilation-dir=.', `-ffile-prefix-map=${folder}=.`];
  const flags = ['-target', 'bpfel', '-O2', '-g', '-Wall', '-Werror', ...reproducible, ...constants];
  execFileSync('clang-14', [...flags, '-c', 'sensor.bpf.c', '-o', fresh], { cwd: folder, stdio: 'inherit' });
  execFileSync('llvm-strip-14', ['-g', fresh], { stdio: 'inherit' });
  requireStackRoom(readObject(readFileSync(fresh)).programs);
  if (!process.argv.includes('--check')) writeFileSync(committed, readFileSync(fresh));
  else if (!readFileSync(fresh).equals(readFileSync(committed))) {
    console.error('sensor.bpf.o is not what its source compiles to. Run `npm run build:bpf` on Debian 12.');
    process.exitCode = 1;
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
