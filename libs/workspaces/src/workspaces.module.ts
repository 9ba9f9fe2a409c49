import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { Embedder } from './embedding/embedder.js';
import { EmbeddingModels } from './embedding/embedding-models.js';
import { HostedAdmissions } from './hosted-admissions.js';
import { Projects } from './projects.js';
import { Bindings } from './readiness/bindings.js';
import { Probes } from './readiness/probes.js';
import { ReadinessController } from './readiness/readiness.controller.js';
import { Readiness } from './readiness/readiness.js';
import { ReadinessService } from './readiness/readiness.service.js';
import { RevisionsController } from './revisions/revisions.controller.js';
import { Revisions } from './revisions/revisions.js';
import { RevisionsService } from './revisions/revisions.service.js';
import { SecretsController } from './secrets/secrets.controller.js';
import { Secrets } from './secrets/secrets.js';
import { Workspaces } from './workspaces.js';

const exported = [Embedder, EmbeddingModels, HostedAdmissions, Projects, Revisions, Secrets, Workspaces];

@Module({
  imports: [AuthModule],
  controllers: [ReadinessController, RevisionsController, SecretsController],
  providers: [...exported, Bindings, Probes, Readiness, ReadinessService, RevisionsService],
  exports: exported,
})
export class WorkspacesModule {}
