import { prepareGuests } from './guests.ts';
import { runSandboxed } from './sandbox.ts';

const args = process.argv.slice(2);
if (args.length === 0 || args.some((word) => word.includes('guest'))) prepareGuests();
process.exitCode = runSandboxed(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...args]);
