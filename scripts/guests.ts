import { spawnSync } from 'node:child_process';

/** Makes the images that are missing. Without names, those that the tests need. */
export function prepareGuests(...names: string[]): void {
  spawnSync(process.execPath, ['--import', 'tsx', 'test/support/guest/prepare.ts', ...names], { stdio: 'inherit' });
}
