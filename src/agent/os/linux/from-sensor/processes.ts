import { statSync } from 'node:fs';
import { attempt } from '../../../../common/errors.ts';
import { fileIdOf } from '../../../enrich/file-id.ts';
import { KIND } from '../bpf/constants.ts';
import type { SensorRecord } from '../bpf/records.ts';
import { nulSeparated, parseEnvironment } from '../proc.ts';
import { containerIdIn } from '../process/containers.ts';
import { scriptArgument } from '../process/interpreters.ts';
import { invokedNames } from '../process/invoked-names.ts';
import type { Script } from '../process/scripts.ts';
import type { Handlers, RecordReader } from './reader.ts';

const FIRST_CGROUP_NAMESPACE = 0xefff_fffb;
const SECTION = { program: 0, folder: 1, arguments: 2, environment: 3, name: 4, interpreter: 5, root: 6, cgroups: 7 };

export function processHandlers(reader: RecordReader): Handlers {
  const { table, processes, collectors } = reader.host;
  let lastEnded = { pid: 0, startTicks: 0 };

  // The sensor sees groups above the agent's own namespace too. So an agent that is itself in a container learns that
  // container's id from its neighbours, and takes it for the host.
  const isContained = attempt(() => statSync('/proc/self/ns/cgroup').ino !== FIRST_CGROUP_NAMESPACE);
  let ownContainer: string | undefined;

  function containerOf(record: SensorRecord): string | undefined {
    const id = containerIdIn(nulSeparated(record.section(SECTION.cgroups)));
    if (isContained && !record.isNested && !reader.hasOwnMounts(record)) ownContainer ??= id;
    return id === ownContainer ? undefined : id;
  }

  function scriptOf(record: SensorRecord, name: string | null, folder: string): Script {
    const root = record.path(SECTION.root);
    return { name, root, folder, reach: reader.hasOwnMounts(record) ? `/proc/${record.process.pid}/root` : root };
  }

  function executed(record: SensorRecord): void {
    const { process: id, parent } = record;
    const path = record.path(SECTION.program);
    const args = nulSeparated(record.section(SECTION.arguments));
    const folder = record.path(SECTION.folder);
    const [name, interpreter] = [record.text(SECTION.name), record.text(SECTION.interpreter)];
    const { file } = record;
    // A process cannot leave its container by nesting groups deeper than the sensor reads.
    const inherited = record.isTruncated(SECTION.cgroups) ? table.find(parent)?.program.containerId : undefined;
    const program = {
      name: path.slice(path.lastIndexOf('/') + 1),
      path,
      invokedAs: name === path && !interpreter ? undefined : invokedNames([name, interpreter], path, folder),
      fileId: fileIdOf(file),
      cmdline: args.join(' '),
      cmdlineTruncated: record.isTruncated(SECTION.arguments),
      uid: record.uid,
      euid: record.euid,
      containerId: containerOf(record) ?? inherited,
    };
    const script = interpreter ? name : scriptArgument(program, args);
    processes.started({
      process: table.executed(id, program, parent.pid, () => table.find(parent)),
      script: script === undefined ? undefined : scriptOf(record, script, folder),
      folder,
      environment: parseEnvironment(record.section(SECTION.environment)),
      version: file,
      moment: record.moment,
      reach: reader.reachOf(record),
    });
  }

  function exited(record: SensorRecord): void {
    const id = record.process;
    // Two threads that end at once can each be the last.
    if (id.pid === lastEnded.pid && id.startTicks === lastEnded.startTicks) return;
    lastEnded = id;
    const process = table.ended(id);
    const hasExecuted = record.value(1) !== 0;
    if (process) processes.ended(process, record.value(0), record.moment);
    // It has dropped out of a full table. Its id still ties the end to its start.
    else if (hasExecuted)
      collectors.emit(
        'process_terminate',
        { pid: id.pid, entity_id: table.entityId(id), user: reader.userOfUnknown(record) },
        record.moment,
      );
  }

  return {
    [KIND.fork]: (record) => table.forked(record.process, record.parent),
    [KIND.exec]: executed,
    [KIND.exit]: exited,
  };
}
