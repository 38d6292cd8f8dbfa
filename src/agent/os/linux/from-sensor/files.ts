import { posix } from 'node:path';
import { UNKNOWN_FILE } from '../../../../contract/protocol/targets.ts';
import type { PayloadOf } from '../../../../contract/telemetry.ts';
import { fileIdOf } from '../../../enrich/file-id.ts';
import type { FileChange } from '../../../enrich/written-files.ts';
import { CHANGE, KIND } from '../bpf/constants.ts';
import type { SensorRecord } from '../bpf/records.ts';
import type { Handlers, RecordReader } from './reader.ts';

const AT_REMOVEDIR = 0x200;
const UNCHANGED_OWNER = 0xffff_ffff;
const OPERATIONS = new Map(Object.entries(CHANGE).map(([name, number]) => [number, name]));
const SYSTEM_FILE = /^\/(etc|var\/spool|usr\/lib\/systemd|run\/systemd)\/|\/\.config\/systemd\//;

type FilePayload = PayloadOf<'file_modify'>;

/** The name in a section, joined to the folder in the next. */
function namedPath(record: SensorRecord, section: number): string {
  return posix.join(record.path(section + 1), record.text(section)).replace(/(?<=.)\/$/, '');
}

export function fileHandlers(reader: RecordReader): Handlers {
  const { collectors, written, processes, lastWriters } = reader.host;

  function describe(record: SensorRecord, path: string, file_id: string): FilePayload {
    const change = record.value(0);
    const detail = record.value(1) >>> 0;
    const actor = reader.actorOf(record);
    if (SYSTEM_FILE.test(path)) lastWriters.set(path, actor);
    const payload: FilePayload = { ...actor, path, file_id, operation: OPERATIONS.get(change) };
    if (change === CHANGE.chown && detail !== UNCHANGED_OWNER) payload.owner = processes.userNamedBy(actor, detail);
    if (change === CHANGE.chmod) {
      payload.mode = (detail & 0o7777).toString(8).padStart(4, '0');
      payload.is_executable = (detail & 0o111) !== 0;
    }
    return payload;
  }

  function changedThroughDescriptor(record: SensorRecord): void {
    const { file, moment } = record;
    const change = record.value(0);
    const path = record.path(0);
    const payload = { is_executable: record.isExecutable, ...describe(record, path, fileIdOf(file)) };
    const type = change === CHANGE.create ? 'file_create' : 'file_modify';
    if (change === CHANGE.chmod || change === CHANGE.chown) collectors.emit(type, payload, moment);
    else written.report({ type, payload, moment, paths: reader.reachOf(record)(path), inode: file.inode });
  }

  function changedByName(record: SensorRecord): void {
    const change = record.value(0);
    if (change === CHANGE.delete && record.value(1) & AT_REMOVEDIR) return;
    const payload = describe(record, namedPath(record, 0), UNKNOWN_FILE);
    const { moment } = record;
    // Any `..` is left to the kernel, since it may follow a link.
    const paths = reader.reachOf(record)(`${record.path(1)}/${record.text(0)}`);
    const as = (type: FileChange['type'], more?: FilePayload): FileChange => ({
      type,
      payload: { ...payload, ...more },
      moment,
      paths,
    });
    if (change === CHANGE.delete) collectors.emit('file_delete', payload, moment);
    else if (change === CHANGE.symlink)
      collectors.emit('file_create', { ...payload, link_target: record.text(2) }, moment);
    else if (change === CHANGE.link) written.reportWithId(as('file_create', { link_target: namedPath(record, 2) }));
    else if (change === CHANGE.rename) written.report(as('file_rename', { old_path: namedPath(record, 2) }));
    else if (change === CHANGE.truncate) written.report(as('file_modify'));
    else written.reportWithId(as('file_modify'));
  }

  function loadedImage(record: SensorRecord): void {
    const mapping = { image_base: `0x${record.value(0).toString(16)}`, image_size: record.value(1) };
    reader.emitImage(
      'image_load',
      { ...reader.actorOf(record), path: record.path(0), is_signed: false, ...mapping },
      record,
    );
  }

  return { [KIND.file]: changedThroughDescriptor, [KIND.named_file]: changedByName, [KIND.image]: loadedImage };
}
