/** The work that reads and writes many bytes. It runs on a thread of its own, so a kill never waits for it. */

import type { BundlePart, SignedBundle } from '../../contract/protocol/bundle.ts';
import type { ActionParameters as Given } from '../../contract/protocol/commands.ts';
import { unpackBundle } from '../install/unpack.ts';
import { collect } from './collect.ts';
import { Quarantine } from './quarantine.ts';
import { placeDecoys } from './ransomware/decoys.ts';
import { findEncryptedFiles } from './ransomware/find.ts';
import { type RemediationOrder, remediate } from './ransomware/remediate.ts';
import { requireSameFileAt } from './same-file.ts';
import type { Site } from './site.ts';
import { restoreFiles } from './snapshots/restorer.ts';
import { type SnapshotOrder, Snapshots } from './snapshots/snapshots.ts';
import type { Collection } from './system.ts';

function withSnapshots<Value>(site: Site, work: (snapshots: Snapshots) => Value): Value {
  using snapshots = new Snapshots(site);
  return work(snapshots);
}

export const JOBS = {
  recover: (site: Site, _: object) => new Quarantine(site).recover(),
  quarantine_file: (site: Site, { path, ...expected }: Given<'quarantine_file'>) =>
    new Quarantine(site).take(path, expected),
  check_file: (_: Site, { path, file_id }: { path: string; file_id: string }) => requireSameFileAt(path, file_id),
  list_quarantine: (site: Site, { limit, offset }: Given<'list_quarantine'>) =>
    new Quarantine(site).list(limit, offset),
  restore_quarantined: (site: Site, { id, to }: Given<'restore_quarantined'>) => new Quarantine(site).restore(id, to),
  delete_quarantined: (site: Site, { id }: Given<'delete_quarantined'>) => new Quarantine(site).remove(id),
  undo_restore: (site: Site, { batch_id }: Given<'undo_restore'>) => new Quarantine(site).restoreBatch(batch_id),
  collect: (site: Site, collection: Collection) => collect(site, collection),
  create_snapshot: (site: Site, order: SnapshotOrder) => withSnapshots(site, (all) => all.create(order)),
  list_snapshots: (site: Site, { volume }: Given<'list_snapshots'>) => withSnapshots(site, (all) => all.list(volume)),
  delete_snapshot: (site: Site, { snapshot_id }: Given<'delete_snapshot'>) =>
    withSnapshots(site, (all) => all.remove([all.get(snapshot_id)])),
  restore_files: (site: Site, { snapshot_id, file_paths }: Given<'restore_files'>) =>
    restoreFiles(site, snapshot_id, file_paths),
  find_encrypted_files: (site: Site, { path }: Given<'find_encrypted_files'>) => findEncryptedFiles(site, path),
  remediate: (site: Site, order: RemediationOrder) => remediate(site, order),
  unpack_bundle: (_: Site, { bundle, files }: { bundle: SignedBundle; files: Record<BundlePart, string> }) =>
    unpackBundle(bundle, files),
  place_decoys: (site: Site, { paths }: { paths: string[] }) => placeDecoys(site, paths),
};

export type JobName = keyof typeof JOBS;
export type JobInput<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[1];
export type JobResult<Name extends JobName> = Awaited<ReturnType<(typeof JOBS)[Name]>>;
