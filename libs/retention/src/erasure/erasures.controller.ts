import { Body, Controller, Delete, Get, Param, Post } from '@nestjs/common';
import { Caller, Requires, type Principal } from '#libs/auth';
import { Erasure, ErasureReport, LeakedString, pageOf, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { ErasureService } from './erasure.service.js';

@Controller('v1/erasures')
export class ErasuresController {
  constructor(private readonly erasures: ErasureService) {}

  @Post('preview')
  @Requires('tenant.administer')
  @Operation('See where a string occurs, and who received it', ErasureReport)
  preview(@Caller() caller: Principal, @Body({ schema: LeakedString }) { text }: LeakedString): Promise<ErasureReport> {
    return this.erasures.preview(caller, text);
  }

  @Post()
  @Requires('tenant.administer')
  @Operation('Erase a string from the whole tenant, and keep it out', ErasureReport)
  erase(@Caller() caller: Principal, @Body({ schema: LeakedString }) { text }: LeakedString): Promise<ErasureReport> {
    return this.erasures.erase(caller, text);
  }

  @Get()
  @Requires('tenant.administer')
  @Operation('List the erasures that are in force', pageOf(Erasure))
  list(@Caller() caller: Principal): Promise<Page<Erasure>> {
    return this.erasures.list(caller);
  }

  @Delete(':id')
  @Requires('tenant.administer')
  @Operation('Stop keeping a string out', Erasure)
  lift(@Caller() caller: Principal, @Param('id') id: string): Promise<Erasure> {
    return this.erasures.lift(caller, id);
  }
}
