import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { cleanText, clipText, findSecrets, MASK, redactText, scrub, scrubText, stripBriefings } from './index.js';

const SEEDED = { seed: 7420, numRuns: 1500 };

// Put together here, so that no scanner takes this file for a leak.
const made = (prefix: string, length: number) => prefix + 'q7Zk2Lm9Xw4Rt8Bv'.repeat(8).slice(0, length);
const KEY_LINES = [made('MIIE', 60), made('', 64), 'c2hvcnQ='];
const pem = (edge: string) => `-----${edge} RSA PRIVATE KEY-----`;

/** The text around a secret, with `§` in its place, and the secret. */
const SECRETS = [
  ['export PAY_TOKEN=§', 'fake-value-123'],
  ['export PAY_TOKEN="§" && make', 'abcdefghijklmnopqrstuvwx'],
  ['DB_PASSWORD=§', 'p@ss;w0rd!'],
  ['PGPASSWORD=§ psql', 'hunter22'],
  ['STRIPE_KEY=§', made('', 24)],
  ['AWS_SECRET_ACCESS_KEY = §', made('wJ/', 37)],
  ['{"db_password":"§"}', 'fake-pw-1'],
  [String.raw`"{\"db_password\":\"§\",\"port\":1}"`, 'fake-pw-1'],
  [String.raw`"A=1\nAPI_KEY=§\nB=2"`, made('', 20)],
  ["const config = { clientSecret: '§' };", 's3cr3t-value'],
  ['password: §\n', 'hunter2'],
  ['- **Password:** §', 'Tr0ub4dor&3'],
  ['api_key: str = "§"', made('', 20)],
  ['Authorization: Basic §', 'ZmFrZTpmYWtl'],
  ['curl -H "Authorization: Bearer §" localhost', 'tok-made-up-1'],
  ['curl -H "x-api-key: §" localhost', made('', 20)],
  ['curl -u admin:§ localhost', 'hunter22'],
  ['mysql -u root -p§ shop', 'hunter22'],
  ['deploy --token § --force', made('', 20)],
  ['deploy --password=§', 'hunter22'],
  ['postgres://shop:§@db.example/shop', 'p@ss1234'],
  ['redis://:§@cache.example', 'hunter22'],
  ['https://§@git.example/acme/shop', made('', 32)],
  ['https://api.example/v1?access_token=§&page=2', made('', 20)],
  ['Server=db;Password=§;Database=shop', 'hunter22'],
  ['//registry.example/:_authToken=§', made('', 20)],
  ['Cookie: §', `sid=${made('', 24)}; theme=dark`],
  ['the staging password is §.', 'hunter22'],
  ['my API key is §.', made('', 20)],
  ['<server><password>§</password></server>', 'hunter22'],
  ['<add key="ApiKey" value="§"/>', made('', 20)],
  ['- name: DB_PASSWORD\n  value: §\n', 'hunter22'],
  ['{"name": "DB_PASSWORD", "value": "§"}', 'hunter22'],
  [String.raw`"{\"name\":\"DB_PASSWORD\",\n\"value\":\"§\"}"`, 'hunter22'],
  ["define('DB_PASSWORD', '§');", 'hunter22'],
  ['os.getenv("API_KEY", "§")', made('', 20)],
  ['ENV API_KEY §', made('', 20)],
  ['set -x API_TOKEN §', made('', 20)],
  ['aws configure set aws_secret_access_key §', made('wJ/', 37)],
  ["CREATE ROLE shop LOGIN PASSWORD '§';", 'hunter22'],
  ["CREATE USER 'shop'@'%' IDENTIFIED BY '§';", 'hunter22'],
  ['docker login -u shop -p § registry.example', 'hunter22'],
  ['docker login\t-u shop -p § registry.example', 'hunter22'],
  ['redis-cli -h cache -a § ping', 'hunter22'],
  ['machine git.example\n  login shop\n  password §\n', 'hunter22'],
  ['DB_PW=§', 'hunter22'],
  ['{"adminPw": "§"}', 'hunter22'],
  ['DEPLOY_PSW=§', 'hunter22'],
  ['rootpw: §', 'hunter22'],
  ['    client-key-data: §\n', made('', 64)],
  ['{"privateKeyData": "§"}', made('', 64)],
  ['    client-key-data: §\n', btoa([pem('BEGIN'), ...Array(60).fill(KEY_LINES[1])].join('\n'))],
  ['  tls.key: §\n', btoa([pem('BEGIN'), ...KEY_LINES].join('\n'))],
  ['PASSWORD="§"', 'Ab1 cd2 ef3'],
  ["API_SECRET='§' make", 'Ab1 cd2 ef3'],
  ['{"password": "§"}', 'Ab1 cd2 ef3.'],
  [String.raw`"PASSWORD=\"§\" make"`, 'Ab1 cd2 ef3'],
  ['deploy --password "§" --force', 'Ab1 cd2 ef3'],
  ['- name: DB_PASSWORD\n  value: "§"\n', 'Ab1 cd2 ef3'],
  ["define('DB_PASSWORD', '§');", 'Ab1 cd2 ef3'],
  ["sshpass -p '§' ssh db", 'Ab1 cd2 ef3'],
  ['mysql -u root -p"§" shop', 'Ab1 cd2 ef3'],
  ['redis-cli -a "§" ping', 'Ab1 cd2 ef3'],
  ['the password is "§".', 'Ab1 cd2 ef3'],
  ['postgres://a:§@db', 'p/ss12'],
  ['postgresql+psycopg://a:§@db/shop?user=a@b', '12/p@s/s'],
  ['https://a:§@git.example/acme/shop@v1', made('wJ/', 20)],
  ...['cok', 'cot', 'coa', 'cob', 'coc'].flatMap((prefix) =>
    ['use § for now', '/next%3D§&a=1'].map((around) => [around, `${prefix}_${'0123456789abcdef'.repeat(3)}`]),
  ),
  ['use § for now', made('sk-ant-api03-', 40)],
  ['use § for now', made('sk-proj-', 40)],
  ['(§)', made('ghp_', 36)],
  ['"§"', made('github_pat_', 60)],
  ['§', made('glpat-', 20)],
  ['id §', made('AKIA', 16).toUpperCase()],
  ['§', made('xoxb-1234567890-', 24)],
  ['§', made('sk_live_', 24)],
  ['§', made('AIza', 35)],
  ['carryover login --key §', `cok_${'0123456789abcdef'.repeat(3)}`],
  ['§', [made('eyJ', 16), made('eyJ', 30), made('', 40)].join('.')],
  [`${pem('BEGIN')}§${pem('END')}`, `\n${KEY_LINES.join('\n')}\n`],
  [`${pem('BEGIN')}§${pem('END')}`, String.raw`\n${KEY_LINES.join(String.raw`\n`)}\n`],
  [`${pem('BEGIN')}§\n(output cut)`, `\n     2\t${KEY_LINES[0]}\n     3\t${KEY_LINES[1]}`],
];

