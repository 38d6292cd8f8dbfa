import { UNKNOWN_FILE } from '../../../../contract/protocol/targets.ts';
import type { PayloadOf } from '../../../../contract/telemetry.ts';
import type { Tuning } from '../../../config.ts';
import type { FileVersion } from '../../../enrich/file-id.ts';
import type { Images } from '../../../enrich/images.ts';
import type { Collectors } from '../../../telemetry/collectors.ts';
import type { UserNames } from '../users.ts';
import { ContainerUsers } from './container-users.ts';
import { type Script, Scripts } from './scripts.ts';
import type { Process, Program } from './table.ts';

export type Actor = PayloadOf<'io_uring_create'>;

export interface Start {
  process: Process;
  script?: Script;
  folder?: string;
  environment?: Record<string, string>;
  version?: FileVersion;
  moment?: number;
  /** Where the agent can find what this process calls `path`. */
  reach(path: string): string[];
}

/** Puts processes into the words of the event payloads. */
export class ProcessEvents {
  private readonly scripts = new Scripts();
  private readonly containerUsers = new ContainerUsers();

  constructor(
    private readonly collectors: Collectors,
    private readonly images: Images,
    private readonly users: UserNames,
    private readonly tuning: () => Tuning,
  ) {}

  /** `uid` is as the host numbers it. */
  userOf(pid: number, { uid: own, containerId }: Program, uid = own): string {
    if (!containerId) return this.users.of(uid);
    return this.containerUsers.nameOf(this.containerUsers.inside(uid, pid, containerId), pid, containerId);
  }

  /** `uid` is as the actor numbers it, such as a new owner. */
  userNamedBy({ pid = 0, container_id }: Actor, uid: number): string {
    return container_id ? this.containerUsers.nameOf(uid, pid, container_id) : this.users.of(uid);
  }

  /** The fields that say who did something. `uid` is the one at that moment, which a daemon may have changed. */
  actor(process: Process, uid = process.program.uid): Actor {
    return {
      pid: process.pid,
      process_name: process.program.name,
      process_path: process.program.path,
      process_invoked_as: process.program.invokedAs,
      process_file_id: process.program.fileId,
      process_entity_id: process.entityId,
      forked_from_entity_id: process.forkedFrom,
      user: this.userOf(process.pid, process.program, uid),
      container_id: process.program.containerId,
    };
  }

  started({ process, script, folder, environment, version, moment, reach }: Start): void {
    const { program, parentProgram: parent, ancestors } = process;
    const content = version && this.images.cached(version);
    // One literal with every field: V8 writes an object that has grown field by field as JSON several times slower.
    const payload: PayloadOf<'process_create'> = {
      name: program.name,
      path: program.path,
      invoked_as: program.invokedAs,
      file_id: program.fileId,
      pid: process.pid,
      ppid: process.ppid,
      user: this.userOf(process.pid, program),
      uid: program.uid,
      entity_id: process.entityId,
      process_path: program.path,
      process_entity_id: process.entityId,
      container_id: program.containerId,
      sha256: content?.sha256,
      md5: content?.md5,
      size_bytes: content?.size_bytes,
      entropy: content?.entropy,
      header_bytes: content?.header_bytes,
      cmdline: program.cmdline,
      cmdline_truncated: program.cmdlineTruncated || undefined,
      is_elevated: program.euid === 0,
      is_signed: false,
      current_directory: folder,
      parent_entity_id: ancestors[0]?.entity_id,
      parent_name: parent?.name,
      parent_path: parent?.path,
      parent_invoked_as: parent?.invokedAs,
      parent_cmdline: parent?.cmdline,
      parent_user: parent && this.userOf(process.ppid, parent),
      ancestors,
      environment,
      script_file_id: script && UNKNOWN_FILE,
    };
    if (!script && (content || !version)) {
      this.collectors.emit('process_create', payload, moment);
      return;
    }

    const slot = this.collectors.reserve('process_create', payload, moment);
    if (!slot) return;
    // The link in /proc also leads to a program that has deleted itself, or never had a name.
    const programPaths = [`/proc/${process.pid}/exe`, ...(program.path ? reach(program.path) : [])];
    void Promise.all([
      version && !content ? this.images.read(version, programPaths) : {},
      script ? this.scripts.read(script, program.euid, this.tuning().config.script_content) : {},
    ]).then(([ofProgram, ofScript]) => slot.complete({ ...ofProgram, ...ofScript }));
  }

  /** `waitStatus` is as wait(2) gives it. Polling cannot know it. */
  ended(process: Process | undefined, waitStatus?: number, moment?: number): void {
    if (!process || process.forkedFrom) return;
    const { pid, ppid, entityId, program } = process;
    const signal = (waitStatus ?? 0) & 0x7f || undefined;
    const payload = {
      name: program.name,
      path: program.path,
      invoked_as: program.invokedAs,
      file_id: program.fileId,
      pid,
      ppid,
      user: this.userOf(process.pid, program),
      uid: program.uid,
      entity_id: entityId,
      process_path: program.path,
      process_entity_id: entityId,
      container_id: program.containerId,
      signal,
      exit_code: waitStatus === undefined || signal ? undefined : (waitStatus >> 8) & 0xff,
    };
    this.collectors.emit('process_terminate', payload, moment);
  }
}
