import { describe, expect, test } from 'vitest';
import { evidenceFor, hostEvent, ruleSet, ruleText } from '../../../test/support/sigma.ts';
import { Engine } from '../index.ts';

const netcat = { name: 'nc.openbsd', path: '/usr/bin/nc.openbsd', invoked_as: ['/usr/bin/nc'], cmdline: 'nc -l' };
const disguised = { ...netcat, invoked_as: ['/tmp/trusted/backup'] };
const rule = (selections, condition = 's', logsource = undefined) =>
  ruleText(JSON.stringify({ ...selections, condition }), logsource);
const matches = (...given) => evidenceFor(...given) !== undefined;

describe('the names that a program was run by', () => {
  test.each([
    [{ 'Image|endswith': '/nc' }, true],
    [{ 'Image|endswith': '/nc.openbsd' }, true],
    [{ 'Image|re': '/nc$' }, true],
    [{ path: '/usr/bin/nc' }, true],
    [{ process_path: '/usr/bin/nc' }, true],
    [{ name: 'nc' }, true],
    [{ 'Image|endswith': '/ncat' }, false],
    [{ 'ParentImage|endswith': '/nc' }, false],
    [{ Image: null }, false],
  ])('%j matches: %s', (s, expected) => {
    expect(matches(rule({ s }), netcat)).toBe(expected);
  });

  test('the evidence says which name matched', () => {
    expect(evidenceFor(rule({ s: { 'Image|endswith': '/nc' } }), netcat)).toEqual({
      'Image as invoked': ['/usr/bin/nc'],
    });
  });

  test("they serve for a parent and for the actor of other events, but not for a file's path", () => {
    const child = { path: '/usr/bin/id', parent_path: '/usr/bin/dash', parent_invoked_as: ['/bin/sh'] };
    expect([{ 'ParentImage|endswith': '/sh' }, { parent_name: 'sh' }].map((s) => matches(rule({ s }), child))).toEqual([
      true,
      true,
    ]);
    const write = { path: '/tmp/x', process_path: '/usr/bin/vim.basic', process_invoked_as: ['/usr/bin/vi'] };
    const onFile = (s) =>
      matches(rule({ s }, 's', '{ product: linux, category: file_event }'), write, { type: 'file_create' });
    expect(
      [{ 'Image|endswith': '/vi' }, { process_name: 'vi' }, { 'TargetFilename|endswith': '/vi' }].map(onFile),
    ).toEqual([true, true, false]);
  });

  test.each([
    ['s and not f', { 'Image|endswith': '/backup' }],
    ['s and not 1 of f*', { 'Image|startswith': '/tmp/trusted/' }],
    ['not (f or not s)', { name: 'backup' }],
    ['s and not f', ['trusted']],
    ['s and f', { 'Image|endswith|neq': '/backup' }],
  ])("a link's name does not slip into the filter of: %s", (condition, f) => {
    expect(matches(rule({ s: { 'CommandLine|contains': ' -l' }, f }, condition), disguised)).toBe(true);
  });

  test('a filter on the file itself still holds', () => {
    expect(
      matches(rule({ s: { 'Image|endswith': '/nc' }, f: { 'Image|startswith': '/usr/' } }, 's and not f'), netcat),
    ).toBe(false);
  });

  test("nor does it slip into a filter rule's", () => {
    const filter = `title: F
logsource: { product: linux, category: process_creation }
filter: { rules: [], f: { Image|endswith: /backup }, condition: not f }`;
    const engine = new Engine(ruleSet(rule({ s: { 'CommandLine|contains': ' -l' } }), filter).detections);
    const count = (payload) => engine.match('linux', hostEvent(payload)).length;
    expect([count(disguised), count({ ...netcat, path: '/opt/backup' })]).toEqual([1, 0]);
  });
});
