import { isIP } from 'node:net';
import { quoted } from '../../contract/text.ts';
import { Refusal } from '../response/faults.ts';

export interface Exceptions {
  allowed_ips: string[];
  server: { addresses: string[]; port: number; isThisHost: boolean };
}

/** A system's packet filter. Picket's rules lie apart in it, so that taking them out leaves it as it was. */
export interface Firewall {
  /** Replaces Picket's rules, all at once. */
  apply(exceptions: Exceptions): void;
  /** Read from the system. It is empty if Picket has nothing there, and differs if the rules were changed. */
  listing(): string;
  countRules(listing: string): number;
  /** What the listed rules let pass, because this system could not take the rest. */
  gapIn?(listing: string): string | undefined;
  remove(): void;
  /** Where the rules alone leave idle connections open. */
  cutConnections?(exceptions: Exceptions): Promise<void>;
}

/** A firewall would look up anything else as a host name, or read it as a command. */
export function checkedRange(text: string): { version: 4 | 6; address: string; bits: number; range: string } {
  const [, address = '', prefix] = /^([\da-f.:]+)(?:\/(\d{1,3}))?$/i.exec(text) ?? [];
  const version = isIP(address);
  const most = version === 4 ? 32 : 128;
  if ((version !== 4 && version !== 6) || Number(prefix) > most)
    throw new Refusal(`${quoted(text)} is not an IP address or a CIDR range`);
  return { version, address, bits: Number(prefix ?? most), range: text };
}
