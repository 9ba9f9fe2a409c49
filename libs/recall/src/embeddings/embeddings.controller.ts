import { Controller, Get, Param } from '@nestjs/common';
import { Caller, Requires, type Principal } from '#libs/auth';
import { EmbeddingStatus } from '#libs/contract';
import { Operation } from '#libs/platform';
import { EmbeddingsService } from './embeddings.service.js';

@Controller('v1/workspaces/:workspace/embeddings')
export class EmbeddingsController {
  constructor(private readonly embeddings: EmbeddingsService) {}

  @Get()
  @Requires('workspace.administer')
  @Operation('How many memories have embeddings, and what holds up the rest', EmbeddingStatus)
  get(@Caller() caller: Principal, @Param('workspace') workspace: string): Promise<EmbeddingStatus> {
    return this.embeddings.status(caller, workspace);
  }
}
