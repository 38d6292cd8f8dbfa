import { describe, expect, test } from 'vitest';
import { expectAccessible, signIn, useBrowser } from '../support/browser.ts';
import { fingerprints, makeDocuments, runScrambler } from '../support/drills.ts';
import { has } from '../support/machine.ts';
import { markerRule } from '../support/samples.ts';
import { BRIDGE_ADDRESS } from '../support/test-host.ts';
import { until } from '../support/wait.ts';
import { useWatchedHost } from '../support/watched-host.ts';

describe.runIf(has.browser && has.systemTools && has.ebpf)('the console, with a real agent', () => {
  const watched = useWatchedHost((host) => host.addSystemTools());
  const open = useBrowser();
  const hostPage = (tab = 'health') => `/agents/${watched.agent.id}?tab=${tab}`;

  test('sign in, triage, quarantine and kill', async () => {
    const { server, host } = watched;
    await server.api.create('/rules', { content: markerRule('miner 600', 'critical') });
    const { page, user, button, confirm, sees, dialog } = await open(server, '/alerts?severity=critical', {
      role: null,
    });
    await server.api.ok('PATCH', `/users/${user.id}`, { role: 'responder' });
    await signIn(page, user.email);
    await sees('No alert matches these filters');

    await host.sh('mkdir /home/ann; cp /bin/sleep /home/ann/miner');
    const script = await host.spawn(['/bin/sh', '-c', '/home/ann/miner $((6 * 100)); echo ended']);
    await page.getByRole('link', { name: 'Marker miner 600' }).waitFor();
    await page.keyboard.press('j');
    await page.keyboard.press('a');
    await sees(user.name, page.getByRole('table'));
    await expectAccessible(page);
    await page.keyboard.press('o');
    const tree = page.getByRole('region', { name: 'Process tree' });
    await tree.getByRole('button', { name: /^miner \d+ .*miner 600 Critical$/, pressed: true }).waitFor();
    await tree.getByRole('button', { name: /echo ended$/ }).waitFor();
    await sees('A test', page.getByRole('region', { name: 'Why it matched' }));
    await page.getByLabel('Add a comment').fill('Nobody installed this');
    await button('Comment').click();
    await sees('Nobody installed this', page.locator('.block'));
    await expectAccessible(page);

    const timeline = page.getByRole('region', { name: 'Timeline' });
    await button('Quarantine').click();
    await confirm('Quarantine');
    await button('Undo', timeline).waitFor();
    expect(await host.sh('ls /home/ann')).toBe('');
    await button('Undo', timeline).click();
    await confirm('Undo');
    await sees('(undone)');
    expect(await host.sh('ls /home/ann')).toBe('miner');

    await button('Kill').click();
    await confirm('Kill');
    expect((await script.ended).stdout).toContain('ended');
    await sees('Kill process', timeline);
    await button('Kill').click();
    await confirm('Kill');
    await sees('Process not found or already terminated', dialog);
    await button('Cancel').click();

    const again = await host.spawn(['/bin/sh', '-c', 'exec /home/ann/miner $((6 * 100))']);
    await until(async () => {
      await button('Kill').click();
      const isLatest = (await dialog.innerText()).includes(`(pid ${again.pid})`);
      await (isLatest ? confirm('Kill') : button('Cancel').click());
      return isLatest;
    });
    await again.ended;

    await button('Verdict').click();
    await confirm('Give verdict');
    await sees('set verdict to true positive');
    expect(await server.api.data('/alerts?severity=critical')).toMatchObject([
      { verdict: 'true_positive', assigned_to_id: user.id },
    ]);
  });

  test('isolate and release', async () => {
    const { page, button, confirm, sees } = await open(watched.server, hostPage(), { role: 'responder' });
    const tables = () => watched.host.sh('nft list tables');
    await sees('Running');
    await expectAccessible(page);
    await button('Isolate').click();
    await page.getByLabel('Allowed IPs').first().fill(`${BRIDGE_ADDRESS}/32`);
    await page.keyboard.press('Enter');
    await confirm('Isolate');
    await sees(`It may reach only Picket, ${BRIDGE_ADDRESS}/32`);
    expect(await tables()).toBe('table inet picket\ntable bridge picket');
    await button('Release').click();
    await confirm('Release');
    await button('Isolate').waitFor();
    expect(await tables()).toBe('');
  });

  test('hunt, tail, pivot, and backtest a rule made from the search', async () => {
    const { server, host } = watched;
    await host.sh(String.raw`for n in 1 2 3; do /bin/true 'needle\*' $n; done; /bin/echo 'needle\*'`);
    await watched.settle();
    const { page, button, sees, dialog } = await open(server, '/hunt');
    const bar = page.getByLabel('Query');
    await bar.fill('cmdlin:x');
    await sees('Did you mean cmdline?');
    await bar.fill('');
    await bar.pressSequentially('cmd');
    await page.getByRole('option', { name: 'cmdline:', exact: true }).click();
    await expect.poll(() => bar.inputValue()).toBe('cmdline:');
    await bar.fill(String.raw`cmdline:/bin/*needle\* NOT name:dash`);
    await bar.press('Enter');
    await sees('4 events');
    await expectAccessible(page);
    await page.getByRole('button', { name: /^echo: / }).click();
    await sees('Same process', dialog);
    await expectAccessible(page);
    await button('Without name echo', dialog).click();
    await sees('3 events');
    await page.reload();
    await sees('3 events');

    await page.getByLabel('Live tail').click();
    await sees('Following.');
    await host.sh(String.raw`/bin/true 'needle\*' live`);
    await sees(String.raw`true: /bin/true needle\* live`);
    await page.goBack();
    await sees('4 events');

    await button('Make this a rule').click();
    await sees('The rule is valid.');
    await button('Run backtest').click();
    await sees('4 matches on 1 host.');
    await expectAccessible(page);
    await button('Save').click();
    await sees('0 hits');
    await host.sh(String.raw`/bin/true 'needle\*' again`);
    await expect.poll(() => server.api.total('/alerts?search=Hunt for')).toBe(1);

    // Not `fill`, which can type before the editor has seen its selection.
    await page.getByRole('textbox', { name: 'The text of the rule' }).press('Control+a');
    await page.keyboard.insertText('title: x\nlogsource: {product: linux}\ndetection:\n  a: {x: 1}\n  condition: b');
    await sees(/line 5/, page.getByRole('alert'));
  });

  test('recover from the ransomware drill', async () => {
    const { server, host, agent } = watched;
    // They would appear in the new home at some moment between the two fingerprints.
    await agent.configure({ ransomware_decoys: false });
    await host.node(makeDocuments, { root: '/home/bo', count: 450 });
    const { page, button, confirm, sees, tab } = await open(server, hostPage('snapshots'), { role: 'responder' });
    await button('Take a snapshot').click();
    await confirm('Take');
    await sees('copy, by hand');
    const before = await fingerprints(host, '/home/bo');
    await runScrambler(host, { root: '/home/bo', styles: ['rename', 'in place', 'copy'] });

    await tab('Ransomware recovery');
    await button('Find encrypted files').click();
    await sees(/45\d files look encrypted/);
    await expectAccessible(page);
    await button('Preview the restore').click();
    await button('Restore 450 files').waitFor();
    expect(await fingerprints(host, '/home/bo')).not.toBe(before);
    await button('Restore 450 files').click();
    await sees('450 of 450 files restored. 0 could not be.');
    expect(await fingerprints(host, '/home/bo')).toBe(before);
    await expectAccessible(page);
  });

  test("change a host's config, kill from its process tree, and download its evidence", async () => {
    const { server, host, agent } = watched;
    const sleeper = await host.spawn(['/bin/sleep', '777']);
    const { page, button, confirm, sees, tab, dialog } = await open(server, hostPage('config'));
    await page.getByLabel('DNS').click();
    await expectAccessible(page);
    await button('Apply', page.getByRole('region', { name: 'Collectors' })).click();
    await expect.poll(async () => (await agent.detail()).config.collectors).toMatchObject({ dns: false, file: true });

    await tab('Processes');
    await page.getByRole('searchbox').fill('sleep 777');
    await button('Kill', page.getByRole('row', { name: '/bin/sleep 777' }).last()).click();
    await confirm('Kill');
    await sleeper.ended;
    for (const name of ['Events', 'Quarantine']) await tab(name).then(() => expectAccessible(page));

    await button('Collect').click();
    await dialog.getByLabel('Path').fill('/etc/passwd');
    await confirm('Collect');
    await dialog.waitFor({ state: 'hidden' });
    await page.goto('/response?tab=artifacts');
    await sees('Ready');
    const [download] = await Promise.all([page.waitForEvent('download'), button('Download').click()]);
    const [{ size_bytes }] = await server.api.data('/artifacts');
    expect(Buffer.concat(await (await download.createReadStream()).toArray()).length).toBe(size_bytes);
  });
});
