import { lookup } from 'node:dns/promises';
import { type ServerAddress, sendTo } from '../../common/dial.ts';
import { attempt, errorMessage } from '../../common/errors.ts';
import type { Log } from '../../common/log.ts';
import { withoutBrackets } from '../../common/network.ts';
import type { ActionParameters } from '../../contract/protocol/commands.ts';
import type { ResultOf } from '../../contract/protocol/results.ts';
import type { IsolationState } from '../../contract/protocol/status.ts';
import { toIso } from '../../contract/time.ts';
import { checkedRange, type Firewall } from './firewall.ts';
import { IsolationStore, type Saved, type Stored } from './store.ts';

const CHECK_MS = 5000;
const PROBE_MS = 5000;
const NOT_SAVED = 'The disk takes no writes, so until it does, a reboot would end the isolation.';

/** The way out for root on the host. A running agent sees that the file is gone, and tells the server. */
export function releaseLocally(firewall: Firewall, stateDir: string): boolean {
  const store = new IsolationStore(stateDir);
  const wasIsolated = store.exists() || firewall.listing() !== '';
  store.remove();
  if (wasIsolated) firewall.remove();
  return wasIsolated;
}

/** At boot, before the network is up and the agent has started. */
export function applyStored(firewall: Firewall, stateDir: string): void {
  const state = new IsolationStore(stateDir).read();
  if (state?.confirmed) firewall.apply(state);
}

export interface IsolationParts {
  firewall: Firewall;
  stateDir: string;
  log: Log;
  server: ServerAddress;
  /** Of the connection that is open now. */
  serverAddress(): { remote?: string; local?: string };
  onChange(unasked?: 'repaired' | 'released'): void;
}

/** Keeps the host isolated for as long as its state file says so. */
export class Isolation {
  private readonly store: IsolationStore;
  private state?: Stored;
  private saved: Saved = 'disk';
  private expected = '';
  private timer?: NodeJS.Timeout;
  private isChanging = false;

  constructor(private readonly parts: IsolationParts) {
    this.store = new IsolationStore(parts.stateDir);
    this.store.setSpaceAside();
    const state = this.store.read();
    try {
      if (state?.confirmed && this.store.isInMemory()) this.saved = 'memory';
      if (state) this.enforce(state.confirmed ? state : undefined);
    } catch (err) {
      parts.log.error({ err }, 'the isolation could not be applied, and will be tried again');
    }
  }

  status(): IsolationState | null {
    if (!this.state) return null;
    const { enabled_at, enabled_by, allowed_ips } = this.state;
    const rules = this.parts.firewall.listing();
    return {
      enabled_at,
      enabled_by,
      allowed_ips,
      rules_applied: this.parts.firewall.countRules(rules),
      intact: rules !== '' && rules === this.expected,
      warning:
        [this.parts.firewall.gapIn?.(rules), this.saved !== 'disk' && NOT_SAVED].filter(Boolean).join(' ') || undefined,
    };
  }

  async isolate({
    allowed_ips,
    enabled_by,
  }: ActionParameters<'isolate_network'>): Promise<ResultOf<'isolate_network'>> {
    const before = this.state;
    const next = {
      enabled_at: toIso(Date.now()),
      enabled_by,
      ...before,
      allowed_ips,
      server: await this.findServer(),
      confirmed: false,
    };
    allowed_ips.forEach(checkedRange);
    this.isChanging = true;
    try {
      // So that a crash from here on is undone at the next start.
      if (!before) this.save(next);
      this.enforce(next);
      await this.probeServer();
      this.enforce({ ...next, confirmed: true });
      this.save({ ...next, confirmed: true });
    } catch (error) {
      attempt(() => this.enforce(before));
      throw error;
    } finally {
      this.isChanging = false;
    }
    await this.parts.firewall.cutConnections?.(next);
    this.parts.onChange();
    return { isolation: this.status() as IsolationState, was_isolated: before !== undefined };
  }

  release(): ResultOf<'unisolate_network'> {
    const was_isolated = this.state !== undefined || this.parts.firewall.listing() !== '';
    // A firewall that cannot be reached lists nothing too, and that must not pass for a release.
    if (this.state) this.parts.firewall.remove();
    if (was_isolated) this.enforce(undefined);
    this.parts.onChange();
    return { was_isolated };
  }

  /** The rules stay. */
  stop(): void {
    clearInterval(this.timer);
  }

  private save(state: Stored): void {
    const before = this.saved;
    this.saved = this.store.save(state);
    if (this.saved !== 'disk' && before === 'disk') this.parts.log.error(NOT_SAVED);
  }

  /** Names cannot be looked up once the host is isolated, so the server's addresses are pinned. */
  private async findServer(): Promise<Stored['server']> {
    const url = new URL(this.parts.server.url);
    const { remote, local } = this.parts.serverAddress();
    const others =
      this.state?.server.addresses ??
      (await lookup(withoutBrackets(url.hostname), { all: true }).catch(() => [])).map(({ address }) => address);
    const addresses = [
      ...new Set([remote ?? [], others].flat().map((address) => address.replace(/^::ffff:(?=.*\.)|%.*/, ''))),
    ];
    return {
      addresses,
      port: Number(url.port || (url.protocol === 'https:' ? 443 : 80)),
      isThisHost: remote !== undefined && remote === local,
    };
  }

  /** It wants an answer, since a connection alone may reach only a proxy on this host. */
  private async probeServer(): Promise<void> {
    const { server } = this.parts;
    try {
      const send = sendTo(server, AbortSignal.timeout(PROBE_MS));
      const { status, text } = await send(`${server.url.replace(/\/+$/, '')}/healthz`, { method: 'GET', headers: {} });
      await text();
      if (status >= 500) throw new Error(`HTTP ${status}`);
    } catch (error) {
      throw new Error(`the rules cut the server off, so they were undone (${errorMessage(error)})`);
    }
  }

  private enforce(state: Stored | undefined): void {
    const { server, firewall } = this.parts;
    if (!state) {
      // First, so that no failure leaves rules that the agent does not know of.
      if (firewall.listing() !== '') firewall.remove();
      this.store.remove();
      this.saved = 'disk';
    }
    this.state = state;
    this.expected = '';
    server.pinned = state?.server.addresses;
    clearInterval(this.timer);
    if (!state) return;
    this.timer = setInterval(() => this.check(), CHECK_MS).unref();
    firewall.apply(state);
    this.expected = firewall.listing();
  }

  private check(): void {
    if (this.isChanging) return;
    const isReleased = this.saved !== 'nowhere' && !this.store.exists();
    if (this.state && !isReleased && this.saved !== 'disk') this.save(this.state);
    if (!isReleased && this.status()?.intact) return;
    try {
      this.enforce(isReleased ? undefined : this.state);
      this.parts.onChange(isReleased ? 'released' : 'repaired');
    } catch (err) {
      this.parts.log.error({ err }, 'the isolation could not be repaired');
    }
  }
}
