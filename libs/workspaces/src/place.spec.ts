import { describe, expect, it } from '@jest/globals';
import { normalizeRemote } from '#libs/redaction';
import { normalizeFolder, placeOf } from './place.js';

describe('a remote', () => {
  it.each([
    'git@git.example:acme/shop.git',
    'git.example:/acme/shop',
    'https://git.example/acme/shop',
    'https://Git.Example/Acme/Shop.git/\r\n',
    'https://ci:p@ss@git.example:8443/acme/shop.git',
    'https://ci:pass/word@git.example/acme/shop.git',
    'https://git.example/acme/shop.git?token=abc',
    'ssh://git@git.example:2222/acme/shop.git',
    'gcrypt::https://ci:password@git.example/acme/shop.git',
    'git+ssh://git.example//acme/shop',
  ])('spelled %j is the same repository', (remote) => {
    expect(normalizeRemote(remote)).toBe('git.example/acme/shop');
  });

  it('keeps its host when its path has an @', () => {
    expect(['https://one.example/@team/shop.git', 'https://two.example:8443/@team/shop'].map(normalizeRemote)).toEqual([
      'one.example/@team/shop',
      'two.example/@team/shop',
    ]);
  });

  it.each(['', '/srv/git/shop.git', '../shop', 'file:///srv/git/shop', 'C:\\repos\\shop', 'c:/repos/shop'])(
    'spelled %j names nothing that another machine could share',
    (remote) => expect(normalizeRemote(remote)).toBeNull(),
  );
});

describe('a folder', () => {
  it.each(['C:\\dev\\Shop', 'c:/dev/shop/', '/c/dev/shop', '\\\\?\\C:\\dev\\shop', '/cygdrive/c/dev/x/../shop'])(
    'spelled %j is the same folder',
    (path) => expect(normalizeFolder(path)).toBe('/c/dev/shop/'),
  );

  it('keeps its case off a drive, and is composed', () => {
    expect(normalizeFolder('/home/Dev//cafe\u0301')).toBe('/home/Dev/caf\u00e9/');
  });
});

describe('a place', () => {
  it.each([
    ['/src/shop', '/'],
    ['/src/shop/api/v2', '/api/v2/'],
    ['/src/shop-two/api', '/'],
  ])('at %s is %s inside its checkout', (cwd, subpath) => {
    expect(placeOf({ cwd, git: { root: '/src/shop' } }).subpath).toBe(subpath);
  });

  it('has no branch on a detached HEAD', () => {
    expect(placeOf({ cwd: '/a', git: { branch: 'HEAD' } }).branch).toBeNull();
  });
});
