import { prepareGuests } from './guests.ts';
import { runSandboxed } from './sandbox.ts';

const [name = 'debian-12', ...rest] = process.argv.slice(2);
prepareGuests(name);
process.exitCode = runSandboxed(process.execPath, ['--import', 'tsx', 'test/support/guest/shell.ts', name, ...rest]);
