import * as z from 'zod';
import { configChange } from '../agent-config.ts';
import { freeForm, sha256Hex } from '../scalars.ts';
import { bundleId, signedBundle } from './bundle.ts';
import { fileId, hostPath, itemId, processId, targetPath } from './targets.ts';

/** Artifacts, scan rules and bundles travel in pieces of this size, so that other messages pass between them. */
export const CHUNK_BYTES = 512 * 1024;

export const artifactType = z.enum(['file', 'directory', 'memory', 'registry', 'logs']);
const paths = z.array(targetPath).max(10_000);
const sameFile = fileId.optional().describe("An event's `file_id`: act only on that very file.");
/** Without data it only asks whether the agent has the whole. */
const piece = z.object({ sha256: sha256Hex, size: z.int().min(0), offset: z.int().min(0), data: z.string() });

/** All that an agent can be told to do, with each action's parameters. There is no remote shell. */
export const ACTIONS = {
  kill_process: z.object({
    pid: processId,
    entity_id: z.string().min(1).max(200).optional().describe('Kill only if the pid still belongs to this process.'),
  }),
  restart_agent: z.object({}),
  update_config: z.object({ config: configChange }),
  list_processes: z.object({}),
  isolate_network: z.object({ allowed_ips: z.array(z.string().max(100)).max(256), enabled_by: z.string().max(400) }),
  unisolate_network: z.object({}),
  isolation_status: z.object({}),
  quarantine_file: z.object({
    path: targetPath,
    sha256: sha256Hex.optional().describe('Take the file only if it still has this content.'),
    file_id: sameFile,
  }),
  list_quarantine: z.object({ limit: z.int().min(1), offset: z.int().min(0) }),
  restore_quarantined: z.object({ id: itemId, to: targetPath.optional() }),
  delete_quarantined: z.object({ id: itemId }),
  collect_artifact: z.object({
    artifact_id: itemId,
    type: artifactType,
    path: z.string().max(12_288).optional(),
    file_id: sameFile,
    pid: processId.optional(),
    entity_id: z.string().max(200).optional(),
  }),
  read_artifact: z.object({ id: itemId, offset: z.int().min(0) }),
  drop_artifact: z.object({ id: itemId }),
  load_scan_set: piece,
  scan_path: z.object({
    path: targetPath,
    file_id: sameFile,
    recursive: z.boolean(),
    max_depth: z.int().min(0).max(256),
    /** Added as the command leaves, so that one that was queued gets the rules of that day. */
    scan_set: sha256Hex.optional(),
  }),
  create_snapshot: z.object({ volume: hostPath }),
  list_snapshots: z.object({ volume: hostPath }),
  delete_snapshot: z.object({ snapshot_id: z.string().max(200) }),
  restore_files: z.object({ snapshot_id: z.string().max(200), file_paths: paths }),
  find_encrypted_files: z.object({ path: targetPath }),
  remediate: z.object({ path: targetPath.optional(), encrypted_files: paths.optional(), dry_run: z.boolean() }),
  undo_restore: z.object({ batch_id: itemId }),
  load_bundle_part: piece,
  upgrade_agent: z.object({
    bundle_id: bundleId,
    trial_seconds: z.int().min(5).max(600).describe('How long the new version has to check in.'),
    /** Added as the command leaves, once the agent has the bundle's parts. */
    bundle: signedBundle.optional(),
  }),
};
export type ActionName = keyof typeof ACTIONS;
export type ActionParameters<Name extends ActionName> = z.output<(typeof ACTIONS)[Name]>;

/** These leave the host as it is, so they are neither audited nor remembered, and a lost answer is not sent again. */
export const QUESTIONS: readonly string[] = [
  'list_processes',
  'isolation_status',
  'list_quarantine',
  'read_artifact',
  'drop_artifact',
  'load_scan_set',
  'load_bundle_part',
  'list_snapshots',
  'find_encrypted_files',
] satisfies ActionName[];

export const order = z.object({
  id: z.guid(),
  agent_id: z.string(),
  /** From the agent's hello: the order is void on any other connection. */
  nonce: z.string(),
  /** Counted from that hello on a monotonic clock, so that the host's date plays no part. */
  expires_after_ms: z.number(),
  action: z.string(),
  parameters: freeForm,
});
export type Order = z.output<typeof order>;

export const outcome = z.discriminatedUnion('status', [
  z.object({ status: z.literal('succeeded'), result: freeForm }),
  z.object({ status: z.enum(['failed', 'refused', 'not_found', 'withheld']), reason: z.string().max(4000) }),
]);
export type Outcome = z.output<typeof outcome>;

/** The texts that get signed. Each starts with its purpose, so that no signature serves another one. */
export const signedText = {
  enrollment: (publicKey: string, tokenSecret: string): string => `picket-enroll-1\n${publicKey}\n${tokenSecret}`,
  hello: (agentId: string, challenge: string): string => `picket-hello-1\n${agentId}\n${challenge}`,
  clone: (agentId: string, challenge: string): string => `picket-clone-1\n${agentId}\n${challenge}`,
  bundle: (manifestJson: string): string => `picket-bundle-1\n${manifestJson}`,
  order: (orderJson: string): string => `picket-order-1\n${orderJson}`,
};