const ORDINARY = [
  'const token = await getToken();',
  'const pw = getpwuid(uid); user_pw = form.pw; upward: 12345, DB_PW=$DB_PW, entry.pw_name = "shop1"',
  `certificate-authority-data: ${btoa(`-----BEGIN CERTIFICATE-----\n${KEY_LINES[0]}`)}`,
  'const privateKeyData = await readFile(path); keyData: Uint8Array; public_key_data: "q7Zk2Lm9Xw4Rt8Bvq7Zk"',
  `ERR_PASSWORD="Wrong password" ASK_PASSWORD="Type it again:" { password: 'Hashed with argon2 or pbkdf2 first' }`,
  "{ token: 'OAuth2 token', password: 'Mot de passe', secret: 'Base64 or base32' }",
  'http://localhost:3000/users/ada@example.com http://[::1]:80/a@b file://C:/Users/ada@work',
  'postgres://db:5432/shop?user=ada@example.com docker://registry:5000/shop@sha256 http://host:$PORT/pkg@1',
  'cot_angle = coa_total + cob_0123abcd',
  '<password>${env.DB_PASSWORD}</password> <key>CFBundleName</key> <token>identifier</token>',
  '- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password',
  '<input name="password" value="" /> <input name="password" value={form.password} />',
  'Set password rules first. The token is short-lived-and-signed.',
  "CREATE ROLE shop LOGIN PASSWORD 'A_PASSWORD'; docker login -p $TOKEN",
  'docker login registry.example && docker run -p 8080:80 shop',
  'const password = req.body.password;',
  'password = os.environ["DB_PASSWORD"]',
  'SECRET_KEY=os.environ.get("SECRET_KEY")',
  'function login(user: string, password: string): Token {',
  '  secret: Uint8Array;',
  'def sign(private_key: ed25519.Ed25519PrivateKey, start_token:Token=None):',
  'exports.LONG_PASSWORD = 0x00000001; options = { calculateToken: calculateSha2Token };',
  '  apiKey: process.env.API_KEY,',
  'if (token === other.token) return token => token.kind;',
  'login(password=password, token=self.token)',
  "{ token: 'identifier', secret: false, password: null }",
  "errors = { password: 'Must be at least 8 characters' }",
  "fetch(url, { credentials: 'same-origin' })",
  'max_tokens: 4096, next_page_token: "q7Zk2Lm9Xw4Rt8Bvq7Zk"',
  'export API_KEY=$API_KEY TOKEN=${GITHUB_TOKEN} SECRET=$(cat secret.txt)',
  'token: ${{ secrets.GITHUB_TOKEN }}',
  'API_KEY=<your key> PASSWORD=your-password-here TOKEN=xxx SECRET=... DB_PASS=changeme',
  'PASSWORD_FILE=/run/secrets/db PWD=/home/dev/shop',
  'postgres://user:password@localhost:5432/shop and postgres://$USER:${PASS}@db',
  'git@git.example:acme/shop.git https://git.example:8443/@acme/shop',
  'Authorization: Bearer <token>, or Authorization: Bearer $TOKEN',
  'Send a Bearer token. The password is stored in the vault; the password is bcrypt-hashed.',
  'Password: see the team vault',
  'The token: 15 minutes. Refresh token: 30-day lifetime. Auth: OAuth2 with PKCE.',
  'API key: `STRIPE_SECRET_KEY` in the vault',
  'commit 3f786850e387550fdab836ed7e6dc881de23001b',
  'sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08',
  '"integrity": "sha512-q7Zk2Lm9Xw4Rt8Bvq7Zk2Lm9Xw4Rt8Bv+q7Zk2Lm9Xw4Rt8Bv=="',
  '"js-tokens": "^4.0.0", "registry-auth-token": "5.0.2"',
  'session 8e649476-c8b3-48fb-90fa-73fa3954f0ba, call toolu_1bac67ef1be070a3168aff27',
  'task-runner-with-a-long-name-here and sk-learn',
  'src/auth/token.ts:12:5 and lib/password:44:1 failed; # pass 12',
  `if (text.startsWith('${pem('BEGIN')}')) parse(text);`,
];

