import { checkedRange, type Exceptions } from '../../../isolation/firewall.ts';

export const TABLES = { routed: 'inet picket', bridged: 'bridge picket' };

/** Adding first makes the deletion succeed whether or not the table is there. */
export const removalOf = (table: string): string => `add table ${table}\ndelete table ${table}\n`;

function each(ranges: string[], side: 's' | 'd', rest = ''): string[] {
  return ranges
    .map(checkedRange)
    .map(({ version, range }) => `${version === 4 ? 'ip' : 'ip6'} ${side}addr ${range} ${rest} accept`);
}

const NEIGHBOURS =
  'icmpv6 type { nd-router-solicit, nd-router-advert, nd-neighbor-solicit, nd-neighbor-advert } ip6 hoplimit 255 accept';

function tableOf(table: string, chains: Record<string, string[]>): string {
  // Before address translation, so that the rules see the addresses that programs use.
  const blocks = Object.entries(chains).map(
    ([hook, rules]) => `chain ${hook} {\ntype filter hook ${hook} priority -150; policy drop;\n${rules.join('\n')}\n}`,
  );
  return `${removalOf(table)}table ${table} {\n${blocks.join('\n')}\n}\n`;
}

/** What passes between two ports of a bridge, as between containers or virtual machines, meets no other rules. */
export function bridgeRulesFor({ allowed_ips, server }: Exceptions): string {
  return tableOf(TABLES.bridged, {
    forward: [
      'ether type arp accept',
      NEIGHBOURS,
      // The server may be one of those machines.
      ...each(server.addresses, 'd', `tcp dport ${server.port}`),
      ...each(server.addresses, 's', `tcp sport ${server.port} tcp flags & (syn | ack) != syn`),
      ...each(allowed_ips, 's'),
      ...each(allowed_ips, 'd'),
    ],
  });
}

/** There is no rule for established connections, so those that are open are cut too. */
export function rulesFor({ allowed_ips, server }: Exceptions): string {
  const multicast =
    'icmpv6 type { mld-listener-query, mld-listener-report, mld2-listener-report } ip6 hoplimit 1 accept';
  // A dropped connection would resume after the release. A reset ends it.
  const reset = 'meta l4proto tcp reject with tcp reset';
  const chains = {
    input: [
      'iif "lo" accept',
      ...each(server.addresses, 's', `tcp sport ${server.port} tcp flags & (syn | ack) != syn`),
      // Its other agents and its users must still reach a server on this host.
      ...(server.isThisHost ? [`tcp dport ${server.port} accept`] : []),
      ...each(allowed_ips, 's'),
      ...[
        'meta nfproto ipv4 udp sport 67 udp dport 68 accept',
        'ip6 saddr fe80::/10 udp sport 547 udp dport 546 accept',
      ],
      ...[
        NEIGHBOURS,
        multicast,
        'icmp type destination-unreachable icmp code frag-needed accept',
        'icmpv6 type packet-too-big accept',
        reset,
      ],
    ],
    output: [
      'oif "lo" accept',
      ...each(server.addresses, 'd', `tcp dport ${server.port}`),
      ...(server.isThisHost ? [`tcp sport ${server.port} tcp flags & (syn | ack) != syn accept`] : []),
      ...each(allowed_ips, 'd'),
      ...[
        'meta nfproto ipv4 udp sport 68 udp dport 67 accept',
        'ip6 daddr { fe80::/10, ff02::1:2 } udp sport 546 udp dport 547 accept',
      ],
      ...[NEIGHBOURS, multicast, 'tcp flags & rst == rst accept', reset],
    ],
    forward: [...each(allowed_ips, 's'), ...each(allowed_ips, 'd'), reset],
  };
  return tableOf(TABLES.routed, chains);
}

export function countRules(listing: string): number {
  return listing.match(/ (accept|reset)$/gm)?.length ?? 0;
}
