import type { Command } from 'commander';
import * as z from 'zod';
import { thisProgram } from '../agent/launch.ts';
import { thisPlatform } from '../agent/os/platform.ts';
import { describeSight } from '../agent/telemetry/sight.ts';
import { sendTo } from '../common/dial.ts';
import { attempt, errorMessage } from '../common/errors.ts';
import { readNamedFile } from '../common/files.ts';
import { caFile, serverUrl } from '../common/settings.ts';
import { READY_CHECKS, readiness } from '../contract/readiness.ts';
import { withSettings } from './options.ts';
import { jsonFlag, printJson, printTable } from './output.ts';

const PATIENCE_MS = 10_000;
const MOST_SKEW_MS = 5000;

const settings = z.object({
  url: serverUrl.optional().meta({ title: 'URL', description: 'a server to check too' }),
  caFile,
  json: jsonFlag,
});

interface Finding {
  check: string;
  status: 'ok' | 'failed';
  advice: string | null;
}

function finding(check: string, hasPassed: boolean, advice: string): Finding {
  return { check, status: hasPassed ? 'ok' : 'failed', advice: hasPassed ? null : advice };
}

async function examineServer(url: string, ca: string | undefined): Promise<Finding[]> {
  try {
    const reply = await sendTo({ url, ca }, AbortSignal.timeout(PATIENCE_MS))(`${url}/readyz`, {
      method: 'GET',
      headers: {},
    });
    const text = await reply.text();
    const { checks } = attempt(() => readiness.parse(JSON.parse(text))) ?? {};
    if (!checks) throw new Error(`It does not answer as a Picket server does (HTTP ${reply.status}).`);
    const skewMs = Math.abs(Date.now() - Date.parse(String(reply.headers?.date))) || 0;
    const adviceOn: Record<string, string> = READY_CHECKS;
    return [
      finding('connection', true, ''),
      finding(
        'clock',
        skewMs <= MOST_SKEW_MS,
        `It differs from this machine's by ${Math.round(skewMs / 1000)} s. Run NTP on both.`,
      ),
      ...Object.entries(checks).map(([name, hasPassed]) =>
        finding(name, hasPassed, adviceOn[name] ?? "See the server's log."),
      ),
    ];
  } catch (error) {
    return [finding('connection', false, errorMessage(error))];
  }
}

export function addDoctorCommand(program: Command): void {
  const command = program
    .command('doctor')
    .description('say what an agent could watch on this host, and whether a server is well');
  withSettings(command, settings, async ({ url, caFile: caPath, json }) => {
    const platform = await thisPlatform();
    const conditions = platform.examine();
    const collectors = Object.entries(conditions).map(([name, condition]) => ({
      name,
      reason: null,
      ...condition,
    }));
    const host = { os_version: platform.osVersion(), architecture: process.arch };
    const advice = platform.advice?.(thisProgram());
    const server = url ? await examineServer(url, caPath && readNamedFile(caPath, '--ca-file')) : undefined;
    if (server?.some(({ status }) => status === 'failed')) process.exitCode = 1;
    if (json) return printJson({ ...host, collectors, advice, server });
    console.log(`${host.os_version}, ${host.architecture}\n`);
    printTable(collectors, ['name', 'status', 'reason']);
    for (const text of [describeSight(conditions), advice]) if (text) console.log(`\n${text}`);
    if (!server) return;
    console.log(`\nThe server at ${url}\n`);
    printTable(server, ['check', 'status', 'advice']);
  });
}
