import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { create, extract } from 'tar';
import { writeBundleFile } from '../../src/common/bundles/file.ts';
import { bundleOf } from '../../src/common/bundles/pack.ts';
import { scratchFolder } from './scratch.ts';
import { until } from './wait.ts';

/** An archive of these files, over those of `base`. A function changes the text that is there. */
export async function archiveOf(files, base) {
  const cwd = scratchFolder();
  if (base) extract({ cwd, sync: true }).end(base);
  for (const [name, content] of Object.entries(files)) {
    const path = `${cwd}/${name}`;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'function' ? content(readFileSync(path, 'utf8')) : content, { mode: 0o755 });
  }
  return create({ cwd, gzip: { level: 1 } }, readdirSync(cwd)).concat();
}

/** The bundle with another version, and some files changed. */
export async function variantOf({ signed, parts }, version, files = {}) {
  const { os_type, architecture } = JSON.parse(signed.manifest);
  const program = await archiveOf({ 'package.json': JSON.stringify({ version }), ...files }, parts.program);
  return bundleOf({ os_type, architecture }, { ...parts, program }, version);
}

export const upload = (api, bundle) => api.create('/agent-bundles', Buffer.from(writeBundleFile(bundle)));

export async function download(api, id) {
  const fetcher = api.as(await api.token());
  const file = async (name) => (await fetcher.get(`/agent/bundles/${id}/${name}`)).bytes;
  const { manifest } = JSON.parse(await file('bundle.json'));
  return {
    signed: { manifest, signatures: {} },
    parts: { runtime: await file('runtime'), program: await file('program') },
  };
}

/** Upgrades one agent, and gives the response once it has ended. */
export async function upgraded(api, request, patienceMs = 80_000) {
  const [{ response_id, reason }] = await api.create('/agent-upgrades', request);
  if (!response_id) throw new Error(reason);
  return until(
    async () => {
      const response = await api.data(`/response/${response_id}`);
      return !['sent', 'queued'].includes(response.status) && response;
    },
    patienceMs,
    250,
  );
}
