// `npm run guest`: boots a guest beside a server, and gives a shell in it, or runs one script.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { shellWord } from '../../../src/common/shell.ts';
import { HOW_TO_ENABLE, has } from '../machine.ts';
import { Guest } from './guest.ts';
import { GUESTS, isMade } from './images.ts';
import { startServerForGuests } from './server.ts';

const CTRL_BRACKET = 0x1d;
const [name, script] = process.argv.slice(2);

async function talk(guest) {
  console.log('`install-agent` runs the install line, and `api /agents` calls the server. Ctrl-] ends the guest.');
  const terminal = connect(`${guest.folder}/console`);
  terminal.pipe(process.stdout);
  terminal.write(`stty rows ${process.stdout.rows ?? 24} cols ${process.stdout.columns ?? 80}\n`);
  process.stdin.setRawMode?.(true);
  process.stdin.on('data', (keys) => (keys.includes(CTRL_BRACKET) ? terminal.destroy() : terminal.write(keys)));
  await Promise.race([once(terminal, 'close'), once(process.stdin, 'end')]);
}

async function addHelpers(guest, server) {
  const helpers = {
    'install-agent': guest.isBare
      ? `${await guest.bareAgentFor(server)} >/tmp/agent.log 2>&1 &`
      : `${server.installLine} "$@"`,
    api: `path=$1; shift; curl -sSk -H 'Authorization: Bearer ${server.api.key}' -H 'Content-Type: application/json' "$@" "${server.publicUrl}/api/v1$path"; echo`,
  };
  for (const [helper, text] of Object.entries(helpers))
    await guest.sh(`printf '#!/bin/sh\\n%s\\n' ${shellWord(text)} >/usr/bin/${helper}; chmod +x /usr/bin/${helper}`);
}

if (!GUESTS[name] || !has.hosts || !isMade(name)) {
  console.error(GUESTS[name] ? `To run ${HOW_TO_ENABLE.guests}` : `Name a guest: ${Object.keys(GUESTS).join(', ')}`);
  process.exit(2);
}
process.env.PICKET_TEST_SCRATCH = mkdtempSync(`${tmpdir()}/picket-guest-`);
console.error(`Booting ${name}...`);
const [server, guest] = await Promise.all([startServerForGuests(), Guest.boot(name)]);
try {
  await addHelpers(guest, server);
  const { code = 0, stdout = '', stderr = '' } = (await (script ? guest.run(script) : talk(guest))) ?? {};
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  process.exitCode = code;
} finally {
  await Promise.all([guest.stop(), server.stop()]);
  rmSync(process.env.PICKET_TEST_SCRATCH, { recursive: true, force: true });
  process.stdin.destroy();
}
