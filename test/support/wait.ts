import { setTimeout as sleep } from 'node:timers/promises';

/** The first truthy result of `probe`. */
export async function until(probe, timeoutMs = 40_000, pauseMs = 50) {
  const deadline = performance.now() + timeoutMs;
  while (true) {
    const result = await probe();
    if (result) return result;
    if (performance.now() > deadline) throw new Error(`Still waiting after ${timeoutMs} ms for ${probe}`);
    await sleep(pauseMs);
  }
}
