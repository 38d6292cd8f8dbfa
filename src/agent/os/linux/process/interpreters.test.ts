import { expect, test } from 'vitest';
import { scriptArgument } from './interpreters.ts';

test.each([
  ['sh job', 'job'],
  ['bash -eu -o pipefail +x job data', 'job'],
  ['bash -euo pipefail job', 'job'],
  ['bash --norc --rcfile rc job', 'job'],
  ['bash -- -job', '-job'],
  ['bash -ec code data', undefined],
  ['sh -s data', undefined],
  ['python3.11 -u -W ignore -Ximporttime job', 'job'],
  ['python3 -E job', 'job'],
  ['python3 -Im http.server', undefined],
  ['python3 - data', undefined],
  ['perl -w -I lib job', 'job'],
  ['perl -ne code data', undefined],
  ['ruby -r json job', 'job'],
  ['php -d x=1 -f job', 'job'],
  ['node --env-file .env --no-warnings job', 'job'],
  ['node --unknown value job', null],
  ['node --enable-source-maps job', 'job'],
  ['perl -pi -es/a/b/ data', undefined],
  ['perl -Mautodie -i.before job', 'job'],
  ['ruby -neputs data', undefined],
  ['php -recho data', undefined],
  ['node --eval=code data', undefined],
  ['cat data', undefined],
])('the script of `%s` is %s', (line, script) => {
  const args = line.split(' ');
  expect(scriptArgument({ name: args[0] }, args)).toBe(script);
});

test("only BusyBox goes by a link's name", () => {
  const as = (link) => scriptArgument({ name: 'busybox', invokedAs: [`/bin/${link}`] }, [link, 'job']);
  expect([as('sh'), as('cat')]).toEqual(['job', undefined]);
  expect(scriptArgument({ name: 'other', invokedAs: ['/tmp/sh'] }, ['sh', 'job'])).toBeUndefined();
});
