import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { CreatedKey, CreateKey, Key, ListKeys, pageOf, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { Caller, Requires } from '../access/decorators.js';
import type { Principal } from '../access/principal.js';
import { KeysService } from './keys.service.js';

@Controller('v1/keys')
export class KeysController {
  constructor(private readonly keys: KeysService) {}

  @Post()
  @Requires('key.manage')
  @Operation('Create an API key', CreatedKey)
  create(@Caller() caller: Principal, @Body({ schema: CreateKey }) body: CreateKey): Promise<CreatedKey> {
    return this.keys.create(caller, body);
  }

  @Get()
  @Requires('self')
  @Operation('List keys, tokens and browser sessions', pageOf(Key))
  list(@Caller() caller: Principal, @Query({ schema: ListKeys }) query: ListKeys): Promise<Page<Key>> {
    return this.keys.list(caller, query);
  }

  @Post(':key/revoke')
  @Requires('self')
  @Operation("End one of your keys, tokens or browser sessions or, as an admin, anyone's", Key)
  revoke(@Caller() caller: Principal, @Param('key') id: string): Promise<Key> {
    return this.keys.revoke(caller, id);
  }
}
