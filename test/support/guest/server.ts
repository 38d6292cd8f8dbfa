import { freePort } from '../postgres.ts';
import { ServerProcess } from '../server-process.ts';
import { OUTSIDE } from './guest.ts';

/** A server on the sandbox's loopback, which tells agents the address that a guest knows it by. It has `installLine`. */
export async function startServerForGuests() {
  const port = await freePort();
  const publicUrl = `https://${OUTSIDE}:${port}`;
  const server = await new ServerProcess({
    PICKET_LISTEN: `127.0.0.1:${port}`,
    PICKET_TLS: 'true',
    PICKET_PUBLIC_URL: publicUrl,
  }).start();
  const { install } = await server.api.create('/enrollment-tokens', { name: 'guests' });
  return Object.assign(server, { publicUrl, installLine: install.linux });
}
