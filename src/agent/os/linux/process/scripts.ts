import type { BigIntStats } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { posix } from 'node:path';
import type { PayloadOf } from '../../../../contract/telemetry.ts';
import { bytesToText } from '../../../../contract/text.ts';
import { findFile, readStart } from '../../../enrich/content.ts';
import { fileIdOf, versionOf } from '../../../enrich/file-id.ts';
import { Lane } from '../../../enrich/lane.ts';
import { nativePath } from '../../../paths.ts';
import { isDescriptorPath } from './invoked-names.ts';

const SCRIPT_BYTES = 4096;
const WORLD_READABLE = 0o4n;

/** After an `inline` option the code is not in a file. A `valued` one takes the next argument, and a `plain` one does not. */
const INTERPRETERS = [
  {
    name: /^(ba|da|z|k|mk|c|tc|a|fi)?sh$/,
    inline: /^-\w*[cs]/,
    valued: /^[-+]\w*[oO]$|^--(rcfile|init-file)$/,
    plain: /^--\w+$/,
  },
  { name: /^python[\d.]*$/, inline: /^-[a-zA-VYZ]*[cm]/, valued: /^-[WX]$/ },
  { name: /^(perl|ruby)[\d.]*$/, inline: /^-\w*[eE]$/, valued: /^-[Ir]$/ },
  { name: /^php[\d.]*$/, inline: /^-[rRS]$/, valued: /^-[cd]$/ },
  { name: /^lua[\d.]*$/, inline: /^-e/, valued: /^-l$/ },
  {
    name: /^node(js)?$/,
    inline: /^-([ep]+$|-eval|-print)/,
    valued: /^-(r|-require|-import|-env-file)$/,
    plain: /^--no-/,
  },
];

/** The script that an interpreter was given, as it was typed. */
export function scriptArgument(program: { name: string; invokedAs?: string[] }, args: string[]): string | undefined {
  // BusyBox is a shell only when it is run as one.
  const names = [program.name, ...(program.invokedAs ?? []).map((path) => posix.basename(path))];
  const options = INTERPRETERS.find(({ name }) => names.some((each) => name.test(each)));
  for (let at = 1; options && at < args.length; at += 1) {
    const argument = args[at] as string;
    if (argument === '--') return args[at + 1];
    if (argument === '-' || options.inline.test(argument)) return undefined;
    if (options.valued.test(argument)) at += 1;
    // What follows a long option that we do not know may be its value.
    else if (/^--[\w-]+$/.test(argument) && !options.plain?.test(argument)) return undefined;
    else if (!/^[-+]/.test(argument)) return argument;
  }
  return undefined;
}

export interface Script {
  path: string;
  /** Where the agent finds it. Any `..` is left to the kernel, since it may follow a link. */
  reach: string;
}

export interface Viewpoint {
  pid: number;
  root: string;
  folder: string;
  hasOwnMounts: boolean;
}

/** `name` is what the process calls it. */
export function scriptAt(name: string, { pid, root, folder, hasOwnMounts }: Viewpoint): Script | undefined {
  const isAbsolute = name.startsWith('/');
  const start = isAbsolute ? root : folder;
  const path = posix.join(start, name);
  const reach = `${hasOwnMounts ? `/proc/${pid}/${isAbsolute ? 'root' : 'cwd'}` : start}/${name}`;
  return isDescriptorPath(path) ? undefined : { path, reach };
}

type Fields = Pick<PayloadOf<'process_create'>, 'script_path' | 'script_file_id' | 'script_content'>;

async function describe({ reach }: Script, uid: number, withContent: boolean): Promise<Fields> {
  // Anyone can type `sh /etc/shadow`, and the agent is root.
  const isReadable = (file: BigIntStats): boolean =>
    uid === 0 || file.uid === BigInt(uid) || (file.mode & WORLD_READABLE) !== 0n;
  const file = await findFile([reach], isReadable);
  if (!file) return {};
  const fields: Fields = { script_file_id: fileIdOf(versionOf(file.stats)) };
  if (!reach.startsWith('/proc/')) fields.script_path = bytesToText(await realpath(nativePath(reach), 'buffer'));
  if (withContent) fields.script_content = await readStart([reach], SCRIPT_BYTES, isReadable);
  return fields;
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
