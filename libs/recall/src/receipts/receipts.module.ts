import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { SessionsModule } from '#libs/sessions';
import { ReceiptsController } from './receipts.controller.js';
import { Receipts } from './receipts.js';
import { ReceiptsService } from './receipts.service.js';

@Module({
  imports: [AuthModule, SessionsModule],
  controllers: [ReceiptsController],
  providers: [Receipts, ReceiptsService],
  exports: [Receipts],
})
export class ReceiptsModule {}
