import { realpathSync } from 'node:fs';
import { findOnPath } from '#libs/cluster';
import { quote } from '#libs/harnesses';
import { BIN } from '../package.js';
import type { Site, Standing } from './first-start.js';

const TEAMMATES =
  'Teammates get in by `carryover member invite EMAIL`, once you have a public address and a provider: docs/sign-in.md';

/** What runs this installation's CLI, on this data folder, when typed in another terminal. */
function invocation({ env, home }: Pick<Site, 'env' | 'home'>): string {
  const found = findOnPath('carryover', env);
  // npm and npx put node_modules/.bin on the PATH for as long as they run.
  const onPath = found && !found.includes('/node_modules/') && realpathSync(found) === BIN;
  const program = onPath ? 'carryover' : `${findOnPath('node', env) ? 'node' : quote(process.execPath)} ${quote(BIN)}`;
  return env.CARRYOVER_HOME ? `CARRYOVER_HOME=${quote(home)} ${program}` : program;
}

function nextSteps(site: Omit<Site, 'admin'>, { created, signIn }: Standing): string[] {
  const carryover = invocation(site);
  if (signIn.to === 'here') {
    return [
      `This machine is signed in as ${signIn.email}, in the tenant ${signIn.tenant}.`,
      '',
      'Next, in another terminal, watch one session hand off to the next:',
      `  ${carryover} demo`,
      'Then have your coding agents briefed and recorded:',
      `  ${carryover} connect`,
      'To see their work in the console, open the link that this prints:',
      `  ${carryover} admin login-link --tenant ${signIn.tenant} --user ${quote(signIn.email)}`,
    ];
  }
  const who = `--tenant ${created?.tenant ?? 'TENANT'} --user ${quote(created?.email ?? 'EMAIL')}`;
  return [
    signIn.to === 'elsewhere' ? `This machine stays signed in to ${signIn.url}.` : 'This machine is not signed in.',
    '',
    `To sign in here, make a key${site.env.DATABASE_URL ? ' (with the same DATABASE_URL)' : ''} and use it:`,
    `  ${carryover} admin key create ${who}`,
    `  ${carryover} login ${quote(site.url)} --key KEY`,
  ];
}

export function welcome(site: Omit<Site, 'admin'>, standing: Standing): string {
  const { created } = standing;
  return [
    `Carryover is running at ${site.url}`,
    `Data folder: ${site.home}`,
    ...(created ? [`Created the tenant ${created.tenant}, with ${created.email} as its admin.`] : []),
    ...nextSteps(site, standing),
    ...(created ? ['', TEAMMATES] : []),
    '',
  ].join('\n');
}
