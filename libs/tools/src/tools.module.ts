import { Module } from '@nestjs/common';
import { HandoffsModule } from '#libs/handoffs';
import { MemoryModule } from '#libs/memory';
import { HistoriesModule, ReceiptsModule, SearchModule } from '#libs/recall';
import { SessionsModule } from '#libs/sessions';
import { WorkspacesModule } from '#libs/workspaces';
import { ConflictTools } from './conflict.tools.js';
import { Disclosures } from './disclosures.js';
import { HandoffTools } from './handoff.tools.js';
import { HistoryTools } from './history.tools.js';
import { MemoryTools } from './memory.tools.js';
import { ProvenanceTools } from './provenance.tools.js';
import { Scopes } from './scopes.js';
import { Toolbox } from './toolbox.js';

@Module({
  imports: [
    HandoffsModule,
    HistoriesModule,
    MemoryModule,
    ReceiptsModule,
    SearchModule,
    SessionsModule,
    WorkspacesModule,
  ],
  providers: [ConflictTools, Disclosures, HandoffTools, HistoryTools, MemoryTools, ProvenanceTools, Scopes, Toolbox],
  exports: [Toolbox],
})
export class ToolsModule {}
