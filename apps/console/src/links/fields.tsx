// A link's settings as fields, and back. `settings` is given for a link that exists, whose branch and folder are fixed.
import { useState, type ReactNode } from 'react';
import type { GitSettings, Link, SecretRef, WebSettings } from '#libs/contract';
import { Loaded, Select, TextArea, TextField, type Values } from '../ui/index.js';
import { useSecrets } from '../workspace/queries.js';
import styles from './links.module.css';

const isSsh = (url: string): boolean => /^(ssh:\/\/|[^/:]+@[^/]+:)/.test(url.trim());

interface SecretFieldProps {
  label: string;
  none: string;
  current: SecretRef | undefined;
  onChange?: (value: string) => void;
}

/** An option's value is the reference as JSON, so that one to a file, or to a secret that is gone, outlives an edit. */
function SecretField({ label, none, current, onChange }: SecretFieldProps): ReactNode {
  return (
    <Loaded query={useSecrets()}>
      {(secrets) => {
        const refs = [...secrets.map(({ name }) => ({ secret: name })), ...(current ? [current] : [])];
        const names = new Map(refs.map((ref) => [JSON.stringify(ref), 'secret' in ref ? ref.secret : ref.file]));
        return (
          <Select
            label={label}
            name="secret"
            hint="One of the secrets in Settings."
            defaultValue={JSON.stringify(current)}
            options={[{ value: '', name: none }, ...Array.from(names, ([value, name]) => ({ value, name }))]}
            onChange={({ target }) => onChange?.(target.value)}
          />
        );
      }}
    </Loaded>
  );
}

export function GitFields({ settings }: { settings?: GitSettings }): ReactNode {
  const [url, setUrl] = useState(settings?.url ?? '');
  return (
    <>
      <TextField
        label="Repository"
        name="url"
        required
        placeholder="https://git.example/acme/notes.git"
        value={url}
        onChange={({ target }) => setUrl(target.value)}
      />
      {!settings && (
        <div className={styles.pair}>
          <TextField label="Branch" name="branch" placeholder="main" />
          <TextField label="Folder" name="folder" placeholder="The whole repository" />
        </div>
      )}
      <div className={styles.pair}>
        <SecretField
          label={isSsh(url) ? 'Deploy key' : 'Token'}
          none="None"
          current={settings?.token ?? settings?.ssh_key}
        />
        {isSsh(url) ? (
          <TextField
            key="host"
            label="Host key"
            name="host_key"
            placeholder="The first one seen"
            defaultValue={settings?.host_key}
          />
        ) : (
          <TextField
            key="user"
            label="User name"
            name="username"
            placeholder="x-access-token"
            defaultValue={settings?.username}
          />
        )}
      </div>
    </>
  );
}

export function WebFields({ settings }: { settings?: WebSettings }): ReactNode {
  const [isInSecret, setInSecret] = useState(Boolean(settings?.urls));
  return (
    <>
      <TextArea
        label="Documents"
        name="documents"
        required
        disabled={isInSecret}
        spellCheck={false}
        placeholder="https://docs.example/guide/start.html"
        hint="A URL on each line. To choose its memory’s path, add a space and the path."
        defaultValue={settings?.documents?.map(({ url, path }) => (path ? `${url} ${path}` : url)).join('\n')}
      />
      <div className={styles.pair}>
        <SecretField
          label="Or a list of signed URLs"
          none="None"
          current={settings?.urls}
          onChange={(value) => setInSecret(value !== '')}
        />
        {!settings && <TextField label="Folder of the store" name="folder" placeholder="/web/" />}
      </div>
    </>
  );
}

function documentOf(line: string): { url: string; path?: string } {
  const [, url = '', path] = /^(\S+)(?:\s+(.*))?$/.exec(line) ?? [];
  return { url, path };
}

/** Those that can change. One that is not set is undefined. */
export function settingsFrom(kind: Link['kind'], values: Values): Record<string, unknown> {
  const secret = values.text('secret') ? (JSON.parse(values.text('secret')) as SecretRef) : undefined;
  if (kind === 'web')
    return { urls: secret, documents: secret ? undefined : values.lines('documents').map(documentOf) };
  const url = values.text('url');
  const [token, ssh_key] = isSsh(url) ? [undefined, secret] : [secret, undefined];
  return { url, token, ssh_key, username: values.optional('username'), host_key: values.optional('host_key') };
}