describe('redaction', () => {
  it.each(SECRETS)('masks the secret in %j and nothing else', (around, secret) => {
    expect(redactText(around.replace('§', secret))).toBe(around.replace('§', MASK));
  });

  it.each(SECRETS)('finds the secret in %j, and none once it is masked', (around, secret) => {
    expect(findSecrets(`# Notes\r\n\r\n${around.replace('§', secret)}`)).toEqual([
      { line: 2 + around.split('§')[0].split('\n').length, kind: expect.any(String) },
    ]);
    expect(findSecrets(around.replace('§', MASK))).toEqual([]);
  });

  it('finds only the secrets that a known text lacks, though their first lines are alike', () => {
    const [first, second] = ['A', 'B'].map(
      (letter) => `${pem('BEGIN')}\n${`MIIE${letter}9z`.repeat(9)}\n${pem('END')}\n`,
    );
    expect(findSecrets(`Edited\n${first}${second}`, first)).toEqual([{ line: 5, kind: expect.any(String) }]);
    expect(findSecrets(first.replaceAll('\n', '\r\n'), first)).toEqual([]);
  });

  it.each(ORDINARY)('leaves %j alone', (text) => {
    expect(redactText(text)).toBe(text);
  });

  it.each([
    'POSTGRES_PASSWORD=postgres',
    'PASSWORD="Correct Horse Battery"',
    'APP_SECRET="my d0g Rex"',
    'password: swordfish',
    `ANTHROPIC_API_KEY=sk-ant-${'x'.repeat(24)}`,
  ])('masks %j to be safe, but would not refuse a note for it', (text) => {
    expect(redactText(text)).toContain(MASK);
    expect(findSecrets(text)).toEqual([]);
  });

  it('gets through megabytes that are made to be slow', () => {
    const units = [
      'a',
      'token=',
      'token="',
      'sk-',
      'eyJ',
      '://a:',
      'redis://a:/@',
      'LS0tLS1CRUdJTi',
      'sshpass -p "',
      '-',
      '\\',
      ' ',
      '\x1b]',
      '\x9b ',
      'curl ',
      'password: a',
      '<token>',
      'key: a ',
      'create role ',
      'docker login ',
    ];
    // Time that grew with the square of the length would run into hours here.
    for (const unit of [...units, pem('BEGIN'), '<carryover-briefing>\n', '<carryover-briefing ']) {
      expect(scrubText(unit.repeat(1e6 / unit.length), 1000).length).toBeLessThanOrEqual(1000);
    }
  });
});

