import { useState, type ReactNode } from 'react';
import type { CreateSessionInput, Environment, Project } from '#libs/contract';
import { useAll } from '../../api/hooks.js';
import { useProjects, useStores } from '../../api/lookups.js';
import { useViewer } from '../../shell/viewer.js';
import { Checkbox, Select, TextField, type Values } from '../../ui/index.js';
import styles from './chat.module.css';
import { NoRunner, useWorkStats } from './runner-notice.js';

export function placementOf(values: Values, projects: Project[]): CreateSessionInput {
  const remote = projects.find(({ id }) => id === values.text('project'))?.remote;
  const cwd = values.optional('cwd');
  return {
    environment_id: values.text('environment'),
    runner_id: values.optional('runner'),
    cwd,
    git: remote ? { remote: `https://${remote}`, root: cwd } : undefined,
    resources: values.all('store').map((id) => ({ type: 'memory_store', memory_store_id: id })),
  };
}

export function PlacementFields(): ReactNode {
  const { me } = useViewer();
  const [environment, setEnvironment] = useState('default');
  const [project, setProject] = useState('');
  const [folder, setFolder] = useState('');
  const [runnerId, setRunnerId] = useState('');
  const stats = useWorkStats(environment);
  const environments = (useAll<Environment>('/v1/environments').data ?? [])
    .filter(({ owner, scope, is_default: isPersonal }) =>
      owner.id === me.member.id ? !isPersonal : scope === 'organization',
    )
    .map(({ id, name }) => ({ value: id, name }));
  const projects = (useProjects().data ?? [])
    .filter(({ remote }) => remote)
    .map(({ id, name }) => ({ value: id, name }));
  return (
    <>
      <div className={styles.fields} data-pairs>
        <Select
          label="Project"
          name="project"
          hint="It is briefed with this project’s memory and handoffs."
          options={[{ value: '', name: 'None' }, ...projects]}
          value={project}
          onChange={({ target }) => setProject(target.value)}
        />
        <TextField
          label="Folder"
          name="cwd"
          value={folder}
          onChange={({ target }) => setFolder(target.value)}
          required={project !== ''}
          placeholder={project ? 'The path of its checkout' : 'A fresh one'}
          hint="On the runner’s machine, under a folder that it allows."
        />
        <Select
          label="Environment"
          name="environment"
          options={[{ value: 'default', name: 'Your own runners' }, ...environments]}
          value={environment}
          onChange={({ target }) => setEnvironment(target.value)}
        />
        <TextField
          label="Runner id"
          name="runner"
          placeholder="Optional"
          value={runnerId}
          onChange={({ target }) => setRunnerId(target.value)}
        />
      </div>
      <Stores />
      {stats?.workers_polling === 0 && (
        <NoRunner environment={environment} folder={folder.trim()} runnerId={runnerId.trim()}>
          You can chat, but shell and file tools wait until you start one:
        </NoRunner>
      )}
    </>
  );
}

function Stores(): ReactNode {
  const stores = useStores().data ?? [];
  if (stores.length === 0) return null;
  return (
    <fieldset className={styles.stores}>
      <legend>Stores to mount as files</legend>
      {stores.map(({ id, name }) => (
        <Checkbox key={id} label={name} name="store" value={id} />
      ))}
    </fieldset>
  );
}
