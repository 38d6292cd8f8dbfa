import { errorCode, errorMessage } from '../../common/errors.ts';
import type { Outcome } from '../../contract/protocol/commands.ts';

/** The agent will not do it, and has done nothing. */
export class Refusal extends Error {}
/** The target is not what the command's event was about. */
export class Withheld extends Refusal {}
export class NotFound extends Error {}

/** By the status that each gives, the narrowest first. */
export const FAULTS = { withheld: Withheld, refused: Refusal, not_found: NotFound, failed: Error };

export const PROCESS_GONE = 'Process not found or already terminated';
export const NO_SUCH_PROCESS: Outcome = { status: 'not_found', reason: PROCESS_GONE };

export function refused(reason: string): Outcome {
  return { status: 'refused', reason };
}

const PLAIN_WORDS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EACCES: 'the agent is not permitted to',
  EPERM: 'the agent is not permitted to; the file may be immutable',
  EBUSY: 'a program has the file in use; kill that first',
  EROFS: 'the file system is read-only',
  ENAMETOOLONG: 'the name is too long',
};

/** The system's own message would name a descriptor, and not the file. */
export function reasonOf(error: unknown): string {
  return PLAIN_WORDS[errorCode(error) ?? ''] ?? errorMessage(error).slice(0, 1000).toWellFormed();
}

export function outcomeOf(error: unknown): Outcome {
  const [status = 'failed'] = Object.entries(FAULTS).find(([, kind]) => error instanceof kind) ?? [];
  return { status: status as keyof typeof FAULTS, reason: reasonOf(error) };
}
