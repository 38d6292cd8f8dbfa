// `npm run freeze` records this version's data and contract, which releases.test.ts then holds every later one to.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { gzipSync } from 'node:zlib';
import { create } from 'tar';
import { packagePath, VERSION } from '../../src/common/package-files.ts';
import { startReceiver } from '../support/receiver.ts';
import { ServerProcess } from '../support/server-process.ts';
import { FROZEN_SETTINGS, fillSite, lookAt } from '../support/site.ts';
import { STATE_DIR, TestHost } from '../support/test-host.ts';
import { contractOf } from './contract.ts';

const target = packagePath('test', 'fixtures', 'releases', VERSION);
if (existsSync(target)) throw new Error(`${VERSION} is frozen already. Raise the version in package.json first.`);

process.env.PICKET_TEST_SCRATCH = mkdtempSync(`${tmpdir()}/picket-freeze-`);
const [host, receiver, server] = await Promise.all([
  TestHost.start('frozen'),
  startReceiver(),
  new ServerProcess(FROZEN_SETTINGS).start(),
]);
await host.addSystemTools();
const { agent, facts } = await fillSite(server, host, receiver);
await server.api.ok('POST', `/agents/${agent.id}/isolate`, {});
await agent.stop();
const [replies, contract] = [await lookAt(server.api), await contractOf(server.api)];
const backup = (await server.api.post('/backup', {})).bytes;
await server.stop();

// Without its server, so that the spool holds something.
const alone = await host.spawnAgent();
await alone.prints(/not connected/);
await host.sh('/bin/true spooled; sleep 1');
await alone.stop();

const json = (value) => gzipSync(JSON.stringify(value));
const files = {
  'data-folder.tar.gz': await create({ cwd: server.env.PICKET_DATA_DIR, gzip: true, portable: true }, ['.']).concat(),
  'agent-state.tar.gz': Buffer.from(await host.sh(`tar -cz --exclude=reserve -C ${STATE_DIR} . | base64`), 'base64'),
  'backup.tar.gz': gzipSync(backup),
  'replies.json.gz': json({ facts, replies }),
  'contract.json.gz': json(contract),
};
mkdirSync(target, { recursive: true });
for (const [name, bytes] of Object.entries(files)) writeFileSync(`${target}/${name}`, bytes);
receiver.stop();
await host.stop();
rmSync(process.env.PICKET_TEST_SCRATCH, { recursive: true });
console.log(`Commit ${target}`);
