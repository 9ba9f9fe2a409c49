import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { HandoffsModule } from '#libs/handoffs';
import { LifecycleModule } from '#libs/lifecycle';
import { MemoryModule } from '#libs/memory';
import { BriefingsModule, HistoriesModule, ReceiptsModule, SearchModule } from '#libs/recall';
import { RunnersModule } from '#libs/runners';
import { SessionsModule } from '#libs/sessions';
import { ToolsModule } from '#libs/tools';
import { WorkspacesModule } from '#libs/workspaces';
import { AgentsController } from './agents/agents.controller.js';
import { AgentsService } from './agents/agents.service.js';
import { Documents } from './documents.js';
import { HostedController } from './hosted.controller.js';
import { Inputs } from './input/inputs.js';
import { SendService } from './input/send.service.js';
import { Budgets } from './loop/budgets.js';
import { ModelSteps } from './loop/model-steps.js';
import { StartUps } from './loop/start-ups.js';
import { StepJob } from './loop/step.job.js';
import { Steps } from './loop/steps.js';
import { CatalogController } from './models/catalog.controller.js';
import { ModelClient } from './models/model-client.js';
import { CreateService } from './starts/create.service.js';
import { Histories } from './starts/histories.js';
import { Hostings } from './starts/hostings.js';
import { LiveRuntimes } from './starts/live-runtimes.js';
import { ResumeService } from './starts/resume.service.js';
import { ServerTools } from './tools/server-tools.js';
import { UsageController } from './usage.controller.js';

const imports = [AuthModule, HandoffsModule, LifecycleModule, MemoryModule, SessionsModule, WorkspacesModule];

/** The routes of agents and hosted sessions. */
@Module({
  imports: [...imports, HistoriesModule, RunnersModule],
  controllers: [AgentsController, CatalogController, HostedController, UsageController],
  providers: [
    AgentsService,
    Budgets,
    CreateService,
    Documents,
    Histories,
    Hostings,
    Inputs,
    LiveRuntimes,
    ResumeService,
    SendService,
  ],
  exports: [SendService],
})
export class RuntimeModule {}

/** The loop, which workers run. */
@Module({
  imports: [...imports, BriefingsModule, ReceiptsModule, SearchModule, ToolsModule],
  providers: [Budgets, ModelClient, ModelSteps, ServerTools, StartUps, StepJob, Steps],
})
export class StepsModule {}
