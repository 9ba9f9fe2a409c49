import { FolderGit2, Pencil, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { remotesOf, route, type Project } from '#libs/contract';
import { useApi } from '../../api/hooks.js';
import { useProjects } from '../../api/lookups.js';
import { usePaths } from '../../shell/viewer.js';
import {
  ActionsMenu,
  Card,
  Checkbox,
  Empty,
  FormDialog,
  Loaded,
  MenuItem,
  Table,
  TextField,
  Time,
  useShow,
} from '../../ui/index.js';

export function ProjectsTab(): ReactNode {
  const paths = usePaths();
  const empty = (
    <Empty icon={FolderGit2} title="No projects yet">
      One appears when an agent first works in a repository.
    </Empty>
  );
  return (
    <Card flush title="Projects" description="One for each repository, with its own memory and handoffs.">
      <Loaded query={useProjects()} empty={empty}>
        {(projects) => (
          <Table
            label="Projects"
            rows={projects}
            keyOf={({ id }) => id}
            columns={[
              { name: 'Project', cell: (project) => <Name {...project} /> },
              {
                name: 'Memory',
                cell: ({ memory_store_id }) => <Link to={paths.store(memory_store_id)}>Open memory</Link>,
              },
              { name: 'First seen', minor: true, cell: ({ created_at }) => <Time at={created_at} /> },
              { cell: (project) => <Actions {...project} /> },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function Name(project: Project): ReactNode {
  const { name } = project;
  const remotes = remotesOf(project).join(', ');
  return (
    <>
      <strong>{name}</strong>
      <div className="muted">
        <small>{remotes ? <code>{remotes}</code> : 'A folder with no remote'}</small>
      </div>
    </>
  );
}

function Actions({ id, name }: Project): ReactNode {
  const [api, show] = [useApi(), useShow()];
  const path = route`/v1/projects/${id}`;
  const rename = (
    <FormDialog
      title={`Rename ${name}`}
      action="Rename"
      onSubmit={(values) => api.post(path, { name: values.text('name') })}
    >
      <TextField label="Name" name="name" required defaultValue={name} />
    </FormDialog>
  );
  const addRemote = (
    <FormDialog
      title={`Add a remote to ${name}`}
      description="When a repository moves, its new address can lead to the same memory and handoffs."
      action="Add"
      onSubmit={(values) =>
        api.post(`${path}/remotes`, { remote: values.text('remote'), take_over: values.checked('take_over') })
      }
    >
      <TextField label="Remote" name="remote" required placeholder="git@git.example:retail/shop.git" />
      <Checkbox
        name="take_over"
        label="Even if it leads to another project now"
        hint="That project keeps what it has."
      />
    </FormDialog>
  );
  return (
    <ActionsMenu of={name}>
      <MenuItem icon={Pencil} onSelect={() => show(rename)}>
        Rename
      </MenuItem>
      <MenuItem icon={Plus} onSelect={() => show(addRemote)}>
        Add a remote
      </MenuItem>
    </ActionsMenu>
  );
}
