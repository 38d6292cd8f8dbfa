import { defineConfig } from 'vitest/config';

const GUEST_PATIENCE_MS = 60 * 60_000;

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    slowTestThreshold: 20_000,
    projects: [
      {
        test: {
          name: 'main',
          include: ['{src,test,scripts}/**/*.test.ts'],
          exclude: ['test/guests/**'],
          maxWorkers: 3,
          // Loading the server anew for each file would take a tenth of the whole run.
          isolate: false,
          testTimeout: 90_000,
          hookTimeout: 90_000,
          expect: { poll: { timeout: 30_000, interval: 50 } },
        },
      },
      {
        test: {
          name: 'guests',
          include: [process.env.PICKET_TEST_GUESTS ? 'test/guests/**/*.test.ts' : 'test/guests/*.test.ts'],
          // After the others, which emulation would starve.
          sequence: { groupOrder: 1 },
          maxWorkers: 2,
          testTimeout: GUEST_PATIENCE_MS,
          hookTimeout: GUEST_PATIENCE_MS,
          expect: { poll: { timeout: 300_000, interval: 500 } },
        },
      },
    ],
  },
});
