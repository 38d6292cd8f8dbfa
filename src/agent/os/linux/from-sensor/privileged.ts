import { basename } from 'node:path';
import { fileIdOf } from '../../../enrich/file-id.ts';
import { errnoName } from '../../native.ts';
import { KIND, REACH } from '../bpf/constants.ts';
import type { SensorRecord } from '../bpf/records.ts';
import { nulSeparated } from '../proc.ts';
import type { Handlers, RecordReader } from './reader.ts';

const OPERATIONS = new Map(Object.entries(REACH).map(([name, number]) => [number, name]));

// In the order of the kernel's `enum bpf_prog_type`.
const PROGRAM_TYPES = `unspec socket_filter kprobe sched_cls sched_act tracepoint xdp perf_event cgroup_skb cgroup_sock
  lwt_in lwt_out lwt_xmit sock_ops sk_skb cgroup_device sk_msg raw_tracepoint cgroup_sock_addr lwt_seg6local lirc_mode2
  sk_reuseport flow_dissector cgroup_sysctl raw_tracepoint_writable cgroup_sockopt tracing struct_ops ext lsm sk_lookup
  syscall netfilter`.split(/\s+/);

export function privilegedHandlers(reader: RecordReader): Handlers {
  const { collectors, table } = reader.host;

  function reached(record: SensorRecord, operation: string | undefined, writes: boolean, pid: number): void {
    // In a container the number is the container's own, and here it would name some other process.
    if (!record.isNested && pid === record.process.pid) return;
    const target = record.isNested ? undefined : (table.latestWithPid(pid) ?? table.withPid(pid));
    const payload = {
      ...reader.actorOf(record),
      operation,
      target_pid: pid,
      target_name: target?.program.name,
      target_path: target?.program.path,
      target_invoked_as: target?.program.invokedAs,
      target_entity_id: target?.entityId,
    };
    collectors.emit(writes ? 'process_tampering' : 'process_access', payload, record.moment);
  }

  return {
    [KIND.process_access]: (record) => {
      const how = record.value(0);
      reached(
        record,
        OPERATIONS.get(how),
        how === REACH.ptrace_write || how === REACH.process_vm_writev,
        record.value(1),
      );
    },
    [KIND.memory_file]: (record) => {
      const pid = /\/(\d+)(\/task\/\d+)?\/mem$/.exec(record.path(0))?.[1];
      if (pid) reached(record, 'proc_mem', record.value(0) !== 0, Number(pid));
    },
    [KIND.raw_device]: (record) => {
      const payload = {
        ...reader.actorOf(record),
        path: record.path(0),
        file_id: fileIdOf(record.file),
        writable: record.value(0) !== 0,
      };
      collectors.emit('raw_device_read', payload, record.moment);
    },
    [KIND.memfd]: (record) =>
      collectors.emit('memfd_create', { ...reader.actorOf(record), name: record.text(0) }, record.moment),
    [KIND.io_uring]: (record) => collectors.emit('io_uring_create', reader.actorOf(record), record.moment),
    [KIND.bpf]: (record) => {
      const [name = ''] = nulSeparated(record.section(0));
      const program_type = PROGRAM_TYPES[record.value(0)] ?? String(record.value(0));
      collectors.emit('bpf_load', { ...reader.actorOf(record), name, program_type }, record.moment);
    },
    [KIND.module]: (record) => {
      const result = record.value(0);
      const payload = {
        ...reader.actorOf(record),
        success: result === 0,
        error: result === 0 ? undefined : errnoName(-result),
      };
      const path = record.text(0);
      if (path)
        reader.emitImage(
          'driver_load',
          { ...payload, path, name: basename(path).replace(/\.ko(\.\w+)?$/, '') },
          record,
        );
      else collectors.emit('driver_load', payload, record.moment);
    },
  };
}