describe('cleaning', () => {
  it('removes NUL, escape sequences and control codes, and keeps tabs and line ends', () => {
    expect(cleanText('a\0b \x1b[31mred\x1b[0m \x1b]0;title\x07\x1b(Bc\x08\td\r\ne\rf')).toBe('ab red c\td\r\ne\nf');
  });

  it('replaces half a surrogate pair and keeps a whole one', () => {
    expect(cleanText('\ud83d 😀')).toBe('\ufffd 😀');
  });

  it('keeps the text after an escape sequence that never ends', () => {
    expect(cleanText('\x1b]0;title\nthe error')).toContain('the error');
  });
});

describe('clipping', () => {
  it('keeps the head and the tail, and says how much is missing', () => {
    const [, head, cut, tail] = /^(.*)\n\[… (\d+) characters cut …\]\n(.*)$/.exec(
      clipText(`start${'.'.repeat(992)}end`, 100),
    )!;
    expect([head.slice(0, 5), tail.slice(-3), head.length + Number(cut) + tail.length]).toEqual(['start', 'end', 1000]);
  });

  it('never goes over the limit or splits a pair', () => {
    const texts = fc.string({ unit: fc.constantFrom('a', '😀'), maxLength: 150, size: 'max' });
    fc.assert(
      fc.property(
        texts,
        fc.nat(150),
        (text, max) => clipText(text, max).length <= max && clipText(text, max).isWellFormed(),
      ),
      SEEDED,
    );
  });
});

describe('briefings', () => {
  const briefing = '<carryover-briefing project="shop">\nUse pnpm.\n</carryover-briefing>';

  it('are removed, also from inside JSON', () => {
    expect(stripBriefings(`${briefing}\nFix the cart`)).toBe('\nFix the cart');
    expect(stripBriefings(JSON.stringify(['<carryover-briefing>\nUse pnpm.\n</carryover-briefing>']))).toBe('[""]');
  });

  it('are not confused with a mention of their tag', () => {
    const question = 'Why is <carryover-briefing> shown, and who writes </carryover-briefing>?';
    expect(stripBriefings(question)).toBe(question);
    expect(stripBriefings(`Explain <carryover-briefing>\nas in ${briefing}`)).toBe(
      'Explain <carryover-briefing>\nas in ',
    );
  });
});

