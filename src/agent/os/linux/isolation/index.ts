import { execFile } from 'node:child_process';
import { attempt } from '../../../../common/errors.ts';
import { externalAddresses } from '../../../../common/network.ts';
import type { Exceptions, Firewall } from '../../../isolation/firewall.ts';
import { nft } from './nftables.ts';
import { bridgeRulesFor, countRules, removalOf, rulesFor, TABLES } from './rules.ts';

/** The rules end a connection at its next packet. This ends idle ones too, where `ss` and the kernel can. */
function cutConnections({ allowed_ips, server }: Exceptions): Promise<void> {
  const bracketed = (range: string): string => range.replace(/^([^/]*:[^/]*)/, '[$1]');
  const kept = ['127.0.0.0/8', '::1', ...externalAddresses(), ...allowed_ips].map((range) => `dst ${bracketed(range)}`);
  const toServer = server.addresses.map((address) => `dst ${bracketed(address)}:${server.port}`);
  const filter = [...kept, ...toServer, ...(server.isThisHost ? [`sport = :${server.port}`] : [])].map(
    (test) => `not ${test}`,
  );
  return new Promise((resolve) =>
    execFile('ss', ['-K', '-t', '-n', 'state', 'established', filter.join(' and ')], { timeout: 5000 }, () =>
      resolve(),
    ),
  );
}

const listingOf = (table: string): string => attempt(() => nft(`list table ${table}`)) ?? '';

function apply(exceptions: Exceptions): void {
  const rules = rulesFor(exceptions);
  try {
    nft(rules + bridgeRulesFor(exceptions));
  } catch {
    // Not every kernel can filter bridges, and that must not keep its host from being isolated.
    nft(rules);
  }
}

export const NFTABLES: Firewall = {
  apply,
  listing: () => Object.values(TABLES).map(listingOf).join(''),
  countRules,
  gapIn: (listing) =>
    listing === '' || listing.includes(`table ${TABLES.bridged}`)
      ? undefined
      : 'This kernel cannot filter bridges, so containers on one bridge still reach each other.',
  remove: () => void nft(removalOf(TABLES.routed) + (listingOf(TABLES.bridged) && removalOf(TABLES.bridged))),
  cutConnections,
};
