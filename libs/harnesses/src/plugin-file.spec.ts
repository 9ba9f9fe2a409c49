import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { useHome } from '../../../test/support/adapters.js';
import { opencodeConnector } from './opencode/connector.js';
import { piConnector } from './pi/connector.js';

const LAUNCHER = { node: '/usr/bin/node', script: '/home/Dev "O\'ne" \\ `$x`/bin/carryover.js', env: {} };
const home = useHome();

describe.each([
  ['pi', piConnector, '.pi/agent/extensions/carryover.js', 'PI_CODING_AGENT_DIR', 'extensions'],
  ['opencode', opencodeConnector, '.config/opencode/plugins/carryover.js', 'XDG_CONFIG_HOME', 'opencode/plugins'],
])('connecting %s', (_, connector, file, variable, below) => {
  const connect = (launcher = LAUNCHER) => connector.connect(home, launcher, {}).files;

  it('writes one script, which holds the command whatever is in it, and takes only that away again', () => {
    expect(connector.isInstalled(home)).toBe(false);
    const theirs = home.write(join(dirname(file), 'theirs.js'), '');
    expect(connector.isInstalled(home)).toBe(true);

    expect(connect()).toEqual([{ path: join(home.userHome, file), changed: true }]);
    expect(connector.inspect(home)).toEqual({ hookCommand: connector.hookCommand(LAUNCHER), problems: [] });
    expect(connect()).toMatchObject([{ changed: false }]);

    connector.disconnect(home, {});
    expect(fs.readdirSync(dirname(theirs))).toEqual(['theirs.js']);
    expect(connector.inspect(home)).toEqual({ problems: [] });
  });

  it('reports a script that was edited, and mends it', () => {
    const [{ path }] = connect();
    home.write(file, fs.readFileSync(path, 'utf8').replaceAll('\n', '\r\n'));
    expect(connector.inspect(home).problems).toEqual([expect.stringContaining('has been edited')]);
    connect();
    expect(connector.inspect(home).problems).toEqual([]);
  });

  it("leaves the user's own script of that name alone", () => {
    const path = home.write(file, 'export default () => {};');
    expect(connect).toThrow(`${path} is a file of your own. Nothing was changed.`);
    expect(connector.disconnect(home, {}).files).toEqual([{ path, changed: false }]);
    expect(fs.readFileSync(path, 'utf8')).toBe('export default () => {};');
  });

  it(`follows ${variable}`, () => {
    home.env[variable] = join(home.userHome, 'work');
    expect(connect()[0].path).toBe(join(home.userHome, 'work', below, 'carryover.js'));
  });
});
