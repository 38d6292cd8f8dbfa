import type { BigIntStats } from 'node:fs';
import { readlink } from 'node:fs/promises';
import { errorCode } from '../../../../common/errors.ts';
import type { PayloadOf } from '../../../../contract/telemetry.ts';
import { bytesToText } from '../../../../contract/text.ts';
import { findFile, readStart } from '../../../enrich/content.ts';
import { fileIdOf, versionOf } from '../../../enrich/file-id.ts';
import { Lane } from '../../../enrich/lane.ts';
import { isWithin, nativePath } from '../../../paths.ts';

const SCRIPT_BYTES = 4096;
const WORLD_READABLE = 0o4n;
const MOST_LINKS = 40;

export interface Script {
  /** As the process calls it. Null if there is no telling which argument it is. */
  name: string | null;
  /** The process's root and working folder, as its mount namespace names them. */
  root: string;
  folder: string;
  /** Where the agent finds that root. */
  reach: string;
}

/** Follows links as the process would. Left to the kernel, an absolute one would lead from the agent's root instead. */
async function resolveIn(root: string, path: string): Promise<string | undefined> {
  const waiting = path.split('/');
  let done: string[] = [];
  for (let name = waiting.shift(), links = 0; name !== undefined; name = waiting.shift()) {
    if (name === '..') done.pop();
    if (['', '.', '..'].includes(name)) continue;
    // Its links, such as `self`, mean something else to the agent.
    if (name === 'proc' && done.length === 0) return undefined;
    const target = await readlink(nativePath([root, ...done, name].join('/')), 'buffer').then(bytesToText, (error) =>
      errorCode(error) === 'EINVAL' ? undefined : Promise.reject(error),
    );
    if (target === undefined) done.push(name);
    else if (++links > MOST_LINKS) return undefined;
    else waiting.unshift(...target.split('/'));
    if (target?.startsWith('/')) done = [];
  }
  return `/${done.join('/')}`;
}

type Fields = Pick<PayloadOf<'process_create'>, 'script_path' | 'script_file_id' | 'script_content'>;

async function describe({ name, root, folder, reach }: Script, uid: number, withContent: boolean): Promise<Fields> {
  const above = root === '/' ? '' : root;
  if (!name || !(name.startsWith('/') || isWithin(folder, [root]))) return {};
  const path = await resolveIn(reach, name.startsWith('/') ? name : `${folder.slice(above.length)}/${name}`);
  // Anyone can type `sh /etc/shadow`, and the agent is root.
  const isReadable = (file: BigIntStats): boolean =>
    uid === 0 || file.uid === BigInt(uid) || (file.mode & WORLD_READABLE) !== 0n;
  const file = path && (await findFile([reach + path], isReadable, false));
  if (!file) return {};
  return {
    script_path: above + path,
    script_file_id: fileIdOf(versionOf(file.stats)),
    script_content: withContent ? await readStart([reach + path], SCRIPT_BYTES, isReadable) : undefined,
  };
}

export class Scripts {
  private readonly lane = new Lane();

  /** Nothing, unless it is a file that the user could read. */
  read(script: Script, uid: number, withContent: boolean): Promise<Fields> {
    return new Promise((done) => {
      const isQueued = this.lane.add(() => describe(script, uid, withContent).then(done, () => done({})));
      if (!isQueued) done({});
    });
  }
}
