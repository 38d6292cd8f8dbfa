import { statSync } from 'node:fs';
import type { EventType, PayloadOf } from '../../../../contract/telemetry.ts';
import { fileIdOf } from '../../../enrich/file-id.ts';
import type { SensorRecord } from '../bpf/records.ts';
import type { Host } from '../host.ts';
import type { Actor } from '../process/events.ts';

export type Handlers = Record<number, (record: SensorRecord) => void>;

/** What the handlers of all kinds of record need. */
export class RecordReader {
  private readonly agentsMounts = statSync('/proc/self/ns/mnt').ino;

  constructor(readonly host: Host) {}

  actorOf(record: SensorRecord): Actor {
    const { table, processes } = this.host;
    const id = record.process;
    const process = table.find(id);
    if (process) return processes.actor(process, record.uid);
    return { pid: id.pid, process_entity_id: table.entityId(id), user: this.userOfUnknown(record) };
  }

  /** Of a process that is not in the table. If it may be in a container, the host's name for the uid would mislead. */
  userOfUnknown(record: SensorRecord): string {
    return record.isNested && record.uid !== 0 ? String(record.uid) : this.host.users.of(record.uid);
  }

  hasOwnMounts(record: SensorRecord): boolean {
    return record.mountNamespace !== this.agentsMounts;
  }

  /** In a container a path means another file, which the agent reaches through the process while that lives. */
  reachOf(record: SensorRecord): (path: string) => string[] {
    const root = this.hasOwnMounts(record) ? `/proc/${record.process.pid}/root` : '';
    return (path) => [root + path];
  }

  /** Emits an event about the record's file, with its hashes. */
  emitImage<Type extends EventType>(type: Type, payload: PayloadOf<Type>, record: SensorRecord): void {
    const { collectors, images } = this.host;
    const { file } = record;
    const slot = collectors.reserve(type, { ...payload, file_id: fileIdOf(file) }, record.moment);
    if (!slot) return;
    const path = record.path(0);
    const known = images.cached(file);
    if (known) slot.complete({ ...known });
    // The bare path serves a service with private mounts that has ended. The version check keeps that safe.
    else void images.read(file, [...this.reachOf(record)(path), path]).then((content) => slot.complete({ ...content }));
  }
}
