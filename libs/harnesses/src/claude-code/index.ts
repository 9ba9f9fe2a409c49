import type { Adapter } from '../adapter.js';
import { claudeCodeArchive } from './archive.js';
import { claudeCodeConnector } from './connector.js';
import { claudeCodeResumer } from './resumer.js';

export const claudeCode: Adapter = {
  connector: claudeCodeConnector,
  archive: claudeCodeArchive,
  resumer: claudeCodeResumer,
};
