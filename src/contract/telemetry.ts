import * as z from 'zod';

const text = z.string();
const flag = z.boolean();
const size = z.int().min(0);
const port = z.int().min(0).max(65_535);
const processId = z.int().min(0).max(0xffff_ffff);
const texts = z.array(text);

/** Every field is optional, because sources differ in what they know, and fields that are not listed are kept. */
function payload<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }, z.core.$loose> {
  return z.looseObject(shape).partial();
}

const anyProcess = { pid: processId, process_path: text, process_entity_id: text, user: text, container_id: text };
const actingProcess = {
  ...anyProcess,
  process_name: text,
  process_invoked_as: texts,
  process_file_id: text,
  forked_from_entity_id: text,
};
const theProcess = {
  ...anyProcess,
  name: text,
  ppid: processId,
  path: text,
  invoked_as: texts,
  file_id: text,
  uid: size,
  entity_id: text,
};
const hashes = { sha256: text, md5: text, sha1: text, imphash: text, hashes: text };
const content = { ...hashes, size_bytes: size, entropy: z.number(), header_bytes: text };
const version = { original_file_name: text, file_version: text, description: text, product: text, company: text };
const image = {
  ...content,
  ...version,
  path: text,
  file_id: text,
  is_signed: flag,
  signer: text,
  signature_status: text,
};
const socket = { ...actingProcess, local_ip: text, local_port: port, protocol: text };

const file = payload({
  ...actingProcess,
  ...content,
  path: text,
  file_id: text,
  operation: text,
  is_executable: flag,
  old_path: text,
  link_target: text,
  mode: text,
  owner: text,
  creation_time: text,
  previous_creation_time: text,
  archived: text,
});
const registry = payload({
  ...actingProcess,
  key: text,
  value_name: text,
  value_data: text,
  value_type: text,
  new_name: text,
  operation: text,
});
const processReach = payload({
  ...actingProcess,
  operation: text,
  target_pid: processId,
  target_name: text,
  target_path: text,
  target_invoked_as: texts,
  target_entity_id: text,
  target_user: text,
  granted_access: text,
  call_trace: text,
  start_address: text,
  start_module: text,
  start_function: text,
  technique: text,
});
const account = payload({
  ...actingProcess,
  account: text,
  uid: size,
  gid: size,
  home: text,
  shell: text,
  groups: texts,
  changes: texts,
});
const definition = { ...actingProcess, name: text, path: text, operation: text, command: text, run_as: text };
const service = payload({ ...definition, manager: text });
const agent = payload({
  pid: processId,
  agent_version: text,
  boot_time: text,
  reason: text,
  after_crash: flag,
  after_reboot: flag,
});

export const PAYLOADS = {
  process_create: payload({
    ...theProcess,
    ...image,
    cmdline: text,
    cmdline_truncated: flag,
    is_elevated: flag,
    integrity_level: text,
    current_directory: text,
    parent_name: text,
    parent_path: text,
    parent_invoked_as: texts,
    parent_cmdline: text,
    parent_user: text,
    parent_entity_id: text,
    ancestors: z.array(z.object({ pid: processId, name: text, entity_id: text })),
    logon_id: text,
    logon_guid: text,
    session_id: size,
    script_path: text,
    script_file_id: text,
    script_content: text,
    environment: z.record(text, text),
  }),
  process_terminate: payload({ ...theProcess, exit_code: z.int(), signal: size }),
  file_create: file,
  file_modify: file,
  file_delete: file,
  file_rename: file,
  network_connect: payload({
    ...socket,
    remote_ip: text,
    remote_port: port,
    remote_hostname: text,
    local_hostname: text,
    remote_port_name: text,
    local_port_name: text,
    direction: text,
    state: text,
  }),
  network_listen: payload(socket),
  dns_query: payload({
    ...actingProcess,
    query: text,
    query_type: text,
    response: texts,
    response_code: text,
    query_status: size,
    cached: flag,
    server_ip: text,
  }),
  registry_create: registry,
  registry_modify: registry,
  registry_delete: registry,
  image_load: payload({ ...actingProcess, ...image, image_base: text, image_size: size }),
  driver_load: payload({ ...actingProcess, ...image, name: text, success: flag, error: text }),
  auth: payload({
    ...actingProcess,
    action: text,
    success: flag,
    service: text,
    method: text,
    target_user: text,
    remote_ip: text,
    remote_port: port,
    terminal: text,
    logged_by_uid: size,
    command: text,
    reason: text,
  }),
  scheduled_task: payload({ ...definition, scheduler: text, schedule: text }),
  process_access: processReach,
  process_tampering: processReach,
  memfd_create: payload({ ...actingProcess, name: text }),
  bpf_load: payload({ ...actingProcess, name: text, program_type: text }),
  io_uring_create: payload(actingProcess),
  raw_device_read: payload({ ...actingProcess, path: text, file_id: text, writable: flag }),
  file_stream_create: payload({ ...actingProcess, ...hashes, path: text, creation_time: text, contents: text }),
  named_pipe: payload({ ...actingProcess, name: text, operation: text }),
  wmi_subscription: payload({
    user: text,
    operation: text,
    change: text,
    name: text,
    namespace: text,
    query: text,
    consumer_type: text,
    command: text,
    consumer: text,
    filter: text,
  }),
  account_create: account,
  account_modify: account,
  account_delete: account,
  service_create: service,
  service_modify: service,
  service_delete: service,
  agent_start: agent,
  agent_stop: agent,
  scan_hit: payload({
    path: text,
    sha256: text,
    threat_name: text,
    detection_type: text,
    rule_id: text,
    level: text,
    confidence: z.number(),
  }),
  ransomware_activity: payload({
    ...actingProcess,
    operation: text,
    reason: text,
    cmdline: text,
    path: text,
    files: texts,
    steps: z.array(
      z.object({
        action: text,
        succeeded: flag,
        target: text,
        error: text.optional(),
        batch_id: text.optional(),
        restored_count: size.optional(),
        failed_count: size.optional(),
        duration_ms: size,
      }),
    ),
  }),
  isolation_change: payload({ operation: text }),
};

export type EventType = keyof typeof PAYLOADS;
export const EVENT_TYPES = Object.keys(PAYLOADS) as [EventType, ...EventType[]];
export const eventType = z.enum(EVENT_TYPES);

export type Payload = Record<string, unknown>;
export type PayloadOf<Type extends EventType> = z.output<(typeof PAYLOADS)[Type]>;

/** What happened on a host. `timestamp` is in milliseconds since 1970. */
export interface Telemetry {
  event_type: EventType;
  timestamp: number;
  payload: Payload;
}

/** Telemetry with the host that it came from. A recording has no agent, so there the name serves as the id. */
export interface HostEvent extends Telemetry {
  hostname: string;
  agentId: string;
}

/** A process event describes the process itself, so it says `name` where the others say `process_name`. */
export function processNameField(type: string): 'name' | 'process_name' {
  return type === 'process_create' || type === 'process_terminate' ? 'name' : 'process_name';
}

/** Such an event names the process that reported it, which did not cause it. */
export function namesReporter(type: string): boolean {
  return type === 'auth' || type.startsWith('agent_');
}

/** Sysmon writes a dash, or a GUID of zeros, for what it does not know. */
export function isKnownText(value: unknown): value is string {
  return typeof value === 'string' && /[^-{}0]/.test(value);
}

/** The event store orders by a 32-bit hour. */
export const LATEST_EVENT_TIME = Date.UTC(2106, 0) - 1;
