/** nftables through its library: a check every few seconds starts no program, and so makes no events. */
import koffi, { type LibraryHandle } from 'koffi';
import { attempt } from '../../../../common/errors.ts';
import { Refusal } from '../../../response/faults.ts';

type Run = (commands: string) => string;
let run: Run | undefined;

const findLibrary = (): LibraryHandle | undefined => attempt(() => koffi.load('libnftables.so.1'));
export const hasNftables = (): boolean => findLibrary() !== undefined;

function load(): Run {
  const library = findLibrary();
  if (!library) throw new Refusal('isolation needs the libnftables1 or nftables package');
  if (process.geteuid?.() !== 0) throw new Refusal('isolation needs an agent that runs as root');
  const create = library.func('void *nft_ctx_new(uint32_t)');
  const free = library.func('void nft_ctx_free(void *)');
  const buffers = ['output', 'error'].map((name) => library.func(`int nft_ctx_buffer_${name}(void *)`));
  const [output, error] = ['output', 'error'].map((name) =>
    library.func(`const char *nft_ctx_get_${name}_buffer(void *)`),
  );
  const execute = library.func('int nft_run_cmd_from_buffer(void *, const char *)');
  return (commands) => {
    // A context remembers the rules that it has seen, so each call has its own.
    const context = create(0);
    try {
      for (const buffer of buffers) buffer(context);
      if (execute(context, commands) === 0) return output?.(context) ?? '';
      throw new Error(`nftables: ${String(error?.(context)).split('\n')[0]}`);
    } finally {
      free(context);
    }
  };
}

/** All of the commands take effect at once, or none does. */
export function nft(commands: string): string {
  run ??= load();
  return run(commands);
}
