export { Embedder, type Endpoint } from './embedding/embedder.js';
export { EmbeddingModels, type EmbeddingModel } from './embedding/embedding-models.js';
export { HostedAdmissions, type Admitted } from './hosted-admissions.js';
export { chooseModel, keyOfModel, type WantedModel } from './models.js';
export { branchOf, normalizeFolder, placeOf, type Place } from './place.js';
export { Projects, workspaceAt, type Project } from './projects.js';
export {
  briefingBytesOf,
  captureRulesOf,
  retentionOf,
  type RetentionPolicy,
  type Revision,
} from './revisions/revision.js';
export { Revisions } from './revisions/revisions.js';
export { demandNoSecrets } from './secrets/demand-no-secrets.js';
export { realPathUnder } from './secrets/secret-files.js';
export { purposeOf, Secrets, type Resolver } from './secrets/secrets.js';
export { Workspaces, type Workspace } from './workspaces.js';
export { WorkspacesModule } from './workspaces.module.js';
