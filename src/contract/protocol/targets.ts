/** What an action may be aimed at. The server checks it before anything happens, and the agent checks it again. */
import * as z from 'zod';

const WINDOWS_ROOT = /^([a-z]:[\\/]?|\\\\[^\\]+\\[^\\]+\\?)$/i;

/** A folder or a file, the root folder too. */
export const hostPath = z
  .string()
  .max(12_288)
  .refine((text) => /^(\/|[a-z]:([\\/]|$)|\\\\)/i.test(text), { error: 'expected an absolute path', abort: true })
  .refine(
    (text) => !(text.startsWith('/') ? /\/\.\.(\/|$)/ : /[\\/]\.\.([\\/]|$)/).test(text),
    'expected a path without ..',
  )
  .overwrite((text) => (text.startsWith('/') ? text.replace(/(\/\.?(?=\/|$))+/g, '') || '/' : text));

export const targetPath = hostPath
  .refine((text) => text !== '/' && !WINDOWS_ROOT.test(text), 'the root folder cannot be a target')
  .refine((text) => !/^\/(dev(?!\/shm(\/|$))|sys)(\/|$)|^\\\\\.\\/.test(text), 'a device cannot be a target');

/** An event's `file_id`. Only the agent that made it reads it. */
export const fileId = z.string().min(1).max(100);
/** An event has this for an id if the agent could not tell which file it was about. */
export const UNKNOWN_FILE = 'unknown';

export const processId = z.int().min(1).max(0x7fff_ffff);

/** Ids name files on the host, so they hold nothing else. */
export const itemId = z.guid('expected an id').toLowerCase();
