import { Controller, Get, Param, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { ListReceipts, ListRecipients, MemoryReceipt, pageOf, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { ReceiptsService } from './receipts.service.js';

@Controller('v1')
export class ReceiptsController {
  constructor(private readonly receipts: ReceiptsService) {}

  @Get('sessions/:id/receipts')
  @Requires('session.read')
  @Operation('List the versions of memories that a session was given, newest first', pageOf(MemoryReceipt))
  ofSession(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: ListReceipts }) query: ListReceipts,
  ): Promise<Page<MemoryReceipt>> {
    return this.receipts.ofSession(actor, id, query);
  }

  @Get('memories/:id/receipts')
  @Requires('memory.read')
  @Operation('List the sessions that were given a memory, newest first', pageOf(MemoryReceipt))
  ofMemory(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: ListRecipients }) query: ListRecipients,
  ): Promise<Page<MemoryReceipt>> {
    return this.receipts.ofMemory(actor, id, query);
  }
}
