export { branchOf, normalizeFolder, placeOf, type Place } from './place.js';
export { Projects, type Project } from './projects.js';
export { Workspaces, type Workspace } from './workspaces.js';
export { WorkspacesModule } from './workspaces.module.js';
