import type { Policy, PolicyAction } from '../../../contract/api/policies.ts';
import type { Subject } from '../../../contract/event-subject.ts';
import { UNKNOWN_FILE } from '../../../contract/protocol/targets.ts';
import { AS_INVOKED } from '../../../contract/sysmon/invoked.ts';
import { foldCase, matchesPattern, parsePattern } from '../../../sigma/index.ts';
import { newId } from '../../platform/database/index.ts';
import type { Plan } from '../responses/index.ts';

type Step = Plan['steps'][number];

// An alert about a shell must not take the shell from the host.
const SYSTEM_FILE =
  /^\/(s?bin|lib\w*|usr(?!\/local\/)|etc(?!\/cron)|boot|snap|nix|System)\/|^\w:\\(windows(?!\\temp)|program files)/i;
const VITAL_PROGRAM =
  /[\\/](systemd[\w-]*|init|sshd[\w-]*|dbus-[\w-]+|NetworkManager|containerd|dockerd|kubelet|launchd|(lsass|csrss|wininit|winlogon|services|smss|svchost)\.exe)$/i;

function isListed({ protected_programs }: Policy, ...names: (string | undefined)[]): boolean {
  return protected_programs.some((pattern) =>
    names.some((name) => name && matchesPattern(parsePattern(foldCase(pattern)), foldCase(name))),
  );
}

/** Whether the event's own program matched by a name that it was run by, and not by its file. */
function restsOnInvokedName(evidence: Record<string, unknown>): boolean {
  return Object.keys(evidence).some(
    (field) =>
      field.endsWith(AS_INVOKED) && !/^(parent|target)/i.test(field) && !(field.replace(AS_INVOKED, '') in evidence),
  );
}

export function stepFor(
  action: PolicyAction,
  policy: Policy,
  { pid, entity_id, name, program = '', file: path, file_id, sha256, isBehindLink }: Subject,
  evidence: Record<string, unknown>,
): Step {
  const step = (parameters: object, error?: string | false): Step => ({
    action,
    parameters,
    ...(error ? { status: 'withheld', error } : { status: 'queued' }),
  });
  const noFile =
    (file_id === UNKNOWN_FILE && 'the agent could not tell which file the event was about') ||
    (!path && 'the event names no file on the host');
  const isProtected = isListed(policy, name, program) && 'the program is protected';
  switch (action) {
    case 'kill_process': {
      const isVital = SYSTEM_FILE.test(program) && VITAL_PROGRAM.test(program) && 'the host needs this program';
      // By pid alone, a late command could hit another process.
      return step({ pid, entity_id }, (!(pid && entity_id) && 'the event names no process') || isProtected || isVital);
    }
    case 'quarantine_file': {
      const isKept = isListed(policy, path, path?.split(/[\\/]/).at(-1)) && 'the program is protected';
      // Anyone can make a link with a suspect name to any file.
      const isFramed = isBehindLink && restsOnInvokedName(evidence) && 'the rule matched only the name of a link to it';
      return step(
        { path, file_id, sha256 },
        noFile ||
          isProtected ||
          isKept ||
          (SYSTEM_FILE.test(path ?? '') && "it is one of the system's files") ||
          isFramed,
      );
    }
    case 'collect_artifact':
      return step({ artifact_id: newId(), type: 'file', path, file_id }, noFile);
    case 'scan_path':
      return step({ path, file_id, recursive: false, max_depth: 0 }, noFile);
    case 'isolate_network':
      return step({ allowed_ips: policy.allowed_ips, enabled_by: `policy: ${policy.name}` }, isProtected);
  }
}
