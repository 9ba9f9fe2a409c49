import { describe, expect, it } from '@jest/globals';
import { mayCapture, withoutToolOutput } from './capture-rules.js';
import { matchesRemote, normalizeRemote, workspaceOfRemote } from './remotes.js';

describe('a pattern', () => {
  it.each([
    ['git.example/acme/shop', true],
    ['git@Git.Example:Acme/Shop.git', true],
    ['https://git.example:8443/acme/*', true],
    ['git.example/acme/shop.git', true],
    ['git.example:8443/acme/shop', true],
    ['git.example/*', true],
    ['*/shop', true],
    ['*', true],
    ['*.example/*/sh*p', true],
    ['git.example/acme', false],
    ['git.example/acme/sho', false],
    ['git.example/acme/shop/*', false],
    ['git.example/acme/shop*shop', false],
    ['gitxexample/*', false],
  ])('%s matches git.example/acme/shop: %s', (pattern, matches) => {
    expect(matchesRemote(pattern, 'git.example/acme/shop')).toBe(matches);
  });

  it.each([
    ['https://github.com/acme/shop', 'ssh://git@ssh.github.com:443/acme/shop.git'],
    ['https://acme@dev.azure.com/acme/web/_git/shop', 'git@ssh.dev.azure.com:v3/acme/web/shop'],
  ])('%s matches the same repository at %s', (pattern, remote) => {
    expect(matchesRemote(pattern, normalizeRemote(remote)!)).toBe(true);
  });

  it('that says more wins', () => {
    const workspaces = [{ remotes: ['git.example/*'] }, { remotes: ['other.example/*', 'git.example/acme/*'] }];
    const chosen = (remote: string | null) => workspaces.indexOf(workspaceOfRemote(workspaces, remote)!);

    expect(['git.example/acme/shop', 'git.example/x/y', 'third.example/a', null].map(chosen)).toEqual([1, 0, -1, -1]);
  });
});

describe('capture rules', () => {
  it('let in what is listed and not excluded', () => {
    const rules = { remotes: ['git.example/*'], exclude: ['*/secret'], without_remote: false, tool_output: true };

    expect(
      ['git.example/a', 'git.example/secret', 'other.example/a', null].map((remote) => mayCapture(rules, remote)),
    ).toEqual([true, false, false, false]);
  });

  it("leave of a tool's result only what ties it to its call", () => {
    const tie = { type: 'agent.mcp_tool_result', key: 'k', mcp_tool_use_id: 'call', is_error: true };
    const call = { type: 'agent.tool_use', input: { command: 'ls' } };

    expect(withoutToolOutput({ ...tie, content: 'out', stderr: 'out' })).toEqual({
      ...tie,
      content: [],
      output_withheld: true,
    });
    expect(withoutToolOutput(call)).toBe(call);
  });
});