describe('scrubbing a value', () => {
  it('masks what lies under a secret-looking key, at any depth', () => {
    const value = {
      a: [{ b: { db_password: 'letmein', apiKeys: ['abc123def'], headers: { Authorization: 'Basic ZmFrZTpmYWtl' } } }],
      env: [{ name: 'PAY_TOKEN', value: 'abc123def' }],
      password: 123456,
    };
    expect(scrub(value)).toEqual({
      a: [{ b: { db_password: MASK, apiKeys: [MASK], headers: { Authorization: MASK } } }],
      env: [{ name: 'PAY_TOKEN', value: MASK }],
      password: MASK,
    });
  });

  it("leaves an event's own keys, counts and schemas alone", () => {
    const id = made('toolu_01', 22);
    const event = { key: id, tool_use_id: id, input: { max_tokens: 4096, password: { type: 'string' }, done: true } };
    expect(scrub(event)).toEqual(event);
  });

  it('cleans keys without losing a value or touching a prototype', () => {
    const scrubbed = scrub(JSON.parse('{"a":1,"a\\u0000":2,"__proto__":{"b":3}}'));
    expect(JSON.stringify(scrubbed)).toBe('{"a":1,"a (1)":2,"__proto__":{"b":3}}');
  });

  it('sees a secret that colour codes break up, or that the cut would halve', () => {
    const token = made('ghp_', 36);
    expect(scrubText(`${token.slice(0, 10)}\x1b[0m${token.slice(10)}`)).toBe(MASK);
    expect(scrubText(`${'. '.repeat(10)}${token}${' .'.repeat(200)}`, 100)).not.toContain('ghp_');
  });

  it('shows no part of a secret in a huge text, wherever near its ends it lies', () => {
    const key = [pem('BEGIN'), ...Array(40).fill(KEY_LINES[1]), pem('END')].join('\n');
    const filler = (length: number) => 'some words\n'.repeat(length / 11);
    for (const distance of [0, 400, 16_000, 31_000, 32_000, 33_000]) {
      const scrubbed = scrubText(`${filler(distance)}${key}\n${filler(200_000)}${key}\n${filler(distance)}end`, 1000);
      expect(scrubbed).not.toContain('q7Zk');
      expect(scrubbed.endsWith('end')).toBe(true);
    }
  });

  it('shows no part of a secret that the skipping of a huge middle cuts through', () => {
    // Each key shrinks to a mask, which brings what lies far from the start into view.
    const keys = `${[pem('BEGIN'), ...Array(100).fill(KEY_LINES[1]), pem('END')].join('\n')}\n`.repeat(5);
    const tokens = `${made('ghp_', 36)} `.repeat(40);
    for (let shift = 0; shift < 41; shift += 4) {
      const text = `${' '.repeat(shift)}${keys}${tokens}${'x '.repeat(1e5)}${tokens}\n${keys}${' '.repeat(shift)}`;
      expect(scrubText(text, 2000)).not.toMatch(/q7Zk|Lm9X|Rt8B/);
    }
  });

  it('cuts off nesting that would overflow the stack', () => {
    expect(scrub(JSON.parse('['.repeat(3000) + ']'.repeat(3000)), { maxDepth: 2 })).toEqual([['[nested too deeply]']]);
  });

  const pieces = fc.oneof(
    fc.constantFrom(...SECRETS.map(([around, secret]) => around.replace('§', secret)), ...ORDINARY),
    fc.constantFrom(
      '\0',
      '\ud83d',
      '\x1b[',
      '\r',
      '\n',
      '"',
      '=',
      ' ',
      'token',
      '<carryover-briefing>\n',
      '</carryover-briefing>',
    ),
    fc.string({ maxLength: 5 }),
  );
  const texts = fc.array(pieces, { maxLength: 8 }).map((parts) => parts.join(''));

  it('changes nothing the second time', () => {
    const values = fc.dictionary(fc.constantFrom('text', 'token', 'password'), texts);
    fc.assert(
      fc.property(values, fc.integer({ min: 20, max: 400 }), (value, maxText) => {
        const once = scrub(value, { maxText });
        expect(scrub(once, { maxText })).toEqual(once);
      }),
      SEEDED,
    );
  });

  it('lets no token through, whatever stands around it', () => {
    const token = made('ghp_Marker', 30);
    fc.assert(
      fc.property(texts, texts, (before, after) => !scrubText(`${before}\n${token}\n${after}`).includes('Marker')),
      SEEDED,
    );
  });
});
